import { deepEqual } from '../compare.js';
import { CallError } from '../errors.js';
import { type FunctionTable, fn, PASSES_THROUGH } from '../functions.js';
import { checkItems } from '../limits.js';
import {
  Bytes,
  type GoList,
  isList,
  isTrue,
  itemsOf,
  nilList,
  stringList,
  typeOf,
  type Value,
  withType,
} from '../values.js';
import { toGoString, toGoStrings, toInt64 } from './cast.js';
import { withMust } from './must.js';

function items(value: Value): GoList {
  const list = itemsOf(value);
  if (list) return list;
  const hint = value === null ? 'the list is missing or null: give it a `default list`' : undefined;
  throw new CallError(`expected a list, got ${typeOf(value)}`, hint);
}

function contains(list: Value[], wanted: Value): boolean {
  return list.some((item) => deepEqual(item, wanted));
}

function unique(list: GoList): GoList {
  const simple = new Set<Value>();
  const others: Value[] = [];
  return list.filter((item) => {
    if (typeof item !== 'object') return !simple.has(item) && simple.add(item);
    return !contains(others, item) && others.push(item);
  });
}

function slice(value: Value, bounds: Value[]): Value {
  const list = items(value);
  if (list.length === 0) return null;
  const [start = 0, end = list.length] = bounds.map((bound) => Number(toInt64(bound)));
  if (start < 0 || end < start || end > list.length) throw new CallError('slice index out of bounds');
  if (value instanceof Bytes) return new Bytes(value.data.slice(start, end));
  return withType<GoList>(list.goType, list.slice(start, end));
}

function chunk(size: number, value: Value): GoList {
  const list = items(value);
  const length = Math.floor((list.length - 1) / size) + 1;
  if (size === 0 || length < 0 || (size < 0 && length > 0)) throw new CallError('the size must be positive');
  const chunks: GoList = Array.from({ length }, (_, index) => list.slice(index * size, (index + 1) * size));
  return withType({ name: '[][]interface {}' }, chunks);
}

function concat(values: Value[]): GoList {
  const lists = values.map(items);
  const length = lists.reduce((sum, list) => sum + list.length, 0);
  checkItems(length);
  return length === 0 ? nilList() : ([] as Value[]).concat(...lists);
}

function sortAlpha(value: Value): GoList {
  // Go sorts a list that already holds strings in place, and the template can see that.
  if (isList(value) && typeOf(value) === '[]string') return value.sort();
  return stringList(itemsOf(value) ? toGoStrings(value).sort() : [toGoString(value)]);
}

const list = fn(['...any'], (values) => values, PASSES_THROUGH);
const append = fn(['any', 'any'], (value, item) => [...items(value), item]);

export const listFunctions: FunctionTable = {
  list,
  tuple: list,
  concat: fn(['...any'], concat),
  sortAlpha: fn(['any'], sortAlpha),
  ...withMust({
    append,
    push: append,
    prepend: fn(['any', 'any'], (value, item) => [item, ...items(value)]),
    first: fn(['any'], (value) => items(value)[0] ?? null, PASSES_THROUGH),
    last: fn(['any'], (value) => items(value).at(-1) ?? null, PASSES_THROUGH),
    rest: fn(['any'], (value) => (items(value).length > 0 ? items(value).slice(1) : nilList())),
    initial: fn(['any'], (value) => (items(value).length > 0 ? items(value).slice(0, -1) : nilList())),
    reverse: fn(['any'], (value) => items(value).toReversed()),
    compact: fn(['any'], (value) => items(value).filter(isTrue)),
    uniq: fn(['any'], (value) => unique(items(value))),
    without: fn(['any', '...any'], (value, unwanted) => items(value).filter((item) => !contains(unwanted, item))),
    has: fn(['any', 'any'], (wanted, value) => value !== null && contains(items(value), wanted)),
    slice: fn(['any', '...any'], slice),
    chunk: fn(['int', 'any'], chunk),
  }),
};
