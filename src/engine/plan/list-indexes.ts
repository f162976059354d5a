import { formatPath, type PathStep, stepsOf } from '../../core/data/field-path.js';
import { getOwn, isJsonObject, type Json } from '../../core/data/json.js';
import type { ObjectPlan, Plan } from '../../core/model/plan.js';
import { isVisible, type ObjectChange, writtenObjectOf } from '../../plan/object-change.js';
import { internalsOf, type PreparedPlan } from './prepared-plan.js';

/**
 * The plan with list items named by position, as in `containers[0]` for `containers[name=web]`. Only the positions
 * come from the unmasked objects.
 */
export function withListIndexes(prepared: PreparedPlan): Plan {
  const { stackChanges } = internalsOf(prepared);
  const releases = prepared.plan.releases.map((release, index) => {
    const changes = stackChanges.releases[index]?.changeSet.objectChanges.filter(isVisible) ?? [];
    return { ...release, objects: release.objects.map((object, at) => indexObject(object, changes[at])) };
  });
  return { ...prepared.plan, releases };
}

function indexObject(object: ObjectPlan, source: ObjectChange | undefined): ObjectPlan {
  const changes = object.changes.map((change) => {
    const holder = source && (change.after === undefined ? source.live : writtenObjectOf(source));
    return { ...change, path: formatPath(indexSteps(stepsOf(change.path), holder)) };
  });
  return { ...object, changes };
}

/** An item whose key is masked is not found, and keeps its step. */
function indexSteps([step, ...rest]: PathStep[], value: Json | undefined): PathStep[] {
  if (step === undefined) return [];
  if (typeof step === 'string') return [step, ...indexSteps(rest, memberOf(value, step))];
  const items = Array.isArray(value) ? value : [];
  const index =
    typeof step === 'number'
      ? step
      : items.findIndex((item) => step.keys.every(([name, key]) => String(memberOf(item, name)) === String(key)));
  return [index < 0 ? step : index, ...indexSteps(rest, items[index])];
}

function memberOf(value: Json | undefined, key: string): Json | undefined {
  return isJsonObject(value) ? getOwn(value, key) : undefined;
}
