import { checkDepth, checkSize, VALUE_SIZE } from '../limits.js';
import type { HclNumber } from './number.js';
import { ANY, BOOL, NUMBER, STRING, type Type } from './types.js';

export type Value = string | boolean | HclNumber | Null | Sequence | Mapping;

/** A null keeps the type of what it stands in for. */
export interface Null {
  kind: 'null';
  type: Type;
}

/** Values share their parts, so a few lines could describe a huge one. Each collection therefore knows its extent. */
interface Extent {
  size: number;
  depth: number;
}

/** A tuple, a list or a set. Brackets make a tuple; the other two come from functions and conversions. */
export interface Sequence extends Extent {
  kind: 'sequence';
  type: Type;
  items: readonly Value[];
}

/** An object or a map, in the order of its keys. Braces make an object. */
export interface Mapping extends Extent {
  kind: 'mapping';
  type: Type;
  entries: ReadonlyMap<string, Value>;
}

export const NULL: Null = { kind: 'null', type: ANY };

export const isNull = (value: Value): value is Null => typeof value === 'object' && value.kind === 'null';
export const isNumber = (value: Value): value is HclNumber => typeof value === 'object' && value.kind === 'number';
export const isSequence = (value: Value): value is Sequence => typeof value === 'object' && value.kind === 'sequence';
export const isMapping = (value: Value): value is Mapping => typeof value === 'object' && value.kind === 'mapping';

export function typeOf(value: Value): Type {
  if (typeof value !== 'object') return typeof value === 'string' ? STRING : BOOL;
  return isNumber(value) ? NUMBER : value.type;
}

export function elementTypeOf({ type }: Sequence | Mapping): Type {
  return 'element' in type ? type.element : ANY;
}

export function sizeOf(value: Value): number {
  if (typeof value === 'string') return VALUE_SIZE + value.length;
  if (isNumber(value)) return value.isWhole ? VALUE_SIZE : FRACTION_SIZE;
  return isSequence(value) || isMapping(value) ? value.size : VALUE_SIZE;
}

/** A fraction can have over 150 digits, which take long to find. */
const FRACTION_SIZE = 32 * VALUE_SIZE;

function extentOf(members: Iterable<Value>): Extent {
  let [size, depth] = [VALUE_SIZE, 1];
  for (const member of members) {
    size += sizeOf(member);
    if (isSequence(member) || isMapping(member)) depth = Math.max(depth, member.depth + 1);
  }
  checkSize(size);
  checkDepth(depth);
  return { size, depth };
}

export function sequence(items: readonly Value[], type: Type): Sequence {
  return { kind: 'sequence', type, items, ...extentOf(items) };
}

export function tuple(items: readonly Value[]): Sequence {
  return sequence(items, { kind: 'tuple', items: items.map(typeOf) });
}

export function list(items: readonly Value[], element: Type): Sequence {
  return sequence(items, { kind: 'list', element });
}

/** An object or, given the type of its elements, a map. Of two equal keys the last wins. */
export function mapping(pairs: Iterable<readonly [string, Value]>, element?: Type): Mapping {
  const sorted = [...new Map(pairs)].sort(([a], [b]) => compareText(a, b));
  const type: Type = element
    ? { kind: 'map', element }
    : { kind: 'object', fields: new Map(sorted.map(([key, value]) => [key, typeOf(value)])) };
  return { kind: 'mapping', type, entries: new Map(sorted), ...extentOf(sorted.flat()) };
}

/** By code point, as Go sorts. JavaScript's own order differs for characters above U+FFFF. */
export function compareText(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

/** What kind of value this is, for a message. */
export function describe(value: Value): string {
  if (isNull(value)) return 'null';
  const { kind } = typeOf(value);
  return kind === 'object' ? 'an object' : `a ${kind}`;
}

/** Every string within a value, keys left out. */
export function stringsOf(value: Value): string[] {
  if (isSequence(value)) return value.items.flatMap(stringsOf);
  if (isMapping(value)) return [...value.entries.values()].flatMap(stringsOf);
  return typeof value === 'string' ? [value] : [];
}
