import { type Json, type JsonObject, mapValues } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { isPlainMap, locateKeys, parseHelmfileTree, type YamlSource, YamlTimestamp } from '../../yaml/index.js';

/**
 * Values as helmfile holds them. Templates treat integers and floats differently, so an integer is a `bigint` and a
 * float is a `number`.
 */
export type Data = null | boolean | bigint | number | string | YamlTimestamp | Data[] | DataMap;

export interface DataMap {
  [key: string]: Data;
}

export function isDataMap(value: unknown): value is DataMap {
  return isPlainMap(value);
}

export function parseDataDocuments(text: string, source?: YamlSource): Data[] {
  return parseHelmfileTree(text, (value) => value, source);
}

/** The first document of a values file, which is all that helmfile reads of it. */
export function parseDataMap(text: string, file: string | undefined): DataMap {
  const data = parseDataDocuments(text, { file })[0] ?? {};
  if (isDataMap(data)) return data;
  const found = Array.isArray(data) ? 'a list' : 'a single value';
  throw new KeelsonError('invalid-values', `values must be a map, but this is ${found}`, {
    file,
    line: locateKeys(text, { dialect: 'helmfile', document: 0 })([]),
    hint: 'write them as key: value',
  });
}

type IntegerToJson = (integer: bigint) => Json;

/** By default integers become floats, as they do when Helm reads the values files that helmfile writes. */
export function dataToJson(data: DataMap, convert?: IntegerToJson): JsonObject;
export function dataToJson(data: Data, convert?: IntegerToJson): Json;
export function dataToJson(data: Data, convert: IntegerToJson = Number): Json {
  if (typeof data === 'bigint') return convert(data);
  if (data instanceof YamlTimestamp) return data.text;
  if (Array.isArray(data)) return data.map((item) => dataToJson(item, convert));
  return isDataMap(data) ? mapValues(data, (member) => dataToJson(member, convert)) : data;
}

type Plain = null | undefined | boolean | bigint | number | string | Plain[] | { [key: string]: Plain };

/** Whole numbers become integers. */
export function dataFromJson(json: { [key: string]: Plain }): DataMap;
export function dataFromJson(json: Plain): Data;
export function dataFromJson(json: Plain): Data {
  if (typeof json === 'number' && Number.isSafeInteger(json)) return BigInt(json);
  if (typeof json !== 'object' || json === null) return json ?? null;
  return Array.isArray(json) ? json.map((item) => dataFromJson(item)) : mapValues(json, (item) => dataFromJson(item));
}
