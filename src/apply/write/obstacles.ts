import { KeelsonError } from '../../core/errors.js';
import { formatRef } from '../../core/model/object.js';
import type { ObjectChange } from '../../plan/object-change.js';
import { awaitsDeleteOf, goesFirst } from '../../plan/object-change.js';
import type { Written } from '../context.js';
import { type ReleaseApplyContext, withFollowUp } from '../context.js';
import { isKnownToBeGone, putBack } from './replace.js';

/**
 * If an object was deleted early for a new one of its kind, and the new one failed, puts the old one back. Gives the
 * failure to report.
 */
export async function restoreObstacles(
  context: ReleaseApplyContext,
  objectChanges: ObjectChange[],
  written: Written,
  thrown: unknown,
) {
  if (!(thrown instanceof KeelsonError) || context.signal?.aborted) return thrown;
  let failure = thrown;
  for (const change of objectChanges.filter(goesFirst)) {
    const { ref, live: old } = change;
    if (!old) continue;
    const successors = objectChanges.filter((other) => other.ref.kind === ref.kind && awaitsDeleteOf(other, change));
    if (successors.length === 0 || successors.some((successor) => written.has(successor))) continue;
    if (!(await isKnownToBeGone(ref, context.client))) continue;
    failure = withFollowUp(failure, `${formatRef(ref)} had been deleted to make way`);
    failure = await putBack({ old, change, failure }, context.client, { signal: context.signal });
  }
  return failure;
}
