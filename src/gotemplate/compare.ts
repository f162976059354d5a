import { CallError } from './errors.js';
import { WalkBudget } from './limits.js';
import { Bytes, Complex, Float, Integer, isList, isMap, kindOf, Struct, typeOf, type Value } from './values.js';

type Basic = { family: string; value: boolean | number | bigint | string };

/** Go compares integers of all sizes with one another, but never with floats. */
function basicOf(value: Value): Basic | undefined {
  if (typeof value === 'string' || typeof value === 'boolean') return { family: typeof value, value };
  if (typeof value === 'number') return { family: 'integer', value };
  if (value instanceof Integer) return { family: 'integer', value: value.value };
  if (value instanceof Float) return { family: 'float', value: value.value };
  return value instanceof Complex ? { family: 'complex', value: `${value.real} ${value.imaginary}` } : undefined;
}

function incompatible(a: Value, b: Value): CallError {
  const hasFloat = a instanceof Float || b instanceof Float;
  const hint = hasFloat ? 'numbers from values are floats: convert one side with `int` or `float64`' : undefined;
  return new CallError(`incompatible types for comparison: ${typeOf(a)} and ${typeOf(b)}`, hint);
}

function isNil(value: Value): boolean {
  return value === null || ((isMap(value) || isList(value)) && value.isNil === true);
}

/** The template's `eq`. */
export function equals(a: Value, b: Value): boolean {
  if (typeof a !== 'object' && typeof a === typeof b) return a === b;
  if (a === null || b === null) return isNil(a) && isNil(b);
  const [left, right] = [basicOf(a), basicOf(b)];
  if (left?.family !== right?.family || (!left && kindOf(a) !== kindOf(b))) throw incompatible(a, b);
  if (left && right) return left.value === right.value;
  if (isNil(a) || isNil(b)) return isNil(a) && isNil(b);
  if (!(a instanceof Struct)) throw new CallError(`non-comparable type ${typeOf(b)}`, 'use `deepEqual`');
  return kindOf(a) === 'ptr' ? a === b : deepEqual(a, b);
}

/** The template's `lt`. */
export function isLess(a: Value, b: Value): boolean {
  const [left, right] = [basicOf(a), basicOf(b)];
  if (left && right && left.family !== right.family) throw incompatible(a, b);
  if (!left || !right || left.family === 'boolean' || left.family === 'complex') {
    throw new CallError(`invalid type for comparison: ${typeOf(a)} and ${typeOf(b)}`);
  }
  return left.value < right.value;
}

/** As Go's `reflect.DeepEqual`, for which an `int` is never an `int64`. */
export function deepEqual(a: Value, b: Value): boolean {
  if (typeof a !== 'object' || typeof b !== 'object') return a === b;
  return equalParts(a, b, new WalkBudget(), 0);
}

function equalParts(a: Value, b: Value | undefined, budget: WalkBudget, depth: number): boolean {
  budget.visit(depth, null);
  if (a === b && !(a instanceof Float)) return true;
  if (b === undefined || typeOf(a) !== typeOf(b) || isNil(a) !== isNil(b)) return false;
  if (isList(a) && isList(b)) {
    return a.length === b.length && a.every((item, index) => equalParts(item, b[index], budget, depth + 1));
  }
  if (a instanceof Bytes && b instanceof Bytes) return a.data === b.data;
  const [left, right] = [membersOf(a), membersOf(b)];
  if (!left || !right) return basicOf(a)?.value === basicOf(b)?.value;
  if (a instanceof Struct && b instanceof Struct && a.identity() !== b.identity()) return false;
  if (left.size !== right.size) return false;
  for (const [key, member] of left) if (!equalParts(member, right.get(key), budget, depth + 1)) return false;
  return true;
}

function membersOf(value: Value): ReadonlyMap<string, Value> | undefined {
  return isMap(value) ? value : value instanceof Struct ? value.fields : undefined;
}
