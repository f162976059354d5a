import { HclError } from '../errors.js';
import type { Step } from '../syntax/tree.js';
import { asInteger, asOrdered, asString, convert, wrongType } from '../values/convert.js';
import { ANY } from '../values/types.js';
import { isMapping, isNull, isSequence, type Mapping, tuple, typeOf, type Value } from '../values/value.js';
import type { Scope } from './scope.js';

export function followSteps(source: Value, steps: readonly Step[], scope: Scope): Value {
  scope.budget.spend(steps.length + 1);
  return steps.reduce((value, step) => {
    if (step.kind === 'splat') return splat(value, step.each, scope);
    if (step.kind === 'index') return itemOf(value, scope.evaluate(step.key, scope));
    if (isMapping(value)) return memberOf(value, step.name);
    throw wrongType('an object', value, isSequence(value) ? 'pick an item with [0], or all with [*]' : OR_TRY);
  }, source);
}

const OR_TRY = 'check the name, or give a default with try()';

function memberOf({ entries }: Mapping, key: string): Value {
  const member = entries.get(key);
  if (member === undefined) throw new HclError('there is no such key', OR_TRY, key);
  return member;
}

function itemOf(collection: Value, key: Value): Value {
  if (isMapping(collection)) return memberOf(collection, asString(key));
  const { items } = asOrdered(collection);
  const item = items[asInteger(key)];
  if (item !== undefined) return item;
  throw new HclError(`this index is outside a list of ${items.length}`, 'count from 0, or give a default with try()');
}

/** A single value counts as a list of one, and null as an empty list. */
function splat(source: Value, steps: readonly Step[], scope: Scope): Value {
  const { kind } = typeOf(source);
  const isList = kind === 'list' || kind === 'set';
  if (isNull(source)) {
    if (isList || kind === 'tuple') throw wrongType('a list', source);
    return tuple([]);
  }
  const results = tuple((isSequence(source) ? source.items : [source]).map((item) => followSteps(item, steps, scope)));
  return isList ? convert(results, { kind: 'list', element: ANY }) : results;
}
