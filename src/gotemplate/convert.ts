import { type Json, type JsonObject, setOwn } from '../core/data/json.js';
import { decodeRunes, fromText, toBuffer } from './bytes.js';
import { CallError } from './errors.js';
import { WalkBudget } from './limits.js';
import { Bytes, Complex, Float, type GoMap, Integer, isList, isMap, Struct, type Value } from './values.js';

/** `float64` makes every number a float, as Go's JSON decoder does. `int` keeps whole numbers as ints. */
type NumberMode = 'float64' | 'int';

/** A deep copy of plain data as template values. */
export function fromJson(json: JsonObject, numbers?: NumberMode): GoMap;
export function fromJson(json: Json | undefined, numbers?: NumberMode): Value;
export function fromJson(json: Json | undefined, numbers: NumberMode = 'float64'): Value {
  if (typeof json === 'string') return fromText(json);
  if (typeof json === 'number') return numbers === 'int' && Number.isSafeInteger(json) ? json + 0 : new Float(json);
  if (typeof json === 'bigint') return new Float(Number(json));
  if (typeof json !== 'object' || json === null) return json ?? null;
  if (Array.isArray(json)) return json.map((item) => fromJson(item, numbers));
  const map: GoMap = new Map();
  for (const key of Object.keys(json)) {
    const member = json[key];
    if (member !== undefined) map.set(fromText(key), fromJson(member, numbers));
  }
  return map;
}

/** A deep copy as plain data, shaped as Go's JSON encoder would. Integers beyond 2^53 are rounded. */
export function toJson(value: Value): Json {
  return convert(value, new WalkBudget(), 0);
}

function convert(value: Value, budget: WalkBudget, depth: number): Json {
  budget.visit(depth, value);
  if (typeof value === 'string') return decodeRunes(value);
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Float || value instanceof Integer) return Number(value.value);
  if (isList(value)) return value.isNil ? null : value.map((item) => convert(item, budget, depth + 1));
  if (value instanceof Bytes) return convert(toBuffer(value.data).toString('base64'), budget, depth);
  if (value instanceof Complex) throw new CallError('json: unsupported type: complex128');
  if (value instanceof Struct && value.goType.marshal) return convert(value.goType.marshal(value), budget, depth + 1);
  if (isMap(value) && value.isNil) return null;
  const object: JsonObject = {};
  for (const [key, member] of isMap(value) ? value : value.fields) {
    setOwn(object, decodeRunes(key), convert(member, budget, depth + 1));
  }
  return object;
}
