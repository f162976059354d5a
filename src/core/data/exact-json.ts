// JSON text that keeps all 64 bits of an integer. Node 20 shows a reviver no source text, and cannot write a `bigint`.
import { randomUUID } from 'node:crypto';

/** Stands before an integer's digits while they pass through the built-in reader or writer as a string. */
const MARK = randomUUID();
const MARKED_INTEGER = new RegExp(`"${MARK}(-?\\d+)"`, 'g');
/** Any shorter integer fits a `number`. Spelled out, the pattern lets the engine skip ahead, which `\d{16}` does not. */
const LONG_DIGITS = new RegExp(`${'\\d'.repeat(16)}\\d*`, 'g');
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

export function isInt64(integer: bigint): boolean {
  return BigInt.asIntN(64, integer) === integer;
}

/**
 * An integer as `Json` holds it: a `bigint` only where a `number` would be written with other digits, so that equal
 * integers are always of one type. Beyond 64 bits it is rounded, as the API server does.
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

/** As `JSON.stringify`, but a `bigint` is written as its digits. Use it for all that may hold objects or values. */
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
