import { ascending } from '../../core/collections.js';
import { HclError, LimitError } from '../errors.js';

const WRITTEN_BITS = 512;
const INTEGER_BITS = 64;
const FLOAT_BITS = 53;

/** Arithmetic gets slow far beyond this, and no such number fits a values file. */
const MAX_DIGITS = 1000;
const MAX_BITS = 3400;

const DECIMAL = /^([-+]?)(\d*)(?:\.(\d*))?(?:[eE]([-+]?\d+))?$/;

export const magnitudeOf = (integer: bigint): bigint => (integer < 0n ? -integer : integer);
const bitsOf = (integer: bigint): number => magnitudeOf(integer).toString(2).length;

/** Halves go to the even neighbour. The divisor is positive. */
export function divideRounded(dividend: bigint, divisor: bigint): bigint {
  if (dividend < 0n) return -divideRounded(-dividend, divisor);
  const quotient = dividend / divisor;
  const excess = 2n * (dividend % divisor) - divisor;
  return excess > 0n || (excess === 0n && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

/**
 * A binary float with a precision of its own, which is how HCL computes. A written number has 512 bits, so `0.1 + 0.2`
 * gives 0.3 and long integers stay exact. It is held as a fraction, whose denominator is 0 for infinity.
 */
export class HclNumber {
  readonly kind = 'number';

  private constructor(
    readonly numerator: bigint,
    readonly denominator: bigint,
    readonly precision: number,
  ) {}

  static nearest(numerator: bigint, denominator: bigint, precision: number): HclNumber {
    if (denominator < 0n) return HclNumber.nearest(-numerator, -denominator, precision);
    if (denominator === 0n) {
      if (numerator === 0n) throw notANumber();
      return new HclNumber(numerator < 0n ? -1n : 1n, 0n, precision);
    }
    if (numerator === 0n) return new HclNumber(0n, 1n, precision);
    if (denominator === 1n && bitsOf(numerator) <= precision) return new HclNumber(numerator, 1n, precision);

    const exponent = bitsOf(numerator) - bitsOf(denominator);
    if (Math.abs(exponent) > MAX_BITS) throw outOfRange();
    const isAbove = magnitudeOf(numerator) << up(-exponent) >= denominator << up(exponent);
    const shift = precision - exponent - (isAbove ? 1 : 0);
    const top = divideRounded(numerator << up(shift), denominator << up(-shift)) << up(-shift);
    const common = BigInt(Math.min(bitsOf(top & -top) - 1, Math.max(shift, 0)));
    return new HclNumber(top >> common, 1n << (up(shift) - common), precision);
  }

  static parse(text: string): HclNumber | undefined {
    const [, sign, whole = '', fraction = '', power = '0'] = DECIMAL.exec(text) ?? [];
    if (whole + fraction === '') return undefined;
    const exponent = Number(power) - fraction.length;
    if (Math.max(text.length, Math.abs(exponent)) > MAX_DIGITS) throw outOfRange();
    const digits = BigInt(`${sign}${whole}${fraction}`);
    return HclNumber.nearest(digits * 10n ** up(exponent), 10n ** up(-exponent), WRITTEN_BITS);
  }

  static ofInteger(value: number | bigint): HclNumber {
    const integer = BigInt(value);
    if (bitsOf(integer) > MAX_BITS) throw outOfRange();
    return new HclNumber(integer, 1n, Math.max(bitsOf(integer), INTEGER_BITS));
  }

  static ofFloat(value: number): HclNumber {
    if (Number.isNaN(value)) throw notANumber();
    if (!Number.isFinite(value)) return new HclNumber(BigInt(Math.sign(value)), 0n, FLOAT_BITS);
    let [whole, denominator] = [value, 1n];
    while (!Number.isInteger(whole)) [whole, denominator] = [whole * 2, denominator * 2n];
    return new HclNumber(BigInt(whole), denominator, FLOAT_BITS);
  }

  get isWhole(): boolean {
    return this.denominator === 1n;
  }

  get isFinite(): boolean {
    return this.denominator !== 0n;
  }

  get sign(): number {
    return ascending(this.numerator, 0n);
  }

  compare(other: HclNumber): number {
    if (!this.isFinite && !other.isFinite) return ascending(this.numerator, other.numerator);
    return ascending(this.numerator * other.denominator, other.numerator * this.denominator);
  }

  negated(): HclNumber {
    return new HclNumber(-this.numerator, this.denominator, this.precision);
  }

  plus(other: HclNumber): HclNumber {
    if (!this.isFinite && this.compare(other) === 0) return this;
    const sum = this.numerator * other.denominator + other.numerator * this.denominator;
    return HclNumber.nearest(sum, this.denominator * other.denominator, Math.max(this.precision, other.precision));
  }

  /** A product gains precision where it needs it. */
  times(other: HclNumber): HclNumber {
    const [top, bottom] = [this.numerator * other.numerator, this.denominator * other.denominator];
    const { numerator, denominator } = HclNumber.nearest(top, bottom, WRITTEN_BITS);
    const needed = bitsOf(numerator) - bitsOf(numerator & -numerator) + 1;
    return new HclNumber(numerator, denominator, Math.max(this.precision, other.precision, needed));
  }

  dividedBy(other: HclNumber): HclNumber {
    const precision = Math.max(this.precision, other.precision);
    return HclNumber.nearest(this.numerator * other.denominator, this.denominator * other.numerator, precision);
  }

  /** The remainder has the sign of this number. Dividing by zero leaves all of it. */
  modulo(other: HclNumber): HclNumber {
    if (other.sign === 0) return this;
    const times = this.dividedBy(other).truncated();
    const taken = HclNumber.nearest(times * other.numerator, other.denominator, this.precision);
    return this.plus(taken.negated());
  }

  truncated(): bigint {
    if (!this.isFinite) throw infinite();
    return this.numerator / this.denominator;
  }

  /** The next whole number upwards (1) or downwards (-1). */
  roundedTowards(direction: 1 | -1): HclNumber {
    if (this.isWhole || !this.isFinite) return this;
    return new HclNumber(this.truncated() + BigInt(this.sign === direction ? direction : 0), 1n, this.precision);
  }
}

const up = (exponent: number): bigint => BigInt(Math.max(exponent, 0));

export function infinite(): HclError {
  return new HclError('a number is infinite or too large', 'check for a division by zero');
}

function notANumber(): HclError {
  return new HclError('the result is not a number', 'check for 0 / 0, or the root or logarithm of a negative number');
}

function outOfRange(): LimitError {
  return new LimitError(`a number has more than ${MAX_DIGITS} digits`, 'put it in quotes if it is a text');
}
