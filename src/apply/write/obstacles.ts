import { KeelsonError } from '../../core/errors.js';
import { formatRef, objectKey } from '../../core/model/object.js';
import type { ObjectStep } from '../../plan/types.js';
import type { Written } from '../context.js';
import { type Run, withSequel } from '../context.js';
import { putBack } from './replace.js';

/** Puts back each object that was deleted to make way for one of its kind which then failed. Gives the failure. */
export async function restoreObstacles(run: Run, steps: ObjectStep[], written: Written, thrown: unknown) {
  if (!(thrown instanceof KeelsonError) || run.signal?.aborted) return thrown;
  let failure = thrown;
  for (const step of steps) {
    const { ref, live: old, goesFirst } = step;
    if (!goesFirst || !old) continue;
    const successors = steps.filter((other) => other.ref.kind === ref.kind && other.waitsFor?.includes(objectKey(ref)));
    if (successors.length === 0 || successors.some((successor) => written.has(successor))) continue;
    const isGone = await run.client.get(ref, { metadataOnly: true }).then(
      (live) => !live,
      () => false,
    );
    if (!isGone) continue;
    failure = withSequel(failure, `${formatRef(ref)} had been deleted to make way`);
    failure = await putBack({ old, step, failure }, run.client, { signal: run.signal });
  }
  return failure;
}
