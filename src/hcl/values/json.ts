import { type Json, parseJson } from '../../core/data/json.js';
import { HclError } from '../errors.js';
import { checkDepth } from '../limits.js';
import { HclNumber, infinite } from './number.js';
import { numberToFloat, numberToText } from './number-text.js';
import { isNull, isNumber, isSequence, mapping, NULL, tuple, type Value } from './value.js';

export type Plain = null | boolean | number | string | Plain[] | { [key: string]: Plain };

/** Every number becomes a 64-bit float, unless `convertNumber` does otherwise. */
export function toPlain(value: Value, convertNumber = toFiniteFloat): Plain {
  if (typeof value !== 'object') return value;
  if (isNull(value)) return null;
  if (isNumber(value)) return convertNumber(value);
  if (isSequence(value)) return value.items.map((item) => toPlain(item, convertNumber));
  return Object.fromEntries([...value.entries].map(([key, member]) => [key, toPlain(member, convertNumber)]));
}

function toFiniteFloat(number: HclNumber): number {
  const float = numberToFloat(number);
  if (!Number.isFinite(float)) throw infinite();
  return float;
}

/** Makes tuples and objects of parsed data. `readString` also gets the keys. */
export function fromParsed(data: unknown, readString = (text: string): Value => text.normalize(), depth = 0): Value {
  checkDepth(depth);
  if (typeof data === 'string') return readString(data);
  if (typeof data === 'boolean' || data instanceof HclNumber) return data;
  if (typeof data !== 'object' || data === null) return NULL;
  const read = (member: unknown) => fromParsed(member, readString, depth + 1);
  if (Array.isArray(data)) return tuple(data.map(read));
  return mapping(Object.entries(data).map(([key, member]) => [String(readString(key)), read(member)]));
}

const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;

export function encodeJson(value: Value): string {
  if (typeof value !== 'object') {
    const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
    return JSON.stringify(value).replace(ESCAPED_BY_GO, escaped);
  }
  if (isNull(value)) return 'null';
  if (isNumber(value)) {
    if (!value.isFinite) throw infinite();
    return numberToText(value);
  }
  if (isSequence(value)) return `[${value.items.map(encodeJson)}]`;
  return `{${[...value.entries].map(([key, member]) => `${encodeJson(key)}:${encodeJson(member)}`)}}`;
}

const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

export function decodeJson(text: string): Value {
  if (parseJson(text) === undefined) throw new HclError('this is not valid JSON', 'check its quotes and commas');
  // JSON.parse would round numbers. So they go through it as strings, and a first letter tells them from real ones.
  let isInString = false;
  const marked: Json | undefined = parseJson(
    text.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
      if (token !== '"') return isInString ? token : `"n${token}"`;
      isInString = !isInString;
      return isInString ? '"s' : token;
    }),
  );
  return fromParsed(marked, (word) =>
    word.startsWith('n') ? (HclNumber.parse(word.slice(1)) ?? NULL) : word.slice(1).normalize(),
  );
}
