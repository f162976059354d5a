import { type ByteString, runeAt, runeWidth, splitRunes, toText } from '../bytes.js';
import { CallError } from '../errors.js';
import { joinWith, show } from '../format.js';
import { type FunctionTable, fn } from '../functions.js';
import { checkBytes, checkItems } from '../limits.js';
import { Output } from '../output.js';
import { quote } from '../quote.js';
import { trimRunes, trimSpace } from '../unicode.js';
import { type GoMap, STRING_MAP, stringList, type Value, withType } from '../values.js';
import { toGoString, toGoStrings } from './cast.js';

function repeat(count: number, text: ByteString): ByteString {
  if (count < 0) throw new CallError('negative repeat count');
  checkBytes(count * text.length);
  return text === '' ? '' : text.repeat(count);
}

function countOf(text: ByteString, part: ByteString): number {
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}

function replace(old: ByteString, replacement: ByteString, text: ByteString): ByteString {
  if (old !== '' && !text.includes(old)) return text;
  const output = new Output();
  let kept = 0;
  for (let at = text.indexOf(old); at >= 0; ) {
    output.write(text.slice(kept, at) + replacement);
    kept = at + old.length;
    // An empty string matches before and after every character.
    at = old !== '' ? text.indexOf(old, kept) : at < text.length ? at + runeWidth(text, at) : -1;
  }
  output.write(text.slice(kept));
  return output.text();
}

function indent(width: number, text: ByteString): ByteString {
  const margin = repeat(width, ' ');
  return margin + replace('\n', `\n${margin}`, text);
}

/** At most `limit` parts, the last holding the rest; all of them if it is negative. */
function split(separator: ByteString, text: ByteString, limit = -1): ByteString[] {
  if (limit === 0) return [];
  checkItems(separator === '' ? text.length : countOf(text, separator));
  const parts = separator === '' ? splitRunes(text) : text.split(separator);
  if (limit > 0 && parts.length > limit) parts.push(parts.splice(limit - 1).join(separator));
  return parts;
}

function numbered(parts: ByteString[]): GoMap {
  return withType<GoMap>(STRING_MAP, new Map(parts.map((part, index) => [`_${index}`, part])));
}

function substring(start: number, end: number, text: ByteString): ByteString {
  const from = Math.max(start, 0);
  const to = start >= 0 && (end < 0 || end > text.length) ? text.length : end;
  if (from > to || to > text.length) throw new CallError(`slice bounds out of range [${from}:${to}]`);
  return text.slice(from, to);
}

function joinPresent(values: Value[], toPiece: (value: Value) => ByteString): ByteString {
  const [only] = values;
  if (values.length === 1 && typeof only === 'string') return toPiece(only);
  const present = values.filter((value) => value !== null);
  return joinWith(present, ' ', toPiece);
}

const trimAll = fn(['string', 'string'], (characters, text) => {
  checkItems(characters.length);
  const unwanted = new Set(splitRunes(characters).map((character) => runeAt(character, 0)));
  return trimRunes(text, (rune) => unwanted.has(rune));
});

export const stringFunctions: FunctionTable = {
  hello: fn([], () => 'Hello!'),
  fail: fn(['string'], (message) => {
    throw new CallError(toText(message), 'the template refuses these values: change them as its message says');
  }),
  trim: fn(['string'], (text) => trimSpace(text)),
  trimAll,
  trimall: trimAll,
  trimPrefix: fn(['string', 'string'], (prefix, text) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimSuffix: fn(['string', 'string'], (suffix, text) => {
    return text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;
  }),
  trunc: fn(['int', 'string'], (length, text) => (length < 0 ? text.slice(length) : text.slice(0, length))),
  substr: fn(['int', 'int', 'string'], substring),
  repeat: fn(['int', 'string'], repeat),
  contains: fn(['string', 'string'], (part, text) => text.includes(part)),
  hasPrefix: fn(['string', 'string'], (prefix, text) => text.startsWith(prefix)),
  hasSuffix: fn(['string', 'string'], (suffix, text) => text.endsWith(suffix)),
  quote: fn(['...any'], (values) => joinPresent(values, (value) => quote(toGoString(value)))),
  squote: fn(['...any'], (values) => joinPresent(values, (value) => `'${show(value)}'`)),
  cat: fn(['...any'], (values) => joinPresent(values, show)),
  indent: fn(['int', 'string'], indent),
  nindent: fn(['int', 'string'], (width, text) => `\n${indent(width, text)}`),
  replace: fn(['string', 'string', 'string'], replace),
  plural: fn(['string', 'string', 'int'], (one, many, count) => (count === 1 ? one : many)),
  toString: fn(['any'], toGoString),
  toStrings: fn(['any'], (value) => stringList(toGoStrings(value))),
  join: fn(['string', 'any'], (separator, value) => joinWith(toGoStrings(value), separator, (item) => item)),
  split: fn(['string', 'string'], (separator, text) => numbered(split(separator, text))),
  splitn: fn(['string', 'int', 'string'], (separator, limit, text) => numbered(split(separator, text, limit))),
  splitList: fn(['string', 'string'], (separator, text) => stringList(split(separator, text))),
};
