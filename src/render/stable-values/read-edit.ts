import { isBinary } from './fields.js';
import { type Call, isPem } from './generators.js';
import { align, type Find, layersOf, type Occurrence, occurrencesIn } from './search.js';

const CONTEXT_LENGTHS = [24, 8, 1];

/** What an edit put in the place of a generated value. */
export interface Replacement extends Omit<Find, 'recased'> {
  /** The part as it was deployed. */
  was: string;
  /** Whether the field held nothing else, so that there is no doubt where the new value starts and ends. */
  whole: boolean;
}

/**
 * Reads the new values out of an edited text. They are found by the text around them, so they may look like anything.
 * `varied` is the deployed text as rendered with decoys. It shows where fixed text equals a value only by chance.
 */
export function readEdit(deployed: string, edited: string, calls: Call[], varied?: string): Replacement[] {
  if (isBinary(edited) !== isBinary(deployed)) return [];
  const editedLayers = layersOf(edited);
  const isFixed = ({ start, end }: Occurrence) =>
    varied?.length === deployed.length && varied.startsWith(deployed.slice(start, end), start);
  return layersOf(deployed).flatMap((texts, depth) =>
    texts.flatMap((text, index) => {
      const occurrences = occurrencesIn(text, calls).filter((one) => depth > 0 || !isFixed(one));
      const peers = editedLayers[depth] ?? [];
      const theirs = (peers.length === texts.length ? peers[index] : undefined) ?? peers.join('\n');
      return occurrences.flatMap((occurrence, at): Replacement[] => {
        const { call, part, text: was, start, end } = occurrence;
        const ours = isPem(was) ? was : text.slice(start, end);
        const whole = text === ours && peers.length === texts.length;
        const found = whole ? theirs : readBetween(text, occurrences, at, theirs);
        return found && found !== ours ? [{ call, part, was, found, whole }] : [];
      });
    }),
  );
}

/**
 * Finds what the edited text has in the place of one value. It looks for the text before and after that value, the
 * longest pieces first, and accepts only a single match.
 */
function readBetween(text: string, occurrences: Occurrence[], index: number, edited: string): string | undefined {
  const occurrence = occurrences[index];
  if (!occurrence) return undefined;
  const { call, part, start, end } = occurrence;
  if (isPem(occurrence.text)) return align(text, edited, [call]).find((find) => find.part === part)?.found;

  // The ends of a text count as ends of lines.
  const [before, after] = [`\n${text.slice(0, start)}`, `${text.slice(end)}\n`];
  const [previous, next] = [occurrences[index - 1], occurrences[index + 1]];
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
