import { isKind } from '../../objects/kinds.js';
import type { Scene } from '../context/context.js';
import type { ObjectStep } from '../types.js';
import { planStuckPods } from './stuck-pods.js';
import { planTemplateClaims } from './template-pvcs.js';

/**
 * Adds the steps for what StatefulSets have made and would leave as it is. Claims grow before their StatefulSet is
 * replaced, so that a run that is cut in between still finds the change. Pods go last, once their template is in place.
 */
export async function withClaimsAndPods(steps: readonly ObjectStep[], scene: Scene): Promise<ObjectStep[]> {
  const sets = steps.filter(({ ref, desired }) => desired && isKind(ref, 'StatefulSet'));
  const [claims, pods] = await Promise.all([
    Promise.all(sets.map((set) => planTemplateClaims(set, scene))),
    Promise.all(sets.map((set) => planStuckPods(set, scene))),
  ]);
  return [...steps.flatMap((step) => [...(claims[sets.indexOf(step)] ?? []), step]), ...pods.flat()];
}
