import { addToGroup } from '../../core/collections.js';
import { HclError } from '../errors.js';
import type { ExpressionOf, Loop } from '../syntax/tree.js';
import { asBool, asString, wrongType } from '../values/convert.js';
import { HclNumber } from '../values/number.js';
import { isMapping, isSequence, mapping, NULL, tuple, type Value } from '../values/value.js';
import { evaluateAs, type Scope } from './scope.js';

/** The scope of each round of a loop. */
export function* roundsOf({ keyName, valueName, collection }: Loop, scope: Scope): Generator<Scope> {
  for (const [key, value] of evaluateAs(collection, scope, pairsOf)) {
    yield {
      ...scope,
      variable: (name) => (name === valueName ? value : name === keyName ? key : scope.variable(name)),
    };
  }
}

function pairsOf(collection: Value): Iterable<[Value, Value]> {
  if (isMapping(collection)) return collection.entries;
  if (!isSequence(collection)) throw wrongType('a list or a map', collection);
  return collection.items.map((item, index) => [
    collection.type.kind === 'set' ? item : HclNumber.ofInteger(index),
    item,
  ]);
}

export function evaluateFor({ loop, key, value, groups, filter }: ExpressionOf<'for'>, scope: Scope): Value {
  const items: Value[] = [];
  const byKey = new Map<string, Value[]>();
  for (const round of roundsOf(loop, scope)) {
    if (filter && !evaluateAs(filter, round, asBool)) continue;
    const item = scope.evaluate(value, round);
    if (!key) {
      items.push(item);
      continue;
    }
    const name = evaluateAs(key, round, asString);
    if (!groups && byKey.has(name)) {
      throw new HclError('two items give the same key', 'write ... after the value to gather them in a list', name);
    }
    addToGroup(byKey, name, item);
  }
  if (!key) return tuple(items);
  return mapping([...byKey].map(([name, group]) => [name, groups ? tuple(group) : (group[0] ?? NULL)]));
}
