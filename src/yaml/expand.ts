import { setOwn } from '../core/data/json.js';
import { MAX_ALIAS_CHARACTERS, MAX_ALIAS_VALUES, MAX_YAML_DEPTH } from './limits.js';
import { TOO_DEEP, TOO_MANY_ALIASES, type YamlSource, yamlError } from './syntax-error.js';

/** Stands for the merge key, `<<`. */
export const MERGE = Symbol('merge');

/**
 * Maps each placeholder key to the real key. Placeholders keep a map's entries in the order in which they were written.
 */
export type Placeholders = Map<string, string | typeof MERGE>;

export function isPlainMap(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/**
 * Gives each alias its own copy, so that editing one place never edits another. It also applies `<<` merges as go-yaml
 * 2 does: a merge overwrites the keys that are written before it.
 */
export function expandAliases(
  documents: unknown[],
  { placeholders, textLength, source }: { placeholders: Placeholders; textLength: number; source: YamlSource },
): unknown[] {
  // A text without aliases has no more values or characters than its length, so only aliases can reach these limits.
  let values = MAX_ALIAS_VALUES + textLength;
  let characters = MAX_ALIAS_CHARACTERS + textLength;

  function copy(value: unknown, depth: number): unknown {
    if (typeof value === 'string') characters -= value.length;
    if (--values < 0 || characters < 0) throw yamlError(TOO_MANY_ALIASES, source);
    if (depth > MAX_YAML_DEPTH) throw yamlError(TOO_DEEP, source);
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
    if (!isPlainMap(value)) return value;
    const map: Record<string, unknown> = {};
    for (const written of Object.keys(value)) {
      const key = placeholders.get(written) ?? written;
      const member = copy(value[written], depth + 1);
      if (key === MERGE) merge(map, member);
      else {
        characters -= key.length;
        setOwn(map, key, member);
      }
    }
    return map;
  }

  function merge(map: Record<string, unknown>, merged: unknown): void {
    for (const other of Array.isArray(merged) ? merged.toReversed() : [merged]) {
      if (!isPlainMap(other)) {
        throw yamlError({ cause: '<< takes a map or a list of maps', hint: 'point it at the anchor of a map' }, source);
      }
      for (const key of Object.keys(other)) setOwn(map, key, other[key]);
    }
  }

  return documents.map((document) => copy(document, 0));
}
