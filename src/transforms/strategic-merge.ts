import { stringifyExactJson } from '../core/data/exact-json.js';
import { formatPath } from '../core/data/field-path.js';
import { cloneJson, getOwn, isJsonObject, type Json, type JsonObject, setOwn } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import type { KubeObject } from '../core/model/object.js';
import { toKubeObject } from '../core/model/plain-data.js';
import { mergeKeysOf } from './merge-keys.js';

interface Place {
  apiVersion: string;
  /** The kind, then the map keys that lead here. */
  path: string[];
}

/**
 * A copy of an object with a strategic merge patch applied as kustomize applies it, or `null` if the patch deletes it.
 * The patch's own apiVersion, kind, name and namespace only say what it is for, and change nothing.
 */
export function applyStrategicMerge(object: KubeObject, patch: JsonObject): KubeObject | null {
  const { apiVersion, kind } = object;
  const merged = mergeMap(cloneJson(object), cloneJson(patch), { apiVersion, path: [kind] });
  if (merged === undefined) return null;
  const { name, namespace } = object.metadata;
  const metadata = { ...(isJsonObject(merged.metadata) && merged.metadata), name, namespace };
  return toKubeObject({ ...merged, apiVersion, kind, metadata }, 'the patched object');
}

function mergeValue(base: Json | undefined, patch: Json, place: Place): Json | undefined {
  if (patch === null) return undefined;
  if (base !== undefined && base !== null && shapeOf(base) !== shapeOf(patch)) {
    throw badPatch(place, `is ${shapeOf(base)} in the object and ${shapeOf(patch)} in the patch`, 'correct the patch');
  }
  if (Array.isArray(patch)) return mergeList(Array.isArray(base) ? base : [], patch, place);
  return isJsonObject(patch) ? mergeMap(isJsonObject(base) ? base : {}, patch, place) : patch;
}

function shapeOf(value: Json): string {
  if (Array.isArray(value)) return 'a list';
  return isJsonObject(value) ? 'a map' : 'a single value';
}

function mergeMap(base: JsonObject, patch: JsonObject, place: Place): JsonObject | undefined {
  const directive = directiveOf(patch, place);
  if (directive === 'delete') return undefined;
  const result = directive === 'replace' ? {} : base;
  for (const [key, value] of Object.entries(patch)) {
    if (key === '$patch' || value === undefined) continue;
    if (/^\$(retainKeys$|setElementOrder\/|deleteFromPrimitiveList\/)/.test(key)) {
      throw badPatch(place, `has ${key}, which only kubectl supports`, 'use $patch: delete or $patch: replace');
    }
    const merged = mergeValue(getOwn(result, key), value, { ...place, path: [...place.path, key] });
    if (merged === undefined) delete result[key];
    else setOwn(result, key, merged);
  }
  return result;
}

function mergeList(base: Json[], patch: Json[], place: Place): Json[] | undefined {
  const marker = patch.filter(isJsonObject).find((item) => Object.keys(item).join() === '$patch');
  const directive = marker && directiveOf(marker, place);
  if (directive === 'delete') return undefined;
  const items = patch.filter((item) => item !== marker);
  const keys = mergeKeysOf(place.apiVersion, place.path);
  if (keys === undefined || directive === 'replace') return items;
  return keys.length === 0 ? [...new Set([...items, ...base])] : mergeItems(base, items, keys, place);
}

function mergeItems(base: Json[], patch: Json[], keys: string[], place: Place): Json[] {
  const [mainKey = ''] = keys;
  const identityOf = (item: JsonObject) =>
    stringifyExactJson(keys.map((key) => item[key] ?? (key === 'protocol' ? 'TCP' : null)));
  const existing = new Map(base.filter(isJsonObject).map((item) => [identityOf(item), item]));
  const patched = new Map<string, JsonObject | undefined>();
  for (const item of patch) {
    if (!isJsonObject(item) || item[mainKey] === undefined) {
      throw badPatch(place, `has an item with no ${mainKey}`, `items of this list are matched by ${mainKey}; add it`);
    }
    const identity = identityOf(item);
    patched.set(identity, mergeMap(patched.get(identity) ?? existing.get(identity) ?? {}, item, place));
  }

  // kustomize moves the items that the patch names to the front. If any item sets a second key, such as `protocol`,
  // only new items go to the front.
  const usesSecondKey = [...base, ...patch].some(
    (item) => isJsonObject(item) && keys.slice(1).some((key) => key in item),
  );
  const first = [...patched].flatMap(([identity, item]): Json[] =>
    item === undefined || (usesSecondKey && existing.has(identity)) ? [] : [item],
  );
  const rest = base.flatMap((item): Json[] => {
    if (!isJsonObject(item) || !patched.has(identityOf(item))) return [item];
    const merged = patched.get(identityOf(item));
    return usesSecondKey && merged ? [merged] : [];
  });
  return [...first, ...rest];
}

function directiveOf({ $patch: directive }: JsonObject, place: Place): 'delete' | 'replace' | 'merge' | undefined {
  if (directive === undefined || directive === 'delete' || directive === 'replace' || directive === 'merge')
    return directive;
  throw badPatch(place, `has $patch: ${stringifyExactJson(directive)}`, 'use delete, replace or merge');
}

function badPatch({ path }: Place, complaint: string, hint: string): KeelsonError {
  return new KeelsonError('transform-failed', `${formatPath(path.slice(1)) || 'the patch'} ${complaint}`, { hint });
}
