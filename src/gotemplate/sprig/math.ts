import { CallError } from '../errors.js';
import { show } from '../format.js';
import { type FunctionTable, fn } from '../functions.js';
import { checkItems } from '../limits.js';
import { Float, type GoList, INT_LIST, int, int64, type Value, withType, wrapInt64 } from '../values.js';
import { parseClamped, parseInt64, toFloat64, toInt64 } from './cast.js';
import { add, type Decimal, divide, fromDecimal, multiply, subtract, toDecimal } from './decimal.js';

type Whole = number | bigint;
type Operation = (a: Whole, b: Whole) => Whole;

/** Computes with plain numbers for as long as that is exact. */
function operation(small: (a: number, b: number) => number, large: (a: bigint, b: bigint) => bigint): Operation {
  return (a, b) => {
    const result = typeof a === 'number' && typeof b === 'number' ? small(a, b) : Number.NaN;
    return Number.isSafeInteger(result) ? result + 0 : wrapInt64(large(BigInt(a), BigInt(b)));
  };
}

function divisor(value: bigint): bigint {
  if (value === 0n) throw new CallError('integer divide by zero');
  return value;
}

const plus = operation(
  (a, b) => a + b,
  (a, b) => a + b,
);
const minus = operation(
  (a, b) => a - b,
  (a, b) => a - b,
);
const times = operation(
  (a, b) => a * b,
  (a, b) => a * b,
);
const quotient = operation(
  (a, b) => (a - (a % b)) / b,
  (a, b) => a / divisor(b),
);
const remainder = operation(
  (a, b) => a % b,
  (a, b) => a % divisor(b),
);

const larger = operation(Math.max, (a, b) => (a - b > 0n ? a : b));
const smaller = operation(Math.min, (a, b) => (a - b < 0n ? a : b));

function fold(operate: Operation, first: Value, others: Value[]): Value {
  return int64(others.reduce<Whole>((result, other) => operate(result, toInt64(other)), toInt64(first)));
}

function foldDecimals(operate: (a: Decimal, b: Decimal) => Decimal, first: Value, others: Value[]): Value {
  const decimals = [first, ...others].map((value) => toDecimal(toFloat64(value)));
  return new Float(fromDecimal(decimals.reduce(operate)));
}

/** Sprig looks at the signed fraction, so a negative number always rounds down. */
function round(value: number, places: number, threshold: number): number {
  const factor = Number(`1e${places}`);
  const shifted = factor * value;
  return (shifted % 1 >= threshold ? Math.ceil(shifted) : Math.floor(shifted)) / factor;
}

function count(start: number, stop: number, step: number): GoList {
  const length = step === 0 ? 0 : Math.max(Math.ceil((stop - start) / step), 0);
  checkItems(length);
  const numbers: GoList = Array.from({ length }, (_, index) => start + index * step);
  return withType(INT_LIST, numbers);
}

/** As the shell's `seq`: the last, the first and last, or the first, step and last. */
function sequence(bounds: number[]): string {
  const last = bounds.at(-1);
  if (last === undefined || bounds.length > 3) return '';
  const [first = 1, step] = bounds.slice(0, -1);
  const direction = last < first ? -1 : 1;
  return count(first, last + direction, step ?? direction).join(' ');
}

const max = fn(['any', '...any'], (first, others) => fold(larger, first, others));

export const mathFunctions: FunctionTable = {
  int: fn(['any'], (value) => int(toInt64(value))),
  int64: fn(['any'], (value) => int64(toInt64(value))),
  float64: fn(['any'], (value) => new Float(toFloat64(value))),
  atoi: fn(['string'], (text) => int(parseClamped(text))),
  toDecimal: fn(['any'], (value) => int64(parseInt64(show(value), 8))),
  add1: fn(['any'], (value) => fold(plus, value, [1])),
  add: fn(['...any'], (values) => fold(plus, 0, values)),
  sub: fn(['any', 'any'], (a, b) => fold(minus, a, [b])),
  mul: fn(['any', '...any'], (first, others) => fold(times, first, others)),
  div: fn(['any', 'any'], (a, b) => fold(quotient, a, [b])),
  mod: fn(['any', 'any'], (a, b) => fold(remainder, a, [b])),
  max,
  biggest: max,
  min: fn(['any', '...any'], (first, others) => fold(smaller, first, others)),
  add1f: fn(['any'], (value) => foldDecimals(add, value, [1])),
  addf: fn(['...any'], (values) => foldDecimals(add, 0, values)),
  subf: fn(['any', '...any'], (first, others) => foldDecimals(subtract, first, others)),
  mulf: fn(['any', '...any'], (first, others) => foldDecimals(multiply, first, others)),
  divf: fn(['any', '...any'], (first, others) => foldDecimals(divide, first, others)),
  maxf: fn(['any', '...any'], (first, others) => new Float(Math.max(...[first, ...others].map(toFloat64)))),
  minf: fn(['any', '...any'], (first, others) => new Float(Math.min(...[first, ...others].map(toFloat64)))),
  ceil: fn(['any'], (value) => new Float(Math.ceil(toFloat64(value)))),
  floor: fn(['any'], (value) => new Float(Math.floor(toFloat64(value)))),
  round: fn(['any', 'int', '...float64'], (value, places, [threshold = 0.5]) => {
    return new Float(round(toFloat64(value), places, threshold));
  }),
  until: fn(['int'], (stop) => count(0, stop, stop < 0 ? -1 : 1)),
  untilStep: fn(['int', 'int', 'int'], count),
  seq: fn(['...int'], sequence),
};
