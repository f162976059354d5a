import { jsonInteger } from '../../core/data/exact-json.js';
import { getOwn, isJsonObject, type Json, type JsonObject, setOwn } from '../../core/data/json.js';
import type { SetObject, SetValue } from '../../core/formats/set-expression.js';

/** A chart's values. A `number` is Go's float64, as all numbers from files are; a `bigint` is the int64 of `--set`. */
export type Values = SetObject;
export type ValueNode = SetValue;

export function isTable(value: ValueNode | undefined): value is Values {
  return isJsonObject(value);
}

export function valueAt(values: ValueNode | undefined, path: readonly string[]): ValueNode | undefined {
  let current = values;
  for (const key of path) current = isTable(current) ? getOwn(current, key) : undefined;
  return current;
}

/** The keys of a path, up to its first list index. A layer sets a list as a whole, so that is where a value is set. */
export function keysBeforeList(steps: readonly (string | number)[]): string[] {
  const list = steps.findIndex((step) => typeof step === 'number');
  return steps.slice(0, list === -1 ? undefined : list).map(String);
}

export function tableAt(values: Values, path: readonly string[]): Values | undefined {
  const found = valueAt(values, path);
  return isTable(found) ? found : undefined;
}

/** Maps that hold nothing but `value`, under `path`. */
export function nestUnder(path: readonly string[], value: ValueNode): Values {
  const [key = '', ...rest] = path;
  return { [key]: rest.length > 0 ? nestUnder(rest, value) : value };
}

function copy(value: ValueNode, convert?: (integer: bigint) => Json): ValueNode {
  if (Array.isArray(value)) return value.map((item) => copy(item, convert));
  if (!isTable(value)) return convert && typeof value === 'bigint' ? convert(value) : value;
  const table: Values = {};
  for (const key of Object.keys(value)) {
    const member = value[key];
    if (member !== undefined) setOwn(table, key, copy(member, convert));
  }
  return table;
}

export function copyValues<T extends ValueNode>(value: T): T {
  return copy(value) as T;
}

/** A copy as JSON, which is how a release record keeps values. */
export function plainValues(value: Values): JsonObject;
export function plainValues(value: ValueNode): Json;
export function plainValues(value: ValueNode): Json {
  return copy(value, jsonInteger);
}

/** A copy for a schema validator, which knows no `bigint`. */
export function roundedValues(values: Values): Json {
  return copy(values, Number);
}

/** Lays a copy of `upper` over `target`, as one values file over another: maps merge, all else replaces. */
export function overlay(target: Values, upper: Values): Values {
  for (const key of Object.keys(upper)) {
    const [present, value] = [getOwn(target, key), upper[key]];
    if (isTable(present) && isTable(value)) overlay(present, value);
    else if (value !== undefined) setOwn(target, key, copyValues(value));
  }
  return target;
}
