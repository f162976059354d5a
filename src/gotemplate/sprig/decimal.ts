import { CallError } from '../errors.js';
import { shortestDigits } from '../numbers.js';

/** `coefficient × 10^exponent`. Sprig's float arithmetic is decimal, so that 0.1 + 0.2 is 0.3. */
export interface Decimal {
  coefficient: bigint;
  exponent: number;
}

const QUOTIENT_PLACES = 16;

export function toDecimal(value: number): Decimal {
  if (!Number.isFinite(value)) throw new CallError(`cannot compute with ${value}`);
  const { digits, point } = shortestDigits(Math.abs(value));
  return { coefficient: BigInt(digits) * (value < 0 ? -1n : 1n), exponent: point - digits.length };
}

export function fromDecimal({ coefficient, exponent }: Decimal): number {
  return Number(`${coefficient}e${exponent}`);
}

function scale(coefficient: bigint, places: number): bigint {
  return places > 0 ? coefficient * 10n ** BigInt(places) : coefficient;
}

export function add(a: Decimal, b: Decimal): Decimal {
  const gap = a.exponent - b.exponent;
  return {
    coefficient: scale(a.coefficient, gap) + scale(b.coefficient, -gap),
    exponent: Math.min(a.exponent, b.exponent),
  };
}

export function subtract(a: Decimal, b: Decimal): Decimal {
  return add(a, { ...b, coefficient: -b.coefficient });
}

export function multiply(a: Decimal, b: Decimal): Decimal {
  return { coefficient: a.coefficient * b.coefficient, exponent: a.exponent + b.exponent };
}

/** Rounds halves away from zero. */
export function divide(a: Decimal, b: Decimal): Decimal {
  if (b.coefficient === 0n) throw new CallError('decimal division by 0');
  const gap = a.exponent - b.exponent + QUOTIENT_PLACES;
  const doubled = (2n * scale(a.coefficient, gap)) / scale(b.coefficient, -gap);
  return { coefficient: doubled / 2n + (doubled % 2n), exponent: -QUOTIENT_PLACES };
}
