import { HclError } from '../errors.js';
import { asMapping, asOrdered, asString, convert } from '../values/convert.js';
import { sameType } from '../values/types.js';
import { elementTypeOf, isNull, list, mapping, NULL, tuple, typeOf } from '../values/value.js';
import { anyValue, asStrings, type Functions, fn, notNull, stringList, variadic } from './define.js';

// An object gives tuples and a map gives lists, and the other way round.
export const mapFunctions: Functions = {
  keys: fn([asMapping], ({ type, entries }) => (type.kind === 'map' ? stringList : tuple)([...entries.keys()])),
  lookup: fn([asMapping, asString, notNull], (map, key, fallback) => {
    const converted = convert(fallback, elementTypeOf(map));
    return map.entries.get(key) ?? converted;
  }),
  merge: variadic([], { rest: anyValue }, (values) => {
    const pairs = values.flatMap((value) => (isNull(value) ? [] : [...asMapping(value).entries]));
    const type = typeOf(values[0] ?? NULL);
    const staysMap = type.kind === 'map' && values.every((value) => sameType(typeOf(value), type));
    return mapping(pairs, staysMap ? type.element : undefined);
  }),
  values: fn([asMapping], (map) => {
    const items = [...map.entries.values()];
    return map.type.kind === 'map' ? list(items, map.type.element) : tuple(items);
  }),
  zipmap: fn([asStrings, asOrdered], (keys, { type, items }) => {
    if (keys.length !== items.length) {
      throw new HclError(`there are ${keys.length} keys for ${items.length} values`, 'give lists of the same length');
    }
    return mapping(
      keys.map((key, index) => [key, items[index] ?? NULL]),
      type.kind === 'list' ? type.element : undefined,
    );
  }),
};
