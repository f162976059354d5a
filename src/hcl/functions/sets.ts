import { checkSize, VALUE_SIZE } from '../limits.js';
import { asSequence, convert, requireCommonType } from '../values/convert.js';
import { identityOf, set } from '../values/equality.js';
import { ANY, type Type } from '../values/types.js';
import { elementTypeOf, list, type Sequence, tuple, type Value } from '../values/value.js';
import { asList, type Functions, fn, variadic } from './define.js';

const sets = { rest: asList, least: 1 };

export const setFunctions: Functions = {
  setintersection: variadic([], sets, (all) => combine(all, (left, right) => left.filter(isAmong(right)))),
  setproduct: variadic([], { rest: asSequence, least: 2 }, product),
  setsubtract: fn([asList, asList], (first, second) =>
    combine([first, second], (left, right) => {
      const isRemoved = isAmong(right);
      return left.filter((item) => !isRemoved(item));
    }),
  ),
  setunion: variadic([], sets, (all) => {
    const element = sharedElementType(all);
    return set(
      all.flatMap((one) => itemsAs(one, element)),
      element,
    );
  }),
};

function isAmong(items: Value[]): (item: Value) => boolean {
  const identities = new Set(items.map(identityOf));
  return (item) => identities.has(identityOf(item));
}

function sharedElementType(lists: Sequence[]): Type {
  const typed = lists.filter((one) => one.items.length > 0 || elementTypeOf(one) !== ANY);
  return requireCommonType(typed.map(elementTypeOf));
}

function itemsAs({ items }: Sequence, element: Type): Value[] {
  return items.map((item) => convert(item, element));
}

function combine(lists: Sequence[], step: (left: Value[], right: Value[]) => Value[]): Value {
  const element = sharedElementType(lists);
  return set(lists.map((one) => itemsAs(one, element)).reduce(step), element);
}

/** The result is a list, unless an argument is a set. */
function product(args: Sequence[]): Value {
  const lists = args.map(asList);
  const count = lists.reduce((total, { items }) => (items.length === 0 ? 0 : total * items.length), 1);
  checkSize(count * lists.length * VALUE_SIZE);
  const rows = Array.from({ length: count }, (_, row) => {
    let run = count;
    return tuple(
      lists.map(({ items }) => {
        run /= items.length;
        return items[Math.floor(row / run) % items.length] ?? '';
      }),
    );
  });
  const make = args.some(({ type }) => type.kind === 'set') ? set : list;
  return make(rows, { kind: 'tuple', items: lists.map(elementTypeOf) });
}
