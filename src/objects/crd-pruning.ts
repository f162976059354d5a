// The server silently removes from a custom resource each field that the schema of its CRD does not have.
import type { PathStep } from '../core/data/field-path.js';
import { isJsonObject, type Json, type JsonObject, jsonEqual, objectAt } from '../core/data/json.js';
import type { KubeObject } from '../core/model/object.js';
import { isResourceField, schemaOfItems, schemaOfMember, takesAnyKey } from './crd-schema.js';

const PRESERVES = 'x-kubernetes-preserve-unknown-fields';
const EMBEDDED = 'x-kubernetes-embedded-resource';

/** The fields that a custom resource loses under this schema. The status is left out: its controller writes it again. */
export function prunedFields({ status: _status, ...content }: KubeObject, schema: JsonObject): PathStep[][] {
  return prunedIn(content, { ...schema, [EMBEDDED]: true }, []);
}

/** The server does not look at the schema's type here, so a map that should be a string loses all its keys. */
function prunedIn(value: Json | undefined, schema: JsonObject, path: PathStep[]): PathStep[][] {
  if (Array.isArray(value))
    return value.flatMap((item, index) => prunedIn(item, itemsSchema(schema), [...path, index]));
  if (!isJsonObject(value)) return [];
  return Object.entries(value).flatMap(([key, member]) => {
    if (member === undefined || isResourceField(schema, key)) return [];
    const below = schemaOfMember(schema, key);
    return below ? prunedIn(member, below, [...path, key]) : [[...path, key]];
  });
}

/** A list that preserves unknown fields also preserves those of its items. */
function itemsSchema(schema: JsonObject): JsonObject {
  const items = schemaOfItems(schema) ?? {};
  return schema[PRESERVES] === true ? { ...items, [PRESERVES]: true } : items;
}

/** Whether the new schema may prune something that the old one kept. If not, no instance needs to be read. */
export function mayPruneMore(old: JsonObject, next: JsonObject): boolean {
  if (jsonEqual(old, next)) return false;
  if (takesAnyKey(old) && !takesAnyKey(next)) return true;
  if (old[EMBEDDED] === true && next[EMBEDDED] !== true) return true;
  const named = [old, next].flatMap((schema) => Object.keys(objectAt(schema, 'properties') ?? {}));
  // The empty key stands for all keys that neither schema names.
  const prunesMember = [...new Set([...named, ''])].some((key) => {
    const [was, is] = [schemaOfMember(old, key), schemaOfMember(next, key)];
    return was !== undefined && (is === undefined || mayPruneMore(was, is));
  });
  return prunesMember || (schemaOfItems(old) !== undefined && mayPruneMore(itemsSchema(old), itemsSchema(next)));
}
