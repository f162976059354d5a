import type { GoYamlVersion } from './scalar.js';

const LETTER = /^\p{L}/u;

function isDigit(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  return code >= 0x30 && code <= 0x39;
}

function isLetter(code: number): boolean {
  return code < 0x80 ? (code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a : LETTER.test(String.fromCodePoint(code));
}

/** The order in which go-yaml writes keys: punctuation, then numbers by value, then letters. */
export function compareKeys(a: string, b: string, version: GoYamlVersion): number {
  const shorter = Math.min(a.length, b.length);
  let at = 0;
  while (at < shorter && a.codePointAt(at) === b.codePointAt(at)) at++;
  if (at === shorter) return a.length - b.length;

  const [codeA, codeB] = [a.codePointAt(at) ?? 0, b.codePointAt(at) ?? 0];
  const [letterA, letterB] = [isLetter(codeA), isLetter(codeB)];
  if (letterA && letterB) return codeA - codeB;
  if (letterA || letterB) {
    const lettersFirst = version === 3 && isDigit(a, at - 1);
    return letterA === lettersFirst ? -1 : 1;
  }

  // A zero in the middle of a number is not a leading zero, so 100 comes after 19.
  let start = at;
  while (a[start - 1] === '0') start--;
  const lead = (a[at] === '0' || b[at] === '0') && isDigit(a, start - 1) ? '1' : '0';
  const [digitsA, digitsB] = [digitsFrom(a, at), digitsFrom(b, at)];
  // Go counts in 64 bits, and wraps around.
  const difference = BigInt.asIntN(64, BigInt(lead + digitsA)) - BigInt.asIntN(64, BigInt(lead + digitsB));
  return Number(difference) || digitsA.length - digitsB.length || codeA - codeB;
}

function digitsFrom(text: string, start: number): string {
  let end = start;
  while (isDigit(text, end)) end++;
  return text.slice(start, end);
}
