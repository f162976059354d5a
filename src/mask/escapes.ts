import type { Span } from './spans.js';

const ESCAPE = /\\(?:x([\da-f]{2})|u([\da-f]{4})|U(000[\da-f]{5}|0010[\da-f]{4})|(.))/gi;
// biome-ignore format: a table
const LETTERS: Record<string, string> = {
  0: '\0', a: '\x07', b: '\b', e: '\x1b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v',
  N: '\x85', _: '\xa0', L: '\u2028', P: '\u2029',
};

/** Undoes the backslash escapes of Go, JSON and YAML. `restore` turns a span of the result into one of `escaped`. */
export function unescapeText(escaped: string): { text: string; restore(span: Span): Span } {
  /** After each escape: the offset in the result, and how much shorter the result is so far. */
  const shifts: [offset: number, dropped: number][] = [];
  let dropped = 0;
  const text = escaped.replace(ESCAPE, (whole: string, byte, short, long, letter, index: number) => {
    const code = byte ?? short ?? long;
    const character = code ? String.fromCodePoint(Number.parseInt(code, 16)) : (LETTERS[letter] ?? letter);
    dropped += whole.length - character.length;
    shifts.push([index + whole.length - dropped, dropped]);
    return character;
  });
  const original = (offset: number) => {
    let [low, high] = [0, shifts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((shifts[middle]?.[0] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return offset + (shifts[low - 1]?.[1] ?? 0);
  };
  return { text, restore: ({ start, end }) => ({ start: original(start), end: original(end) }) };
}
