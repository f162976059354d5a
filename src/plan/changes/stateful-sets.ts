import { isKind } from '../../objects/kinds.js';
import type { PlanContext } from '../context/context.js';
import type { ObjectChange, PredictedChange } from '../object-change.js';
import { isPredicted } from '../object-change.js';
import { planStuckPods } from './stuck-pods.js';
import { planTemplatePvcs } from './template-pvcs.js';

/**
 * Adds the changes for the PVCs and pods that StatefulSets have made and would not update. PVCs grow before their
 * StatefulSet is replaced, so that the next run still finds the change if this one is interrupted in between. Pods are
 * deleted last, when their new template is in place.
 */
export async function withPvcsAndPods(
  objectChanges: readonly ObjectChange[],
  context: PlanContext,
): Promise<ObjectChange[]> {
  const isSet = (change: ObjectChange): change is PredictedChange =>
    isPredicted(change) && isKind(change.ref, 'StatefulSet');
  const [withPvcs, pods] = await Promise.all([
    Promise.all(
      objectChanges.map(async (change) =>
        isSet(change) ? [...(await planTemplatePvcs(change, context)), change] : [change],
      ),
    ),
    Promise.all(objectChanges.filter(isSet).map((set) => planStuckPods(set, context))),
  ]);
  return [...withPvcs.flat(), ...pods.flat()];
}
