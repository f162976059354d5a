import { narrow } from './values.js';

const SMALL_DECIMAL = /^(?:0|-?[1-9]\d{0,14})$/;
const PREFIXED = /^(?:0[xX](?:_?[\da-fA-F])+|0[bB](?:_?[01])+|0[oO]?(?:_?[0-7])+|0|[1-9](?:_?\d)*)$/;
const DIGITS = String.raw`\d+(?:_\d+)*`;
const DECIMAL_FLOAT = new RegExp(
  String.raw`^[+-]?(?:${DIGITS}(?:\.(?:${DIGITS})?)?|\.${DIGITS})(?:e[+-]?${DIGITS})?$`,
  'i',
);
const HEX_FLOAT = /^([+-]?)0x([\da-f_]*)(?:\.([\da-f_]*))?p([+-]?\d[\d_]*)$/i;
/** No number that fits a float64 needs more characters, and longer ones would be slow to read. */
const LONGEST_NUMBER = 2000;

/** An integer of any size. Base 0 means that a prefix picks the base, and allows underscores. */
export function parseInteger(text: string, base: 0 | 8 | 10): number | bigint | undefined {
  if (base !== 8 && SMALL_DECIMAL.test(text)) return Number(text);
  const digits = text.replace(/^[+-]/, '');
  if (text.length > LONGEST_NUMBER || !(base === 0 ? PREFIXED : base === 8 ? /^[0-7]+$/ : /^\d+$/).test(digits)) {
    return undefined;
  }
  const plain = digits.replaceAll('_', '');
  const magnitude = BigInt(base === 8 || (base === 0 && /^0\d/.test(plain)) ? `0o${plain}` : plain);
  return narrow(text.startsWith('-') ? -magnitude : magnitude);
}

export function isInt64(value: number | bigint): boolean {
  return typeof value === 'number' || BigInt.asIntN(64, value) === value;
}

/** As Go's `ParseFloat`. A number that is too large gives `undefined`. */
export function parseFloat64(text: string): number | undefined {
  if (text.length > LONGEST_NUMBER) return undefined;
  if (/^[+-]?inf(?:inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  if (/^nan$/i.test(text)) return Number.NaN;
  const value = DECIMAL_FLOAT.test(text) ? Number(text.replaceAll('_', '')) : parseHexFloat(text);
  return Number.isFinite(value) ? value : undefined;
}

function parseHexFloat(text: string): number {
  const [, sign, whole = '', fraction = '', exponent = ''] = HEX_FLOAT.exec(text.replaceAll('_', '')) ?? [];
  const magnitude = Number.parseInt(whole + fraction, 16) * 2 ** (Number(exponent) - 4 * fraction.length);
  return sign === '-' ? -magnitude : magnitude;
}

/** `0.digits × 10^point`, without trailing zeros. Zero has no digits. */
interface Digits {
  digits: string;
  point: number;
}

/** The fewest digits that still identify the float. */
export function shortestDigits(magnitude: number): Digits {
  if (magnitude === 0) return { digits: '', point: 0 };
  const [mantissa = '', exponent] = magnitude.toExponential().split('e');
  return { digits: mantissa.replace('.', ''), point: Number(exponent) + 1 };
}

/** The float as `mantissa × 2^exponent`. */
export function binaryParts(magnitude: number): { mantissa: bigint; exponent: number } {
  const [bits = 0n] = new BigUint64Array(Float64Array.of(magnitude).buffer);
  const biased = Number(bits >> 52n);
  const fraction = BigInt.asUintN(52, bits);
  return { mantissa: biased === 0 ? fraction : fraction | (1n << 52n), exponent: Math.max(biased, 1) - 1075 };
}

function exactDigits(magnitude: number): Digits {
  if (magnitude === 0) return { digits: '', point: 0 };
  const { mantissa, exponent } = binaryParts(magnitude);
  const all = String(exponent < 0 ? mantissa * 5n ** BigInt(-exponent) : mantissa << BigInt(exponent));
  return { digits: all.replace(/0+$/, ''), point: all.length + Math.min(exponent, 0) };
}

/** Halves go to the even neighbour, where JavaScript's `toFixed` would round them up. */
function roundDigits({ digits, point }: Digits, count: number): Digits {
  if (count >= digits.length) return { digits, point };
  if (count < 0) return { digits: '', point: 0 };
  const kept = digits.slice(0, count);
  const dropped = digits.slice(count);
  const roundsUp = dropped === '5' ? /[13579]$/.test(kept) : dropped > '5';
  if (!roundsUp) return { digits: kept.replace(/0+$/, ''), point };
  const raised = String(BigInt(kept) + 1n);
  return { digits: raised.replace(/0+$/, ''), point: point + raised.length - kept.length };
}

/** As Go's `FormatFloat`. A precision of -1 means as few digits as possible. */
export function formatFloat(value: number, form: 'e' | 'f' | 'g', precision = -1): string {
  if (Number.isNaN(value)) return 'NaN';
  if (!Number.isFinite(value)) return value > 0 ? '+Inf' : '-Inf';
  if (value < 0 || Object.is(value, -0)) return `-${formatFloat(-value, form, precision)}`;
  if (precision < 0) {
    if (form !== 'e' && (value === 0 || (value >= 1e-4 && value < 1e6))) return String(value);
    const shortest = shortestDigits(value);
    const { digits, point } = shortest;
    return form === 'f' ? fixed(shortest, digits.length - point) : scientific(shortest, digits.length - 1);
  }
  const exact = exactDigits(value);
  if (form === 'e') return scientific(roundDigits(exact, precision + 1), precision);
  if (form === 'f') return fixed(roundDigits(exact, exact.point + precision), precision);
  const significant = Math.max(precision, 1);
  const rounded = roundDigits(exact, significant);
  const { digits, point } = rounded;
  return point < -3 || point > significant
    ? scientific(rounded, digits.length - 1)
    : fixed(rounded, digits.length - point);
}

function scientific({ digits, point }: Digits, decimals: number): string {
  const exponent = digits === '' ? 0 : point - 1;
  const fraction = decimals > 0 ? `.${digits.slice(1).padEnd(decimals, '0')}` : '';
  return `${digits[0] ?? '0'}${fraction}e${formatExponent(exponent)}`;
}

export function formatExponent(exponent: number): string {
  return (exponent < 0 ? '-' : '+') + String(Math.abs(exponent)).padStart(2, '0');
}

function fixed({ digits, point }: Digits, decimals: number): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0';
  const fraction = point >= 0 ? digits.slice(point) : '0'.repeat(-point) + digits;
  return decimals > 0 ? `${whole}.${fraction.padEnd(decimals, '0')}` : whole;
}
