import { getAt } from '../core/data/json.js';
import type { KubeObject } from '../core/model/object.js';

/** The garbage collector's finalizers, which delay a deletion only until it has deleted or orphaned the dependents. */
const COLLECTOR_FINALIZERS = new Set<unknown>(['orphan', 'foregroundDeletion']);

/** The finalizers by which a controller has asked to act before the object is deleted. */
export function finalizersOf(object: KubeObject): string[] {
  const all = [getAt(object, 'metadata', 'finalizers') ?? []].flat();
  return all.filter((name) => !COLLECTOR_FINALIZERS.has(name)).map(String);
}
