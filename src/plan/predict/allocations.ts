import { formatPath, type PathStep } from '../../core/data/field-path.js';
import { cloneJson, getAt, type Json, objectsAt } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import type { FieldChange } from '../../core/model/plan.js';
import { isKind } from '../../objects/kinds.js';
import { stepOf } from '../../objects/list-items.js';
import { removeAt, valueAt } from '../../objects/paths.js';
import { causeOfSideEffects } from '../merge/changes.js';

const ALLOCATED = ['clusterIP', 'clusterIPs', 'healthCheckNodePort'];

/**
 * A dry run invents the addresses and ports that a real write would allocate. This gives the prediction without them,
 * and their paths.
 */
export function withoutAllocations(predicted: KubeObject, desired: KubeObject, live?: KubeObject) {
  if (!isKind(predicted, 'Service')) return { predicted, unknown: [] };
  const ports = objectsAt(predicted, 'spec', 'ports').map((value, index): PathStep[] => {
    return ['spec', 'ports', stepOf({ value, index, key: '' }, ['port', 'protocol']), 'nodePort'];
  });
  const paths = [...ALLOCATED.map((key) => ['spec', key]), ...ports];
  const known = new Set([desired, live].flatMap(allocationsOf));
  const unknown = paths.filter((path) => [valueAt(predicted, path) ?? []].flat().some((value) => !known.has(value)));
  const copy = cloneJson(predicted);
  for (const path of unknown) removeAt(copy, path);
  return { predicted: copy, unknown: unknown.map(formatPath) };
}

function allocationsOf(service: KubeObject | undefined): (Json | undefined)[] {
  return [
    ...ALLOCATED.flatMap((key) => getAt(service, 'spec', key)),
    ...objectsAt(service, 'spec', 'ports').map(({ nodePort }) => nodePort),
  ];
}

/** Marks, or adds, the changes whose outcome is known only after apply. */
export function withUnknowns(changes: FieldChange[], unknown: readonly string[]): FieldChange[] {
  const cause = causeOfSideEffects(changes);
  const added = unknown.filter((path) => !changes.some((change) => change.path === path));
  return [...changes, ...added.map((path): FieldChange => ({ path, cause }))].map((change) =>
    unknown.includes(change.path) ? { ...change, unknown: true } : change,
  );
}
