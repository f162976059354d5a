// An object with a finalizer stays until its controller removes that. So the controller, and all that it uses, must be
// deleted later than the object.
import { hasCode, KeelsonError } from '../../core/errors.js';
import type { KubeObject } from '../../core/model/object.js';
import { finalizersOf } from '../../objects/finalizers.js';
import { isCrd, isKind } from '../../objects/kinds.js';
import { isDeletedFirst } from '../../plan/changes/removals.js';
import type { ObjectChange } from '../../plan/object-change.js';
import { isDelete, isVisible } from '../../plan/object-change.js';
import type { ReleaseApplyContext } from '../context.js';
import { waitUntilGone } from '../wait/wait.js';

/** The finalizers of the control plane, whose controllers no release can remove. */
const BUILT_IN_FINALIZER = /^(batch\.|networking\.|resource\.)?(kubernetes|k8s)\.io\//;

/** Whether the change deletes an object that stays until a controller has acted. */
export function awaitsController(change: ObjectChange): boolean {
  if (!isDelete(change) || !change.live) return false;
  // The instances of a CRD are deleted with it, and they may have finalizers.
  return isCrd(change.live) ? change.dataLoss !== undefined : isHeldByController(change.live);
}

/** Whether the object has a finalizer that a controller outside the control plane must remove. */
export function isHeldByController(live: KubeObject): boolean {
  // These wait for what is in them or uses them, so they cannot be deleted first.
  if (isCrd(live) || isKind(live, 'PersistentVolumeClaim', 'PersistentVolume', 'Namespace')) return false;
  return finalizersOf(live).some((name) => !BUILT_IN_FINALIZER.test(name));
}

/** Waits until controllers have removed their finalizers from what these changes deleted. */
export function waitUntilFinalized(
  context: ReleaseApplyContext,
  objectChanges: readonly ObjectChange[],
): Promise<void> {
  return waitForControllers(
    context,
    objectChanges.filter(awaitsController).flatMap(({ live }) => live ?? []),
  );
}

export async function waitForControllers(context: ReleaseApplyContext, deleted: KubeObject[]): Promise<void> {
  try {
    await waitUntilGone(context, deleted);
  } catch (error) {
    if (!hasCode(error, 'wait-timeout')) throw error;
    throw new KeelsonError(error.code, error.message, {
      hint: 'check its controller, or allow more time with --timeout; if the controller is gone for good, remove the finalizer and run the command again',
      cause: error,
    });
  }
}

/**
 * Splits off the final deletes that must wait until the objects with finalizers are gone. All objects with finalizers
 * are deleted before the wait, since one may be held until another is gone.
 */
export function splitAtFinalized(objectChanges: ObjectChange[]): { first: ObjectChange[]; later: ObjectChange[] } {
  const lastWrite = objectChanges.findLastIndex((change) => isVisible(change) && !isDelete(change));
  const deletes = objectChanges.slice(lastWrite + 1).filter(isDelete);
  if (!deletes.some(awaitsController)) return { first: objectChanges, later: [] };
  const later = new Set<ObjectChange>(
    deletes.filter((change) => !awaitsController(change) && !isDeletedFirst(change.ref)),
  );
  return { first: objectChanges.filter((change) => !later.has(change)), later: [...later] };
}
