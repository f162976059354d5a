import { divideRounded, type HclNumber, magnitudeOf } from './number.js';

/** The magnitude 0.`digits` × 10^`point`. There is no zero at the end of the digits, so zero itself has none. */
interface Decimal {
  digits: string;
  point: number;
}

/** The shortest text that reads back as the same number, with no exponent. */
export function numberToText(number: HclNumber): string {
  return formatNumber(number, 'f');
}

export function numberToFloat(number: HclNumber): number {
  return number.isFinite ? Number(numberToText(number)) : number.sign * Infinity;
}

/** As Go's verbs `%e`, `%f` and `%g`. With no precision, it writes as many digits as identify the number. */
export function formatNumber(number: HclNumber, verb: 'e' | 'f' | 'g', precision?: number): string {
  if (!number.isFinite) return number.sign < 0 ? '-Inf' : '+Inf';
  const sign = number.sign < 0 ? '-' : '';
  const exact = exactDecimal(number);
  const rounded = (count: number) => (precision === undefined ? shortest(number, exact) : roundTo(exact, count));
  if (verb === 'f') return sign + fixed(rounded(exact.point + (precision ?? 0)), precision);
  if (verb === 'e') return sign + scientific(rounded(1 + (precision ?? 0)), precision);
  const count = Math.max(precision ?? 6, 1);
  const decimal = rounded(count);
  return sign + (decimal.point < -3 || decimal.point > count ? scientific(decimal) : fixed(decimal));
}

function decimalOf(integer: bigint, exponent: number): Decimal {
  const text = String(integer);
  let end = text.length;
  while (text[end - 1] === '0') end--;
  return { digits: text.slice(0, end), point: integer === 0n ? 1 : text.length + exponent };
}

/** The denominator is a power of two, so the digits end. */
function exactDecimal({ numerator, denominator }: HclNumber): Decimal {
  const places = denominator.toString(2).length - 1;
  return decimalOf(magnitudeOf(numerator) * 5n ** BigInt(places), -places);
}

function roundTo(decimal: Decimal, count: number): Decimal {
  const { digits, point } = decimal;
  if (count >= digits.length) return decimal;
  return decimalOf(divideRounded(BigInt(digits), 10n ** BigInt(digits.length - count)), point - count);
}

function shortest(number: HclNumber, exact: Decimal): Decimal {
  if (number.isWhole && magnitudeOf(number.numerator) >> BigInt(number.precision) === 0n) return exact;
  const { denominator, precision } = number;
  const magnitude = magnitudeOf(number.numerator);
  const leadingBit = 1n << BigInt(magnitude.toString(2).length - 1);
  const isEven = ((magnitude << BigInt(precision - 1)) / leadingBit) % 2n === 0n;
  // Go allows half of the last bit on both sides, even below a power of two, where the next number is nearer.
  const readsBack = ({ digits, point }: Decimal) => {
    const scale = 10n ** BigInt(Math.abs(point - digits.length));
    const [top, bottom] = point > digits.length ? [BigInt(digits) * scale, 1n] : [BigInt(digits), scale];
    const distance = magnitudeOf(top * denominator - magnitude * bottom) << BigInt(precision);
    return distance < leadingBit * bottom + (isEven ? 1n : 0n);
  };
  let [tooFew, enough] = [0, exact.digits.length];
  while (enough - tooFew > 1) {
    const count = (tooFew + enough) >> 1;
    if (readsBack(roundTo(exact, count))) enough = count;
    else tooFew = count;
  }
  return roundTo(exact, enough);
}

function fixed({ digits, point }: Decimal, places = 0): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0';
  const fraction = (point > 0 ? digits.slice(point) : '0'.repeat(-point) + digits).padEnd(places, '0');
  return fraction === '' ? whole : `${whole}.${fraction}`;
}

function scientific({ digits, point }: Decimal, places = 0): string {
  const exponent = String(Math.abs(point - 1)).padStart(2, '0');
  return `${fixed({ digits, point: 1 }, places)}e${point < 1 ? '-' : '+'}${exponent}`;
}
