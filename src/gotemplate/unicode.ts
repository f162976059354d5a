import { type ByteString, decodeRunes, fromText, isAscii, runeAt, runeWidth } from './bytes.js';

/** Go's white space, as a character class. Unlike JavaScript's it has U+0085 and lacks U+FEFF. */
export const SPACE = String.raw`\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`;
const ONE_SPACE = new RegExp(`[${SPACE}]`);

function isSpaceRune(rune: number): boolean {
  if (rune < 0x80) return rune === 0x20 || (rune >= 0x09 && rune <= 0x0d);
  return ONE_SPACE.test(String.fromCodePoint(rune));
}

export function trimSpace(bytes: ByteString): ByteString {
  return trimRunes(bytes, isSpaceRune);
}

export function trimRunes(bytes: ByteString, unwanted: (rune: number) => boolean): ByteString {
  let start = 0;
  let end = bytes.length;
  while (start < end && unwanted(runeAt(bytes, start))) start += runeWidth(bytes, start);
  while (end > start) {
    const last = lastRuneStart(bytes, end);
    if (!unwanted(runeAt(bytes, last))) break;
    end = last;
  }
  return bytes.slice(start, end);
}

function lastRuneStart(bytes: ByteString, end: number): number {
  if (bytes.charCodeAt(end - 1) >= 0x80) {
    for (let width = 2; width <= 4; width++) if (runeWidth(bytes, end - width) === width) return end - width;
  }
  return end - 1;
}

// Go maps one character to one, so `ß` stays, and a Greek letter with an iota beneath keeps it there.
export function upperCharacter(character: string): string {
  const upper = character.toUpperCase();
  if (upper.length === character.length) return upper;
  if (/[\u1f80-\u1f87\u1f90-\u1f97\u1fa0-\u1fa7]/.test(character)) return shift(character, 8);
  return /[\u1fb3\u1fc3\u1ff3]/.test(character) ? shift(character, 9) : character;
}

function shift(character: string, by: number): string {
  return String.fromCharCode(character.charCodeAt(0) + by);
}

export function lowerCharacter(character: string): string {
  return character === 'İ' ? 'i' : character.toLowerCase();
}

/** Differs from upper case for the Latin digraphs and for Georgian. */
export function titleCharacter(character: string): string {
  if (/[\u10d0-\u10ff]/.test(character)) return character;
  const digraph = 'ǄǅǆǇǈǉǊǋǌǱǲǳ'.indexOf(character);
  return digraph < 0 ? upperCharacter(character) : 'ǅǈǋǲ'.charAt(Math.floor(digraph / 3));
}

/** Edits a byte string as text. */
export function asText(bytes: ByteString, edit: (text: string) => string): ByteString {
  return fromText(edit(decodeRunes(bytes)));
}

export function toUpper(bytes: ByteString): ByteString {
  return isAscii(bytes) ? bytes.toUpperCase() : asText(bytes, (text) => text.replace(/./gsu, upperCharacter));
}

export function toLower(bytes: ByteString): ByteString {
  return isAscii(bytes) ? bytes.toLowerCase() : asText(bytes, (text) => text.replace(/./gsu, lowerCharacter));
}

export function isPrintable(rune: number): boolean {
  if (rune < 0x80) return rune >= 0x20 && rune < 0x7f;
  return /[\p{L}\p{M}\p{N}\p{P}\p{S}]/u.test(String.fromCodePoint(rune));
}
