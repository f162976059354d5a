// Finds generated values in the text of a field. A value is also found where the template changed its case, indented
// it, or encoded it in base64, even several times.

import { addToGroup } from '../../core/collections.js';
import { type Call, escapePattern, isPem, PEM_SHAPE, partsOf, shapeOf } from './generators.js';
import { pieceFinder, START_LENGTH } from './piece-finder.js';

const BASE64 = /(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{4,}={0,2}/g;
const MAX_ENCODINGS = 3;
/** Below this length, a value is not recognised by its shape and its neighbouring characters alone. */
const DISTINCTIVE_LENGTH = 10;
const CONTEXT_LENGTH = 24;

/** Where a part of a generated value stands in a text. */
export interface Occurrence {
  call: Call;
  part: string;
  text: string;
  start: number;
  end: number;
  /** Whether the template changed its case, with `lower` or `upper`. */
  recased: boolean;
}

/** What an older text has in the place where the new text has a generated value. */
export interface Find extends Pick<Occurrence, 'call' | 'part' | 'recased'> {
  found: string;
}

function decodeBase64(token: string): string | undefined {
  if (token.length % 4 !== 0) return undefined;
  const text = Buffer.from(token, 'base64').toString();
  return /[^\P{Cc}\s]|\ufffd/u.test(text) ? undefined : text;
}

/** The text itself, then everything that is base64-encoded in it, then everything encoded in that, and so on. */
export function layersOf(text: string): string[][] {
  const layers = [[text]];
  for (let last = [text]; last.length > 0 && layers.length <= MAX_ENCODINGS; layers.push(last)) {
    last = last.flatMap((outer) => [...outer.matchAll(BASE64)].flatMap(([token]) => decodeBase64(token) ?? []));
  }
  return layers;
}

/** PEM as it was generated, whether it has since been indented or had its line breaks escaped. */
function plainPem(block: string): string {
  return `${block.replace(/(?:\\+n|\r?\n)\s*/g, '\n')}\n`;
}

const spellingsOf = (value: string) => [...new Set([value, value.toLowerCase(), value.toUpperCase()])];

function placesOf(
  value: string,
  text: string,
  startsOf: (piece: string) => number[],
): { found: string; start: number }[] {
  if (isPem(value)) {
    const blocks = [...text.matchAll(new RegExp(PEM_SHAPE, 'g'))].filter(([block]) => plainPem(block) === value);
    return blocks.map(({ 0: found, index: start }) => ({ found, start }));
  }
  return spellingsOf(value).flatMap((found) => startsOf(found).map((start) => ({ found, start })));
}

export function occurrencesIn(text: string, calls: Call[]): Occurrence[] {
  const startsOf = pieceFinder(text);
  const all = calls.flatMap((call) =>
    partsOf(call).flatMap(([part, value]) =>
      placesOf(value, text, startsOf).map(({ found, start }) => {
        const recased = found !== value && found.length === value.length;
        return { call, part, text: value, start, end: start + found.length, recased };
      }),
    ),
  );
  all.sort((a, b) => a.start - b.start || b.end - a.end);
  let reached = 0;
  return all.filter(({ start, end }) => {
    if (start < reached) return false;
    reached = end;
    return true;
  });
}

/** The parts of a value that can be seen in a text, under whatever encoding. */
export function visibleParts(text: string, call: Call): string[] {
  return partFinder(text)(call);
}

/** `visibleParts` for many values in one text, which is decoded once. */
export function partFinder(text: string): (call: Call) => string[] {
  const decoded = layersOf(text).flat().join('\0');
  const startsOf = pieceFinder(decoded);
  return (call) =>
    partsOf(call).flatMap(([part, value]) => (placesOf(value, decoded, startsOf).length > 0 ? part : []));
}

/**
 * Finds, for many texts, the calls whose values appear in each. For speed, a value is searched for only if its first
 * characters occur in the text.
 */
export function callFinder(calls: Call[]): (text: string) => Call[] {
  const byStart = new Map<string, Call[]>();
  for (const call of calls) {
    for (const value of partsOf(call).flatMap(([, part]) => spellingsOf(part)))
      addToGroup(byStart, value.slice(0, START_LENGTH), call);
  }
  const lengths = new Set([...byStart.keys()].map(({ length }) => length));
  const order = new Map(calls.map((call, at) => [call, at]));
  return (text) => {
    const decoded = layersOf(text).flat().join('\0');
    const likely = new Set<Call>();
    for (const length of lengths) {
      for (let at = 0; at < decoded.length; at++)
        for (const call of byStart.get(decoded.slice(at, at + length)) ?? []) likely.add(call);
    }
    const partsSeen = partFinder(text);
    return [...likely]
      .filter((call) => partsSeen(call).length > 0)
      .sort((a, b) => (order.get(a) ?? 0) - (order.get(b) ?? 0));
  };
}

/** Whether a text holds another, under whatever encoding. */
export function showsText(text: string, piece: string): boolean {
  const hasBlock = (layer: string) => layer.match(new RegExp(PEM_SHAPE, 'g'))?.some((one) => plainPem(one) === piece);
  return layersOf(text)
    .flat()
    .some((layer) => layer.includes(piece) || hasBlock(layer));
}

/** The text with the values that can be seen in it replaced by `*`. */
export function blankOut(text: string, calls: Call[], depth = 0): string {
  let blanked = '';
  let reached = 0;
  for (const { start, end } of occurrencesIn(text, calls)) {
    blanked += `${text.slice(reached, start)}*`;
    reached = end;
  }
  blanked += text.slice(reached);
  if (depth === MAX_ENCODINGS) return blanked;
  return blanked.replace(BASE64, (token) => {
    const decoded = decodeBase64(token);
    const inner = decoded && blankOut(decoded, calls, depth + 1);
    return inner && inner !== decoded ? `base64(${inner})` : token;
  });
}

/** Compares our text with an older one, and returns what the older one has in the places of the generated values. */
export function align(ours: string, older: string, calls: Call[]): Find[] {
  const olderLayers = layersOf(older);
  return layersOf(ours).flatMap((texts, depth) =>
    texts.flatMap((text, index) => {
      const occurrences = occurrencesIn(text, calls);
      if (occurrences.length === 0) return [];
      const peers = olderLayers[depth] ?? [];
      const candidates = peers.length === texts.length ? peers.slice(index, index + 1) : peers;
      const exact = candidates.map((candidate) => matchWhole(text, occurrences, candidate)).filter((one) => one);
      return occurrences.flatMap((occurrence, at) => {
        const found = exact.length === 1 ? exact[0]?.[at] : matchNearby(text, occurrences, at, candidates.join('\n'));
        if (found === undefined) return [];
        return { ...occurrence, found: found.startsWith('-----BEGIN ') ? plainPem(found) : found };
      });
    }),
  );
}

function matchWhole(text: string, occurrences: Occurrence[], older: string): string[] | undefined {
  const found: string[] = [];
  let [ourAt, olderAt] = [0, 0];
  for (const { call, text: value, start, end } of occurrences) {
    if (!older.startsWith(text.slice(ourAt, start), olderAt)) return undefined;
    const shape = new RegExp(shapeOf(call, value), 'y');
    shape.lastIndex = olderAt + start - ourAt;
    const match = shape.exec(older);
    if (!match) return undefined;
    found.push(match[0]);
    [ourAt, olderAt] = [end, shape.lastIndex];
  }
  return older.slice(olderAt) === text.slice(ourAt) ? found : undefined;
}

/** For a text whose fixed parts changed too: finds the only value of the right form with the same text next to it. */
function matchNearby(text: string, occurrences: Occurrence[], index: number, older: string): string | undefined {
  const occurrence = occurrences[index];
  if (!occurrence) return undefined;
  const { call, text: value, start, end } = occurrence;
  const before = text.slice(Math.max(occurrences[index - 1]?.end ?? 0, start - 10 * CONTEXT_LENGTH), start);
  const after = text.slice(end, Math.min(occurrences[index + 1]?.start ?? text.length, end + CONTEXT_LENGTH));
  const [lineBefore = '', lineAfter = ''] = [before.split('\n').at(-1), after.split('\n')[0]];
  const contexts = [
    [before, ''],
    [lineBefore, lineAfter],
    [lineBefore.slice(-CONTEXT_LENGTH), ''],
    ['', lineAfter],
  ].filter(([left = '', right = '']) => (left + right).trim().length >= 3);
  if (value.length >= DISTINCTIVE_LENGTH) contexts.push([lineBefore.slice(-1), lineAfter.slice(0, 1)]);

  // Without a word boundary, the start of a longer password would be mistaken for a shorter password.
  const leftEdge = /[A-Za-z0-9]/.test(text.charAt(start - 1)) ? '' : '(?<![A-Za-z0-9])';
  const rightEdge = /[A-Za-z0-9]/.test(text.charAt(end)) ? '' : '(?![A-Za-z0-9])';
  for (const [left = '', right = ''] of contexts) {
    const pattern = `${escapePattern(left)}${leftEdge}(${shapeOf(call, value)})${rightEdge}(?=${escapePattern(right)})`;
    const matches = [...older.matchAll(new RegExp(pattern, 'g'))].flatMap(([, found = '']) =>
      found === text.slice(start, end) || !text.includes(found) ? found : [],
    );
    if (new Set(matches).size === 1) return matches[0];
  }
  return undefined;
}
