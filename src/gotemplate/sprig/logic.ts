import { deepEqual } from '../compare.js';
import { type FunctionTable, fn, PASSES_THROUGH } from '../functions.js';
import { isTrue, kindOf, typeOf } from '../values.js';

/** Choices between values, and questions about their types. */
export const logicFunctions: FunctionTable = {
  default: fn(['any', '...any'], (fallback, [given = null]) => (isTrue(given) ? given : fallback), PASSES_THROUGH),
  empty: fn(['any'], (value) => !isTrue(value), PASSES_THROUGH),
  coalesce: fn(['...any'], (values) => values.find(isTrue) ?? null, PASSES_THROUGH),
  all: fn(['...any'], (values) => values.every(isTrue), PASSES_THROUGH),
  any: fn(['...any'], (values) => values.some(isTrue), PASSES_THROUGH),
  ternary: fn(['any', 'any', 'bool'], (yes, no, condition) => (condition ? yes : no), PASSES_THROUGH),
  typeOf: fn(['any'], typeOf, PASSES_THROUGH),
  typeIs: fn(['string', 'any'], (name, value) => typeOf(value) === name, PASSES_THROUGH),
  typeIsLike: fn(['string', 'any'], (name, value) => [name, `*${name}`].includes(typeOf(value)), PASSES_THROUGH),
  kindOf: fn(['any'], kindOf, PASSES_THROUGH),
  kindIs: fn(['string', 'any'], (name, value) => kindOf(value) === name, PASSES_THROUGH),
  deepEqual: fn(['any', 'any'], deepEqual),
};
