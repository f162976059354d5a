import { CallError } from './errors.js';
import type { ParameterType } from './values.js';
import { Float, Integer, isList, isMap, nilList, nilMap, PLAIN_LIST, PLAIN_MAP, typeOf, type Value } from './values.js';

const GO_NAMES: Partial<Record<ParameterType, string>> = { map: PLAIN_MAP, list: PLAIN_LIST };
const MISSING_HINT = 'a value is missing or null here: set it, or give it a `default`';

/**
 * Checks a computed argument, and gives what the function receives. Go does not convert types. It accepts a missing
 * value (`undefined`) as a nil map or list, but it does not accept a nil that was found in a map.
 */
export function checkArgument(type: ParameterType, value: Value | undefined): unknown {
  switch (type) {
    case 'any':
      return value ?? null;
    case 'string':
      if (typeof value === 'string') return value;
      break;
    case 'bool':
      if (typeof value === 'boolean') return value;
      break;
    case 'int':
    case 'int64':
      if (typeof value === 'number' && type === 'int') return value;
      if (value instanceof Integer && typeOf(value) === type) return Number(value.value);
      break;
    case 'uint32':
      break;
    case 'float64':
      if (value instanceof Float) return value.value;
      break;
    case 'map':
      if (value === undefined) return nilMap();
      if (isMap(value) && isNamedOver(PLAIN_MAP, value.goType)) return value;
      break;
    case 'list':
      if (value === undefined) return nilList();
      if (isList(value) && isNamedOver(PLAIN_LIST, value.goType)) return value;
      break;
  }
  throw wrongType(GO_NAMES[type] ?? type, value);
}

function isNamedOver(plain: string, type: { name: string; underlying?: string } | undefined): boolean {
  if (type === undefined) return true;
  return type.underlying ? type.underlying === plain : type.name === plain || !type.name.includes('[');
}

export function wrongType(expected: string, value: Value | undefined): CallError {
  if (value === undefined) return new CallError(`invalid value; expected ${expected}`, MISSING_HINT);
  const got = value === null ? 'interface {}' : typeOf(value);
  const conversion = { string: 'toString', int: 'int' }[expected];
  const hint = value === null ? MISSING_HINT : conversion && `convert the value with \`${conversion}\``;
  return new CallError(`wrong type for value; expected ${expected}; got ${got}`, hint);
}

/** A constant has no type yet, so `2.0` can be an `int` and `2` a `float64`. */
export function checkConstant(type: ParameterType, value: Value): unknown {
  const number = value instanceof Float || value instanceof Integer ? Number(value.value) : value;
  if (typeof number === 'number') {
    const isWhole = Number.isInteger(number) && Math.abs(number) <= 2 ** 63;
    if (type === 'float64') return number;
    if (isWhole && (type === 'int' || type === 'int64')) return number + 0;
    if (isWhole && type === 'uint32' && number >= 0) return number % 2 ** 32;
  }
  return checkArgument(type, value ?? undefined);
}
