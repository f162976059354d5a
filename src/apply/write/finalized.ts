// An object with a finalizer goes only when its controller lets it, so that controller and all it uses must outlive it.
import { hasCode, KeelsonError } from '../../core/errors.js';
import { finalizersOf } from '../../objects/finalizers.js';
import { isCrd, isKind } from '../../objects/kinds.js';
import { isDeletedFirst } from '../../plan/changes/removals.js';
import type { ObjectChange } from '../../plan/types.js';
import type { ReleaseApplyContext } from '../context.js';
import { waitUntilGone } from '../wait/wait.js';

/** Those of the control plane, which no release takes away. */
const BUILT_IN_FINALIZER = /^(batch\.|networking\.|resource\.)?(kubernetes|k8s)\.io\//;

/** Whether the step deletes something that stays until a controller has acted. */
export function awaitsController({ action, live, dataLoss }: ObjectChange): boolean {
  // These wait for the pods that use them, and so cannot go before those.
  if (action !== 'delete' || !live || isKind(live, 'PersistentVolumeClaim', 'PersistentVolume', 'Namespace'))
    return false;
  // A CRD takes its instances along, and they may have finalizers.
  if (isCrd(live)) return dataLoss !== undefined;
  return finalizersOf(live).some((name) => !BUILT_IN_FINALIZER.test(name));
}

/** Waits until the controllers have let go of what these steps deleted. */
export async function waitUntilFinalized(
  context: ReleaseApplyContext,
  objectChanges: readonly ObjectChange[],
): Promise<void> {
  try {
    await waitUntilGone(
      context,
      objectChanges.filter(awaitsController).flatMap(({ live }) => live ?? []),
    );
  } catch (error) {
    if (!hasCode(error, 'wait-timeout')) throw error;
    throw new KeelsonError(error.code, error.message, {
      hint: 'check its controller, or allow more time with --timeout; if the controller is gone for good, remove the finalizer and run the command again',
      cause: error,
    });
  }
}

/**
 * Splits off the closing deletes that must wait until the objects with finalizers are gone. Those objects are all
 * deleted before the wait, since one may be held until another has gone.
 */
export function splitAtFinalized(objectChanges: ObjectChange[]): { first: ObjectChange[]; later: ObjectChange[] } {
  const lastWrite = objectChanges.findLastIndex(({ action }) => action !== 'delete' && action !== 'none');
  const deletes = objectChanges.slice(lastWrite + 1).filter(({ action }) => action === 'delete');
  if (!deletes.some(awaitsController)) return { first: objectChanges, later: [] };
  const later = new Set(deletes.filter((change) => !awaitsController(change) && !isDeletedFirst(change.ref)));
  return { first: objectChanges.filter((change) => !later.has(change)), later: [...later] };
}
