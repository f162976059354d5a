import { HclError } from '../errors.js';
import {
  asInteger,
  asOrdered,
  asSequence,
  asString,
  convert,
  requireCommonType,
  wrongType,
} from '../values/convert.js';
import { equals, withoutRepeats } from '../values/equality.js';
import { HclNumber } from '../values/number.js';
import { commonType } from '../values/types.js';
import {
  compareText,
  elementTypeOf,
  isMapping,
  isNull,
  isSequence,
  list,
  type Sequence,
  tuple,
  typeOf,
  type Value,
} from '../values/value.js';
import { anyValue, asList, asStrings, type Functions, fn, stringList, variadic } from './define.js';

export const listFunctions: Functions = {
  chunklist: fn([asList, asInteger], (whole, size) => {
    if (size < 0) throw new HclError('the size is negative', 'give 0 or more');
    const chunks: Value[] = [];
    const step = size || whole.items.length;
    for (let at = 0; at < whole.items.length; at += step) chunks.push(like(whole, whole.items.slice(at, at + step)));
    return list(chunks, whole.type);
  }),
  coalesce: variadic([], { rest: anyValue }, (values) =>
    convert(found(values.find((value) => !isNull(value))), requireCommonType(values.map(typeOf))),
  ),
  coalescelist: variadic([], { rest: asOrderedOrNull }, (lists) =>
    found(lists.find((one) => isSequence(one) && one.items.length > 0)),
  ),
  compact: fn([asSequence], ({ items }) =>
    stringList(items.filter((item) => !isNull(item) && item !== '').map(asString)),
  ),
  concat: variadic([], { rest: asOrdered, least: 1 }, (lists) => {
    const joined = tuple(lists.flatMap(({ items }) => items));
    const type = lists.every(({ type }) => type.kind === 'list') && commonType(lists.map(typeOf));
    return type ? convert(joined, type) : joined;
  }),
  contains: fn([asSequence, anyValue], ({ items }, wanted) => items.some((item) => equals(item, wanted))),
  distinct: fn([asList], (whole) => like(whole, withoutRepeats(whole.items))),
  element: fn([asOrdered, asInteger], ({ items }, index) => found(items.at(index % items.length))),
  flatten: fn([asSequence], (whole) => tuple(flatten(whole))),
  length: fn([anyValue], (value) => {
    if (isSequence(value)) return HclNumber.ofInteger(value.items.length);
    if (isMapping(value) && value.type.kind === 'map') return HclNumber.ofInteger(value.entries.size);
    throw wrongType('a list', value, 'use strlen() for a string, and length(keys(x)) for an object');
  }),
  reverselist: fn([asSequence], (whole) => like(whole, whole.items.toReversed())),
  slice: fn([asOrdered, asInteger, asInteger], (whole, start, end) => {
    if (start >= 0 && start <= end && end <= whole.items.length) return like(whole, whole.items.slice(start, end));
    throw new HclError(`this range is outside a list of ${whole.items.length}`, 'give a start, then an end, from 0 up');
  }),
  sort: fn([asStrings], (items) => stringList(items.sort(compareText))),
};

/** A tuple if `model` is one, and otherwise a list. */
function like(model: Sequence, items: readonly Value[]): Sequence {
  return model.type.kind === 'tuple' ? tuple(items) : list(items, elementTypeOf(model));
}

function asOrderedOrNull(value: Value): Value {
  return ['list', 'tuple'].includes(typeOf(value).kind) ? value : asOrdered(value);
}

function found(value: Value | undefined): Value {
  if (value === undefined) throw new HclError('there is nothing to choose from', 'give at least one value');
  return value;
}

function flatten(value: Value): Value[] {
  return isSequence(value) ? value.items.flatMap(flatten) : [value];
}
