import { parseTimestamp, type YamlTimestamp } from './timestamp.js';

/** The major version of go-yaml. Helm reads and writes with 2; helmfile and `toYamlPretty` use 3. */
export type GoYamlVersion = 2 | 3;

/** What an unquoted scalar means to Go: integers are `bigint`, floats are `number`. */
export type Scalar = null | boolean | bigint | number | string | YamlTimestamp;

function spellings<T>(value: T, words: string): [string, T][] {
  return words.split(' ').map((word) => [word, value]);
}

const WORDS = new Map<string, Scalar>([
  ['', null],
  ...spellings(null, '~ null Null NULL'),
  ...spellings(true, 'true True TRUE'),
  ...spellings(false, 'false False FALSE'),
  ...spellings(Number.NaN, '.nan .NaN .NAN'),
  ...spellings(Infinity, '.inf .Inf .INF +.inf +.Inf +.INF'),
  ...spellings(-Infinity, '-.inf -.Inf -.INF'),
]);

/** The words that only YAML 1.1 takes for booleans. */
export const OLD_BOOLEANS: ReadonlyMap<string, boolean> = new Map([
  ...spellings(true, 'y Y yes Yes YES on On ON'),
  ...spellings(false, 'n N no No NO off Off OFF'),
]);

const LONGEST_WORD = 5;
const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[bB][01]+|0[oO]?[0-7]+|0|[1-9]\d*)$/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const FRACTION = /^\.\d+(?:_\d+)*(?:[eE][-+]?\d+(?:_\d+)*)?$/;

export function resolveScalar(text: string, version: GoYamlVersion): Scalar {
  if (text.length <= LONGEST_WORD) {
    const word = WORDS.get(text);
    if (word !== undefined) return word;
    const oldBoolean = version === 2 ? OLD_BOOLEANS.get(text) : undefined;
    if (oldBoolean !== undefined) return oldBoolean;
  }
  const first = text.charAt(0);
  if (first > '9' || first < '+') return text;
  if (first === '.' && !FRACTION.test(text)) return text;
  const digits = text.replaceAll('_', '');
  return parseInteger(digits) ?? parseFloat64(digits) ?? parseTimestamp(text) ?? text;
}

function parseInteger(text: string): bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text) ?? [];
  if (digits === undefined) return undefined;
  return fitInteger(BigInt(digits.replace(/^0(?=\d)/, '0o')), sign);
}

/** Go tries int64, then uint64, which takes no sign. */
function fitInteger(magnitude: bigint, sign: string | undefined): bigint | undefined {
  const value = sign === '-' ? -magnitude : magnitude;
  return value === BigInt.asIntN(64, value) || (!sign && value === BigInt.asUintN(64, value)) ? value : undefined;
}

function parseFloat64(text: string): number | undefined {
  const value = FLOAT.test(text) ? Number(text) : Number.NaN;
  return Number.isFinite(value) ? value : undefined;
}

/** A float as go-yaml writes it: the shortest digits, with an exponent from a million up. */
export function formatFloat(value: number): string {
  if (Number.isNaN(value)) return '.nan';
  if (!Number.isFinite(value)) return value > 0 ? '.inf' : '-.inf';
  if (value === 0) return Object.is(value, -0) ? '-0' : '0';
  const magnitude = Math.abs(value);
  if (magnitude >= 1e-4 && magnitude < 1e6) return String(value);
  return value.toExponential().replace(/(?<=e[-+])\d$/, '0$&');
}

/** Formats a float where Helm needs a string, as in a key. There Go keeps only the digits of a 32-bit float. */
export function formatFloat32(value: number): string {
  const single = Math.fround(value);
  if (!Number.isFinite(single) || single === 0) return formatFloat(single);
  let digits = 1;
  while (Math.fround(Number(single.toPrecision(digits))) !== single) digits++;
  return formatFloat(Number(single.toPrecision(digits)));
}
