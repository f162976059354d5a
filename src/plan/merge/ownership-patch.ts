import {
  getOwn,
  isJsonObject,
  type Json,
  type JsonObject,
  jsonEqual,
  objectAt,
  objectsAt,
  setOwn,
} from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import type { IgnoreRule } from '../../core/model/settings.js';
import { managerOf } from '../../objects/managed-fields.js';

/**
 * The JSON patch that leaves us as the only owner, among Helm and kubectl, of the fields that we apply.
 * Otherwise Helm 4 would meet conflicts, and a field that we drop would stay.
 * kubectl keeps what it alone owns, since that is how a field added by hand is known.
 */
export function soleOwnerPatch(object: KubeObject, ignore: readonly IgnoreRule[]): Json[] {
  const entries = objectsAt(object, 'metadata', 'managedFields');
  const ours = objectAt(
    entries.find((entry) => managerOf(entry).role === 'ours'),
    'fieldsV1',
  );
  if (!ours) return [];
  const operations = entries.map((entry, index): Json[] => {
    const { role, name } = managerOf(entry);
    if (entry.subresource || role === 'ours' || role === 'foreign') return [];
    if (ignore.some(({ manager }) => manager === name)) return [];
    const fields = objectAt(entry, 'fieldsV1') ?? {};
    const rest = role === 'hand' ? without(fields, ours) : undefined;
    if (jsonEqual(rest, fields)) return [];
    const path = `/metadata/managedFields/${index}`;
    const edit = rest ? { op: 'replace', path: `${path}/fieldsV1`, value: rest } : { op: 'remove', path };
    return [{ op: 'test', path, value: entry }, edit];
  });
  // The last entry goes first, so that a removal does not change the indexes of the other entries.
  return operations.reverse().flat();
}

function without(fields: JsonObject, ours: JsonObject): JsonObject | undefined {
  const rest: JsonObject = {};
  for (const [key, below] of Object.entries(fields)) {
    const shared = getOwn(ours, key);
    if (key === '.' || !isJsonObject(below)) continue;
    const left = isJsonObject(shared) ? without(below, shared) : below;
    if (left) setOwn(rest, key, left);
  }
  return Object.keys(rest).length > 0 ? rest : undefined;
}
