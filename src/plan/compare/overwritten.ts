import type { Json } from '../../core/data/json.js';
import { ownersOf } from '../../objects/managed-fields.js';
import { changesBetween } from '../merge/diff.js';
import { mergeObject } from '../merge/merge.js';
import type { ObjectChange } from '../types.js';

/**
 * What a step finds in its object that a reviewer relies on: the values it overwrites, and those added by hand.
 * It asks no server, so it is the same whatever rights the plan was made with. Controllers' own fields are not in it.
 */
export function overwrittenBy({ action, live, desired, rules, write }: ObjectChange): Json[] {
  if (!live || action === 'create' || (action === 'none' && !write)) return [];
  if (!desired || !rules) {
    const editors = ownersOf(live).filter(({ manager }) => manager.role === 'hand');
    return editors.map(({ manager, fields }) => [manager.name, manager.time ?? null, fields]);
  }
  const { merged, keptDrift } = mergeObject(live, desired, rules);
  const changes = changesBetween({ live, predicted: merged, desired }, rules, { isLocal: true });
  return changes.length === 0 ? [] : [...changes, ...keptDrift].map(({ path, before = null }) => [path, before]);
}
