import { wrongType } from '../arguments.js';
import type { ByteString } from '../bytes.js';
import { CallError } from '../errors.js';
import { type CallContext, type FunctionTable, fn, PASSES_THROUGH } from '../functions.js';
import { checkItems, WalkBudget } from '../limits.js';
import { retyped } from '../map-view.js';
import {
  type GoList,
  type GoMap,
  isList,
  isMap,
  isTrue,
  PLAIN_MAP,
  STRING_MAP,
  sortedKeys,
  stringList,
  typeOf,
  type Value,
  withType,
} from '../values.js';
import { toGoString } from './cast.js';
import { withMust } from './must.js';

function read(map: GoMap, key: ByteString, context: CallContext): Value | undefined {
  context.host.observer?.readKey(map, key);
  return map.get(key);
}

function set(map: GoMap, key: ByteString, value: Value): GoMap {
  if (map.isNil) throw new CallError('assignment to entry in nil map', 'the map is missing: give it a `default dict`');
  checkItems(map.size);
  return retyped(map.set(key, value));
}

function dict(pairs: Value[]): GoMap {
  const map: GoMap = new Map();
  for (let index = 0; index < pairs.length; index += 2) {
    map.set(toGoString(pairs[index] ?? null), index + 1 < pairs.length ? (pairs[index + 1] ?? null) : '');
  }
  return map;
}

function dig(args: Value[], context: CallContext): Value {
  if (args.length < 3) throw new CallError('dig needs at least three arguments');
  const keys = args.slice(0, -2).map((key) => {
    if (typeof key !== 'string') throw wrongType('string', key);
    return key;
  });
  let current = args.at(-1);
  for (const key of keys) {
    // Sprig requires exactly this type, so a named map type is refused.
    if (!isMap(current) || typeOf(current) !== PLAIN_MAP) throw wrongType(PLAIN_MAP, current);
    current = read(current, key, context);
    if (current === undefined) return args.at(-2) ?? null;
  }
  return current ?? null;
}

/** Values that the target lacks are shared with the source, and not copied. */
function mergeInto(target: GoMap, source: GoMap, overwrites: boolean, budget: WalkBudget, depth: number): void {
  for (const [key, incoming] of source) {
    budget.visit(depth, null);
    const present = target.get(key);
    if (isMap(incoming) && isMap(present) && !present.isNil) {
      mergeInto(present, incoming, overwrites, budget, depth + 1);
      if (present.size > 0) continue;
    }
    if (!overwrites && (incoming === null || isTrue(present))) continue;
    if (typeof incoming !== 'string' && typeOf(target) === STRING_MAP.name) throw wrongType('string', incoming);
    target.set(key, incoming);
  }
}

function merger(overwrites: boolean) {
  return fn(['map', '...map'], (first, sources) => {
    const target: GoMap = first.isNil && sources.some((source) => !source.isNil) ? new Map() : first;
    for (const source of sources) mergeInto(target, source, overwrites, new WalkBudget(), 0);
    return retyped(target);
  });
}

function copy(value: Value, budget: WalkBudget, depth: number): Value {
  budget.visit(depth, null);
  if (isList(value) && !value.isNil) {
    const items: GoList = value.map((item) => copy(item, budget, depth + 1));
    return withType(value.goType, items);
  }
  if (!isMap(value) || value.isNil) return value;
  const map: GoMap = new Map();
  for (const [key, member] of value) map.set(key, copy(member, budget, depth + 1));
  return withType(value.goType, map);
}

function deepCopy(value: Value, context: CallContext): Value {
  if (value === null) throw new CallError('cannot copy nil', 'the value is missing or null: give it a `default dict`');
  const budget = new WalkBudget();
  const copied = copy(value, budget, 0);
  context.allocate(budget.items * 64);
  return copied;
}

function pick(map: GoMap, keys: ByteString[], context: CallContext): GoMap {
  const picked: GoMap = new Map();
  for (const key of keys) {
    const value = read(map, key, context);
    if (value !== undefined) picked.set(key, value);
  }
  return picked;
}

function omit(map: GoMap, keys: ByteString[]): GoMap {
  const rest: GoMap = new Map(map);
  for (const key of keys) rest.delete(key);
  return rest;
}

function get(map: GoMap, key: ByteString, context: CallContext): Value {
  const value = read(map, key, context);
  return value === undefined ? '' : value;
}

function unset(map: GoMap, key: ByteString, context: CallContext): GoMap {
  if (read(map, key, context) !== undefined) map.delete(key);
  return retyped(map);
}

function pluck(key: ByteString, maps: GoMap[], context: CallContext): GoList {
  return maps.map((map) => read(map, key, context)).filter((value) => value !== undefined);
}

export const mapFunctions: FunctionTable = {
  dict: fn(['...any'], dict, PASSES_THROUGH),
  get: fn(['map', 'string'], get, PASSES_THROUGH),
  set: fn(['map', 'string', 'any'], set, PASSES_THROUGH),
  unset: fn(['map', 'string'], unset, PASSES_THROUGH),
  hasKey: fn(['map', 'string'], (map, key, context) => read(map, key, context) !== undefined, PASSES_THROUGH),
  pluck: fn(['string', '...map'], pluck, PASSES_THROUGH),
  dig: fn(['...any'], dig, PASSES_THROUGH),
  pick: fn(['map', '...string'], pick, PASSES_THROUGH),
  omit: fn(['map', '...string'], omit),
  // Go returns the keys in random order. Sorted order is one possible result, and it keeps plans stable.
  keys: fn(['...map'], (maps) => stringList(maps.flatMap(sortedKeys))),
  values: fn(['map'], (map) => sortedKeys(map).map((key) => map.get(key) ?? null)),
  ...withMust({ merge: merger(false), mergeOverwrite: merger(true), deepCopy: fn(['any'], deepCopy) }),
};
