import type { Json } from '../../core/data/json.js';
import { ownersOf } from '../../objects/managed-fields.js';
import { changesBetween } from '../merge/changes.js';
import { mergeObject } from '../merge/merge.js';
import type { ObjectChange } from '../object-change.js';
import { isPredicted, isWrite } from '../object-change.js';

/**
 * What a step finds in its object that a reviewer relies on: the values it overwrites, and those added by hand.
 * It asks no server, so it is the same whatever rights the plan was made with. Controllers' own fields are not in it.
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
