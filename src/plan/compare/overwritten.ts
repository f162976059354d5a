import type { Json } from '../../core/data/json.js';
import { ownersOf } from '../../objects/managed-fields.js';
import { changesBetween } from '../merge/changes.js';
import { mergeObject } from '../merge/merge.js';
import type { ObjectChange } from '../object-change.js';
import { isPredicted, isWrite } from '../object-change.js';

/**
 * What a reviewer relies on in the live object: the values that the change overwrites, and those that were added by
 * hand. The fields of controllers are left out. It sends no request, so the result does not depend on the user's
 * rights.
 */
export function overwrittenBy(change: ObjectChange): Json[] {
  const { live } = change;
  if (!live || change.action === 'create') return [];
  if (change.action === 'delete' || change.action === 'grow-pvc') {
    const editors = ownersOf(live).filter(({ manager }) => manager.role === 'hand');
    return editors.map(({ manager, fields }) => [manager.name, manager.time ?? null, fields]);
  }
  if (!isPredicted(change) || (!isWrite(change) && !change.write)) return [];
  const { desired, rules } = change;
  const { merged, keptDrift } = mergeObject(live, desired, rules);
  const changes = changesBetween({ live, predicted: merged, desired }, rules, { isLocal: true });
  return changes.length === 0 ? [] : [...changes, ...keptDrift].map(({ path, before = null }) => [path, before]);
}
