import { HclError } from '../errors.js';
import { asInteger, asNumber, wrongType } from '../values/convert.js';
import { equals } from '../values/equality.js';
import { HclNumber } from '../values/number.js';
import { numberToFloat } from '../values/number-text.js';
import { NUMBER } from '../values/types.js';
import { list, type Value } from '../values/value.js';
import { anyValue, type Functions, fn, variadic } from './define.js';
import { goPow } from './power.js';

const DIGITS = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const LONGEST_RANGE = 1024;

const asFloat = (value: Value) => numberToFloat(asNumber(value));
const numbers = { rest: asNumber, least: 1 };

export const numberFunctions: Functions = {
  abs: fn([asNumber], (number) => (number.sign < 0 ? number.negated() : number)),
  ceil: fn([asNumber], (number) => number.roundedTowards(1)),
  floor: fn([asNumber], (number) => number.roundedTowards(-1)),
  int: fn([asNumber], (number) => (number.isWhole ? number : HclNumber.ofInteger(number.truncated()))),
  log: fn([asFloat, asFloat], (number, base) => HclNumber.ofFloat(Math.log(number) / Math.log(base))),
  max: variadic([], numbers, (all) => all.reduce((best, number) => (number.compare(best) > 0 ? number : best))),
  min: variadic([], numbers, (all) => all.reduce((best, number) => (number.compare(best) < 0 ? number : best))),
  parseint: fn([anyValue, asInteger], parseInteger),
  pow: fn([asFloat, asFloat], (number, power) => HclNumber.ofFloat(goPow(number, power))),
  range: variadic([], numbers, range),
  signum: fn([asInteger], (integer) => HclNumber.ofInteger(Math.sign(integer))),
};

function parseInteger(text: Value, base: number): HclNumber {
  if (typeof text !== 'string') throw wrongType('a string', text);
  if (base < 2 || base > DIGITS.length) throw new HclError('there is no such base', 'give one from 2 to 62');
  const unsigned = text.replace(/^[-+]/, '');
  const digits = [...(base > 36 ? unsigned : unsigned.toLowerCase())].map((digit) => DIGITS.indexOf(digit));
  if (digits.length === 0 || digits.some((digit) => digit < 0 || digit >= base)) {
    throw new HclError(`this is not a whole number in base ${base}`, 'give only its digits');
  }
  const number = digits.reduce(
    (sum, digit) => HclNumber.ofInteger(sum.numerator * BigInt(base) + BigInt(digit)),
    HclNumber.ofInteger(0),
  );
  return text.startsWith('-') ? number.negated() : number;
}

function range(args: HclNumber[]): Value {
  const zero = HclNumber.ofFloat(0);
  const [start = zero, end = zero, givenStep, extra] = args.length === 1 ? [zero, ...args] : args;
  const step = givenStep ?? HclNumber.ofInteger(end.compare(start) < 0 ? -1 : 1);
  if (extra || end.compare(start) * step.sign < 0) {
    throw new HclError('these arguments give no range', 'give a start, an end, and a step that leads to the end');
  }
  const direction = step.sign || 1;
  const items: HclNumber[] = [];
  for (let next = start; next.compare(end) * direction < 0 && !equals(next, end); next = next.plus(step)) {
    if (items.push(next) > LONGEST_RANGE) {
      throw new HclError(`a range has at most ${LONGEST_RANGE} numbers`, 'use a larger step or a nearer end');
    }
  }
  return list(items, NUMBER);
}
