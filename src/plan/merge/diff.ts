// Compares two versions of an object, field by field. `changes.ts` adds why each field differs.

import { formatPath } from '../../core/data/field-path.js';
import { getOwn, isJsonObject, type Json, type JsonObject, jsonEqual } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import { contentOf } from '../../objects/content.js';
import { isBuiltIn } from '../../objects/kinds.js';
import { type Item, type ItemKeys, itemsOf, keysByName, keysFromOwners, usualKeys } from '../../objects/list-items.js';
import { isAtomic, ownersOf } from '../../objects/managed-fields.js';
import { isStringMap } from '../../objects/server-defaults.js';
import { type FieldCursor, itemCursors, keyCursors } from './field-cursor.js';

/** A field that differs. A side is missing where that version lacks the field. */
export interface Difference {
  path: string;
  before?: Json;
  after?: Json;
  /** The same as `path`, but it also tells apart the items of a list that repeat a key. */
  steps: DiffStep[];
}

/** The key of a map, or a list item with the id that `itemsOf` gives it for these keys. */
export type DiffStep = string | { keys: ItemKeys | undefined; id: string; item: Item };

interface Position {
  cursor: FieldCursor;
  steps: DiffStep[];
  builtIn: boolean;
}

/**
 * The fields in which two versions of an object differ, without the metadata that only the server and tools write.
 * It needs no cluster. If `before` has `managedFields`, they say by which keys the items of a list are matched.
 */
export function diffObjects(before: KubeObject, after: KubeObject, { withStatus = false } = {}): Difference[] {
  const shown = (object: KubeObject) => ({ ...contentOf(object), status: withStatus ? object.status : undefined });
  const cursor = { path: [], owners: ownersOf(before), previous: [], pathRules: [] };
  return diffValues(shown(before), shown(after), { cursor, steps: [], builtIn: isBuiltIn(after) });
}

function diffValues(before: Json | undefined, after: Json | undefined, at: Position): Difference[] {
  if (jsonEqual(before, after)) return [];
  if (isJsonObject(before) && isJsonObject(after)) return diffMaps(before, after, at);
  // The first label of an object is shown as one added label, and not as a new map of labels.
  const name = at.cursor.path.at(-1);
  const absent = isStringMap(name) || name === 'metadata' ? {} : [];
  const [old, now] = [before === undefined ? absent : before, after === undefined ? absent : after];
  const parts = isJsonObject(old) && isJsonObject(now) ? diffMaps(old, now, at) : diffLists(old, now, at);
  if (parts.length > 0) return parts;
  const sides = { ...(before !== undefined && { before }), ...(after !== undefined && { after }) };
  return [{ path: formatPath(at.cursor.path), ...sides, steps: at.steps }];
}

function diffMaps(before: JsonObject, after: JsonObject, { cursor, steps, builtIn }: Position): Difference[] {
  const cursorOf = keyCursors(cursor);
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].sort().flatMap((key) => {
    // The server copies `serviceAccountName` into this old alias, so the same change would be shown twice.
    if (key === 'serviceAccount' && builtIn && after.containers) return [];
    const [old, now] = [getOwn(before, key), getOwn(after, key)];
    return old === now ? [] : diffValues(old, now, { cursor: cursorOf(key), steps: [...steps, key], builtIn });
  });
}

/** Returns nothing where the lists are best shown whole: their items are scalars, cannot be matched, or are reordered. */
function diffLists(before: Json, after: Json, at: Position): Difference[] {
  if (!Array.isArray(before) || !Array.isArray(after) || ![...before, ...after].every(isJsonObject)) return [];
  const keys = matchingKeys(before, after, at);
  if (!keys && before.length !== after.length) return [];
  const [old, now] = [itemsOf(before, keys), itemsOf(after, keys)];
  const common = (items: Map<string, Item>, other: Map<string, Item>) =>
    [...items.keys()].filter((id) => other.has(id));
  if (!jsonEqual(common(old, now), common(now, old))) return [];

  const cursorOf = itemCursors(at.cursor, keys);
  return [...new Map([...old, ...now])].flatMap(([id, item]) => {
    const below = { ...at, cursor: cursorOf(id, item), steps: [...at.steps, { keys, id, item }] };
    return diffValues(old.get(id)?.value, now.get(id)?.value, below);
  });
}

function matchingKeys(before: Json[], after: Json[], { cursor, builtIn }: Position): ItemKeys | undefined {
  const usual = builtIn && !isAtomic(cursor.owners) ? usualKeys(cursor.path.at(-1), [...before, ...after]) : undefined;
  return keysFromOwners(cursor.owners) ?? usual ?? keysByName(before, after);
}
