import { numberToText } from './number-text.js';
import { sameType, type Type } from './types.js';
import { compareText, isNull, isNumber, isSequence, type Sequence, sequence, typeOf, type Value } from './value.js';

/** Nothing is converted, so `1` is not `"1"`, and a tuple is not a list with the same items. */
export function equals(a: Value, b: Value): boolean {
  if (isNull(a) || isNull(b)) return isNull(a) && isNull(b);
  if (typeof a !== 'object' || typeof b !== 'object') return a === b;
  return sameType(typeOf(a), typeOf(b)) && identityOf(a) === identityOf(b);
}

/** A text that equal values of one type share. Its punctuation makes collections sort as they do in HCL's sets. */
export function identityOf(value: Value): string {
  if (typeof value !== 'object') return JSON.stringify(value);
  if (isNull(value)) return '~';
  if (isNumber(value)) return numberToText(value);
  const parts = isSequence(value)
    ? value.items.map((item) => `${identityOf(item)};`)
    : [...value.entries].map(([key, member]) => `${identityOf(key)}:${identityOf(member)};`);
  const [open, close] = { list: '[]', set: '[]', map: '{}' }[String(value.type.kind)] ?? '<>';
  return `${open}${parts.join('')}${close}`;
}

function byIdentity(items: readonly Value[]): Map<string, Value> {
  return new Map(items.map((item) => [identityOf(item), item]));
}

export function withoutRepeats(items: readonly Value[]): Value[] {
  return [...byIdentity(items).values()];
}

/** The items are already of the type `element`. */
export function set(items: readonly Value[], element: Type): Sequence {
  const sorted = [...byIdentity(items)].sort(([aIdentity, a], [bIdentity, b]) => {
    if (isNumber(a) && isNumber(b)) return a.compare(b);
    return typeof a === 'string' && typeof b === 'string' ? compareText(a, b) : compareText(aIdentity, bIdentity);
  });
  return sequence(
    sorted.map(([, item]) => item),
    { kind: 'set', element },
  );
}
