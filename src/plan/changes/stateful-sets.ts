import { isKind } from '../../objects/kinds.js';
import type { PlanContext } from '../context/context.js';
import type { ObjectChange } from '../types.js';
import { planStuckPods } from './stuck-pods.js';
import { planTemplatePvcs } from './template-pvcs.js';

/**
 * Adds the steps for what StatefulSets have made and would leave as it is. Claims grow before their StatefulSet is
 * replaced, so that a run that is cut in between still finds the change. Pods go last, once their template is in place.
 */
export async function withPvcsAndPods(
  objectChanges: readonly ObjectChange[],
  context: PlanContext,
): Promise<ObjectChange[]> {
  const sets = objectChanges.filter(({ ref, desired }) => desired && isKind(ref, 'StatefulSet'));
  const [pvcs, pods] = await Promise.all([
    Promise.all(sets.map((set) => planTemplatePvcs(set, context))),
    Promise.all(sets.map((set) => planStuckPods(set, context))),
  ]);
  return [...objectChanges.flatMap((change) => [...(pvcs[sets.indexOf(change)] ?? []), change]), ...pods.flat()];
}
