import { jsonInteger } from '../core/data/exact-json.js';
import type { Json, JsonObject } from '../core/data/json.js';
import type { ReadOptions } from './read-options.js';
import { readDocuments } from './reader.js';
import type { Scalar } from './scalar.js';
import type { YamlSource } from './syntax-error.js';
import { YamlTimestamp } from './timestamp.js';

/** Maps and lists whose leaves are strings, nulls (where nothing is written) and `Leaf`s. */
export type YamlTree<Leaf> = Leaf | string | null | YamlTree<Leaf>[] | { [key: string]: YamlTree<Leaf> };

export type Dialect = 'helm' | 'helmfile';

function toJsonScalar(value: Exclude<Scalar, string | YamlTimestamp>): Json | undefined {
  if (typeof value === 'bigint') return jsonInteger(value);
  return typeof value === 'number' && !Number.isFinite(value) ? undefined : value;
}

/** Helm keeps the integers of a manifest, but reads those of values as floats. */
const manifestScalar: ReadOptions['convert'] = (value, text) =>
  value instanceof YamlTimestamp ? text : toJsonScalar(value);

export const DIALECTS: Record<Dialect, Pick<ReadOptions, 'version' | 'convert'>> = {
  helm: {
    version: 2,
    convert: (value, text) => (typeof value === 'bigint' ? Number(value) : manifestScalar(value, text)),
  },
  helmfile: { version: 3, convert: (value) => (value instanceof YamlTimestamp ? value.text : toJsonScalar(value)) },
};

/** The first document as Helm reads it, or null if there is none. As in Helm, what follows it is not looked at. */
export function parseYaml(text: string, source: YamlSource = {}): Json {
  return (readDocuments(text, { ...source, ...DIALECTS.helm, firstOnly: true })[0] ?? null) as Json;
}

/**
 * The first document of a text that is too large to keep whole. `shrink` sees each map as soon as it is read, and may
 * give a smaller one to keep. A repeated key is an error.
 */
export function parseLargeYaml(text: string, shrink: (map: JsonObject) => JsonObject | undefined): Json {
  // Version 3 merges `<<` while it reads, so `shrink` sees the merged keys.
  const options = { version: 3, convert: DIALECTS.helm.convert, firstOnly: true, shrink } as const;
  return (readDocuments(text, options)[0] ?? null) as Json;
}

/** Every document as Helm reads it. An empty one is null. */
export function parseYamlDocuments(text: string, source: YamlSource = {}): Json[] {
  return readDocuments(text, { ...source, ...DIALECTS.helm }) as Json[];
}

/** As `parseYamlDocuments`, with all 64 bits of each integer. */
export function parseManifestDocuments(text: string, source: YamlSource = {}): Json[] {
  return readDocuments(text, { ...source, version: 2, convert: manifestScalar }) as Json[];
}

/** As `parseYamlDocuments`, but each number is a string that holds its text as it is written. */
export function parseWithNumbersAsText(text: string): Json[] {
  const convert: ReadOptions['convert'] = (value, written) =>
    typeof value === 'number' || typeof value === 'bigint' ? written : manifestScalar(value, written);
  return readDocuments(text, { version: 2, convert }) as Json[];
}

/** Every document as helmfile reads it: `yes` is a string, a date becomes RFC 3339, and a repeated key is an error. */
export function parseHelmfileYaml(text: string, source: YamlSource = {}): Json[] {
  return readDocuments(text, { ...source, ...DIALECTS.helmfile }) as Json[];
}

/**
 * As `parseHelmfileYaml`, for callers that must distinguish `1` from `1.0`, or that need `1.10` as it was typed. `leaf`
 * converts each scalar that is not a string. It must not return a plain object, a list or `undefined`.
 */
export function parseHelmfileTree<Leaf>(
  text: string,
  leaf: (value: Exclude<Scalar, string>, text: string) => Leaf,
  source: YamlSource = {},
): YamlTree<Leaf>[] {
  return readDocuments(text, { ...source, version: 3, convert: leaf }) as YamlTree<Leaf>[];
}
