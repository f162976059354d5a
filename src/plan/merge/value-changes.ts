import { formatPath } from '../../core/data/field-path.js';
import { getAt, isJsonObject, type Json, jsonEqual } from '../../core/data/json.js';
import type { ValueChange } from '../../core/model/plan.js';

/** How two sets of values differ, key by key. A list is compared whole, since a later values file replaces it whole. */
export function valueChanges(before: Json | undefined, after: Json | undefined, path: string[] = []): ValueChange[] {
  if (jsonEqual(before, after)) return [];
  const sides = [before, after].filter((side) => side !== undefined);
  const keys = sides.every(isJsonObject) ? [...new Set(sides.flatMap((side) => Object.keys(side)))].sort() : [];
  if (keys.length > 0)
    return keys.flatMap((key) => valueChanges(getAt(before, key), getAt(after, key), [...path, key]));
  return [{ path: formatPath(path), ...(before !== undefined && { before }), ...(after !== undefined && { after }) }];
}
