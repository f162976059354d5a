import { isBinary } from './fields.js';
import { type Call, isPem } from './generators.js';
import { align, type Find, layersOf, type Sighting, sightingsIn } from './search.js';

const CONTEXT_LENGTHS = [24, 8, 1];

/** What an edit put in the place of a generated value. */
export interface Replacement extends Omit<Find, 'recased'> {
  /** The part as it was deployed. */
  was: string;
  /** Whether the field held nothing else, so that there is no doubt where the new value starts and ends. */
  whole: boolean;
}

/**
 * Reads the new values out of an edited text by what surrounds them, so they may have any shape.
 * `varied` is the deployed text as rendered with other values, which tells a value from fixed text that equals it.
 */
export function readEdit(deployed: string, edited: string, calls: Call[], varied?: string): Replacement[] {
  if (isBinary(edited) !== isBinary(deployed)) return [];
  const editedLayers = layersOf(edited);
  const isFixed = ({ start, end }: Sighting) =>
    varied?.length === deployed.length && varied.startsWith(deployed.slice(start, end), start);
  return layersOf(deployed).flatMap((texts, depth) =>
    texts.flatMap((text, index) => {
      const sightings = sightingsIn(text, calls).filter((one) => depth > 0 || !isFixed(one));
      const peers = editedLayers[depth] ?? [];
      const theirs = (peers.length === texts.length ? peers[index] : undefined) ?? peers.join('\n');
      return sightings.flatMap((sighting, at): Replacement[] => {
        const { call, part, text: was, start, end } = sighting;
        const ours = isPem(was) ? was : text.slice(start, end);
        const whole = text === ours && peers.length === texts.length;
        const found = whole ? theirs : readBetween(text, sightings, at, theirs);
        return found && found !== ours ? [{ call, part, was, found, whole }] : [];
      });
    }),
  );
}

/** What stands between a value's neighbours, taking as much of them as is still there, if that leaves no doubt. */
function readBetween(text: string, sightings: Sighting[], index: number, edited: string): string | undefined {
  const sighting = sightings[index];
  if (!sighting) return undefined;
  const { call, part, start, end } = sighting;
  if (isPem(sighting.text)) return align(text, edited, [call]).find((find) => find.part === part)?.found;

  // The ends of a text count as ends of lines.
  const [before, after] = [`\n${text.slice(0, start)}`, `${text.slice(end)}\n`];
  const [previous, next] = [sightings[index - 1], sightings[index + 1]];
  const left = previous ? text.slice(previous.end, start) : before;
  const right = next ? text.slice(end, next.start) : after;
  const lefts = [before, left, left.slice(Math.max(left.lastIndexOf('\n'), 0)), left.slice(-24), left.slice(-8)];
  const rights = [after, right, ...CONTEXT_LENGTHS.map((length) => right.slice(0, length))];
  for (const opening of lefts) {
    for (const closing of rights) {
      const [found, ...others] = between(`\n${edited}\n`, opening, closing);
      if (found !== undefined && others.length === 0) return found;
    }
  }
  return undefined;
}

/** Every piece of one line that stands between the two texts. */
function between(text: string, opening: string, closing: string): string[] {
  if (opening === '' || closing === '') return [];
  const pieces: string[] = [];
  for (let at = text.indexOf(opening); at !== -1; at = text.indexOf(opening, at + 1)) {
    const start = at + opening.length;
    for (let end = start; end < text.length && (end === start || text[end - 1] !== '\n'); end++) {
      if (text.startsWith(closing, end)) pieces.push(text.slice(start, end));
    }
  }
  return pieces;
}
