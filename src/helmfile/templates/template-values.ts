import { setOwn } from '../../core/data/json.js';
import {
  Float,
  fn,
  fromText,
  type GoMap,
  type GoType,
  Integer,
  int,
  isList,
  isMap,
  narrow,
  nilList,
  Struct,
  toJson,
  toText,
  type Value,
  WalkBudget,
} from '../../gotemplate/index.js';
import { YamlTimestamp } from '../../yaml/index.js';
import { type Data, type DataMap, dataFromJson, isDataMap } from '../data/data.js';

const timestamps = new WeakMap<Struct, YamlTimestamp>();

function timeValue(timestamp: YamlTimestamp): Struct {
  const [, date, clock, zone = 'Z'] = /^(.+)T([\d:.]+)(.+)$/.exec(timestamp.text) ?? [];
  const offset = zone.replace(':', '');
  const printed = `${date} ${clock} ${zone === 'Z' ? '+0000 UTC' : `${offset} ${offset}`}`;
  const type: GoType = {
    name: 'time.Time',
    methods: { String: fn(['any'], () => printed) },
    marshal: () => timestamp.text,
  };
  const value = new Struct(type);
  timestamps.set(value, timestamp);
  return value;
}

/**
 * A Go pointer or error. `if` treats it as true whenever it is set, even to `false`. If it is not set, it prints as
 * `<nil>`.
 */
export function pointerTo(value: string | number | boolean | undefined): Value {
  const print = fn(['any'], () => fromText(String(value ?? '<nil>')));
  const type = { name: '*interface {}', methods: { String: print, Error: print } };
  return value === undefined ? nilList(type) : new Struct({ ...type, marshal: () => toValue(dataFromJson(value)) });
}

/** A deep copy, so that a template's `set` and `merge` change nothing outside it. */
export function toValue(data: DataMap): GoMap;
export function toValue(data: Data): Value;
export function toValue(data: Data): Value {
  if (typeof data === 'string') return fromText(data);
  if (typeof data === 'bigint') return int(narrow(data));
  if (typeof data === 'number') return new Float(data);
  if (data instanceof YamlTimestamp) return timeValue(data);
  if (Array.isArray(data)) return data.map((item) => toValue(item));
  if (!isDataMap(data)) return data;
  const map: GoMap = new Map();
  for (const [key, member] of Object.entries(data)) map.set(fromText(key), toValue(member));
  return map;
}

/** A template's value as Go's YAML encoder sees it. */
export function fromValue(value: Value, budget = new WalkBudget(), depth = 0): Data {
  budget.visit(depth, value);
  if (typeof value === 'string') return toText(value);
  if (typeof value === 'number') return BigInt(value);
  if (value instanceof Integer) return BigInt(value.value);
  if (value instanceof Float) return value.value;
  if (isList(value)) return value.map((item) => fromValue(item, budget, depth + 1));
  if (value instanceof Struct && value.goType.marshal) return timestamps.get(value) ?? dataFromJson(toJson(value));
  if (!isMap(value) && !(value instanceof Struct)) return dataFromJson(toJson(value));
  const map: DataMap = {};
  for (const [key, member] of isMap(value) ? value : value.fields) {
    setOwn(map, isMap(value) ? toText(key) : key.toLowerCase(), fromValue(member, budget, depth + 1));
  }
  return map;
}
