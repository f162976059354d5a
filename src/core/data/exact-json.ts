// Reads and writes JSON without rounding 64-bit integers. On Node 20, `JSON.parse` does not show a reviver the original
// digits, and `JSON.stringify` cannot write a `bigint`.
import { randomUUID } from 'node:crypto';

/** A large integer passes through `JSON.parse` and `JSON.stringify` as a string with this prefix. */
const MARK = randomUUID();
const MARKED_INTEGER = new RegExp(`"${MARK}(-?\\d+)"`, 'g');
/** An integer with fewer than 16 digits fits a `number`. V8 searches faster for 16 times `\d` than for `\d{16}`. */
const LONG_DIGITS = new RegExp(`${'\\d'.repeat(16)}\\d*`, 'g');
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

export function isInt64(integer: bigint): boolean {
  return BigInt.asIntN(64, integer) === integer;
}

/**
 * Chooses the type of an integer in `Json`. It is a `bigint` only if a `number` would print other digits, so equal
 * integers always have the same type. An integer of more than 64 bits is rounded, as the API server does.
 */
export function jsonInteger(integer: bigint): number | bigint {
  const rounded = Number(integer);
  if (Number.isSafeInteger(rounded) || !isInt64(integer)) return rounded;
  return String(rounded) === String(integer) ? rounded : integer;
}

/** As `JSON.parse`, which does all the work unless the text has an integer that it would round. */
export function parseExactJson(text: string): ReturnType<typeof JSON.parse> {
  const rounded = JSON.parse(text);
  if (!mayNeedBigInt(text)) return rounded;
  let isInString = false;
  const marked = text.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
    if (token === '"') isInString = !isInString;
    return !isInString && needsBigInt(token) ? `"${MARK}${token}"` : token;
  });
  if (marked.length === text.length) return rounded;
  return JSON.parse(marked, (_key, value) =>
    typeof value === 'string' && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  );
}

function mayNeedBigInt(text: string): boolean {
  for (const { index, 0: digits } of text.matchAll(LONG_DIGITS)) {
    const before = text.charAt(index - 1);
    if (before === '-' ? needsBigInt(`-${digits}`) : !/["\w]/.test(before) && needsBigInt(digits)) return true;
  }
  return false;
}

function needsBigInt(token: string): boolean {
  return /^-?\d{16,19}$/.test(token) && typeof jsonInteger(BigInt(token)) === 'bigint';
}

type Replacer = (key: string, value: ReturnType<typeof JSON.parse>) => unknown;

/** As `JSON.stringify`, but a `bigint` is written as its digits. Use it for Kubernetes objects and chart values. */
export function stringifyExactJson(value: unknown, replacer?: Replacer, indent?: number): string {
  try {
    return JSON.stringify(value, replacer, indent);
  } catch (error) {
    // A `bigint` is too rare to slow every call down with a replacer.
    if (!(error instanceof TypeError)) throw error;
  }
  const markIntegers: Replacer = (key, given) => {
    const member = replacer ? replacer(key, given) : given;
    return typeof member === 'bigint' ? `${MARK}${member}` : member;
  };
  return JSON.stringify(value, markIntegers, indent).replace(MARKED_INTEGER, '$1');
}

/**
 * Lets a caller pass a result of the library to `JSON.stringify`, which throws for a `bigint`. Such an integer is then
 * rounded, as `JSON.parse` would round it anyway. It changes `data` in place; `structuredClone` undoes it.
 */
export function stringifiable<T>(data: T): T {
  if (typeof data !== 'object' || data === null) return data;
  const members = Object.values(data);
  members.forEach(stringifiable);
  if (!members.some((member) => typeof member === 'bigint')) return data;
  const round = (member: unknown) => (typeof member === 'bigint' ? Number(member) : member);
  const toJSON = () =>
    Array.isArray(data)
      ? data.map(round)
      : Object.fromEntries(Object.entries(data).map(([key, member]) => [key, round(member)]));
  return Object.defineProperty(data, 'toJSON', { value: toJSON, configurable: true });
}
