import { HclError } from '../errors.js';
import { set } from './equality.js';
import { HclNumber } from './number.js';
import { numberToText } from './number-text.js';
import { ANY, commonType, sameType, type Type } from './types.js';
import {
  describe,
  isMapping,
  isNull,
  isNumber,
  isSequence,
  list,
  type Mapping,
  mapping,
  type Sequence,
  tuple,
  typeOf,
  type Value,
} from './value.js';

export function wrongType(wanted: string, value: Value, hint = `give ${wanted}`): HclError {
  return new HclError(`${wanted} is needed, but this is ${describe(value)}`, hint);
}

export function asString(value: Value): string {
  if (typeof value !== 'object') return String(value);
  if (isNumber(value)) return numberToText(value);
  throw wrongType('a string', value, isNull(value) ? 'give a default with coalesce()' : 'use join() or jsonencode()');
}

export function asNumber(value: Value): HclNumber {
  const number = typeof value === 'string' ? HclNumber.parse(value) : value;
  if (number !== undefined && isNumber(number)) return number;
  throw wrongType('a number', value, 'give a number; strings are joined in a template or with format()');
}

export function asBigInteger(value: Value): bigint {
  const number = asNumber(value);
  if (number.isWhole) return number.numerator;
  throw new HclError('a whole number is needed', 'round it with floor() or ceil()');
}

export function asInteger(value: Value): number {
  const integer = asBigInteger(value);
  if (integer === BigInt.asIntN(64, integer)) return Number(integer);
  throw new HclError('this number has more than 64 bits', 'give a smaller one');
}

export function asBool(value: Value): boolean {
  if (value === true || value === 'true' || value === '1') return true;
  if (value === false || value === 'false' || value === '0') return false;
  throw wrongType('true or false', value, 'write a comparison, such as x != null');
}

export function asSequence(value: Value): Sequence {
  if (isSequence(value)) return value;
  throw wrongType('a list', value);
}

/** A tuple or a list. The items of a set have no positions. */
export function asOrdered(value: Value): Sequence {
  if (typeOf(value).kind === 'set') throw wrongType('a list', value, 'make a list of it with sort() or flatten()');
  return asSequence(value);
}

export function asMapping(value: Value): Mapping {
  if (isMapping(value)) return value;
  throw wrongType('a map', value);
}

export function requireCommonType(types: readonly Type[]): Type {
  const type = commonType(types);
  if (type) return type;
  throw mixedTypes();
}

function mixedTypes(): HclError {
  return new HclError('these values must be of one type, but are not', 'give them the same type and structure');
}

export function convert(value: Value, type: Type): Value {
  if (type.kind === 'any' || sameType(typeOf(value), type)) return value;
  if (isNull(value)) return { kind: 'null', type };
  switch (type.kind) {
    case 'string':
      return asString(value);
    case 'number':
      return asNumber(value);
    case 'bool':
      return asBool(value);
    case 'list':
      return list(...convertAll(asSequence(value).items, elementFor(value, type.element)));
    case 'set':
      return set(...convertAll(asSequence(value).items, elementFor(value, type.element)));
    case 'tuple':
      return tuple(asSequence(value).items.map((item, index) => convert(item, type.items[index] ?? ANY)));
    case 'object':
      return mapping(
        [...asMapping(value).entries].map(([key, member]) => [key, convert(member, type.fields.get(key) ?? ANY)]),
      );
    case 'map': {
      const { entries } = asMapping(value);
      const [members, element] = convertAll([...entries.values()], elementFor(value, type.element));
      return mapping(
        [...entries.keys()].map((key, index) => [key, members[index] ?? '']),
        element,
      );
    }
  }
}

/** An empty collection keeps the type of its elements where any will do. */
function elementFor(value: Value, wanted: Type): Type {
  const type = typeOf(value);
  return wanted.kind === 'any' && 'element' in type ? type.element : wanted;
}

/** Where `wanted` leaves a type open, the items settle it among themselves. */
function convertAll(items: readonly Value[], wanted: Type): [items: Value[], element: Type] {
  if (items.length === 0) return [[], wanted];
  const converted = items.map((item) => convert(item, wanted));
  const common = requireCommonType(converted.map(typeOf));
  const settled = converted.map((item) => convert(item, common));
  const types = settled.filter((item) => !isNull(item)).map(typeOf);
  const [element = common] = types;
  if (!types.every((type) => sameType(type, element))) throw mixedTypes();
  return [settled.map((item) => convert(item, element)), element];
}
