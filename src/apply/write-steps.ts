import { KeelsonError } from '../core/errors.js';
import { type KubeObject, objectKey } from '../core/object.js';
import type { Problem } from '../core/problem.js';
import { splitIntoTiers } from '../plan/tiers.js';
import type { ObjectStep } from '../plan/work.js';
import { splitAtFinalized, waitUntilFinalized } from './finalized.js';
import type { Run } from './run.js';
import { waitUntilServed } from './wait/definitions.js';
import { writeObject } from './write-object.js';

const MAX_FAILURES_SHOWN = 10;

/** The objects as they were after their steps. */
export type Written = Map<ObjectStep, KubeObject>;

/**
 * Writes steps tier by tier, noting each result in `written`, also where a later one fails. A tier is always seen to
 * its end, so that no write is still under way when the failure is recorded.
 */
export async function writeSteps(run: Run, steps: ObjectStep[], written: Written = new Map()): Promise<void> {
  const { first, later } = splitAtFinalized(steps);
  await writeFreeingClaims(run, first, written);
  if (later.length === 0) return;
  await waitUntilFinalized(run, first);
  await writeTiers(run, later, written);
}

async function writeFreeingClaims(run: Run, steps: ObjectStep[], written: Written): Promise<void> {
  const at = steps.findIndex(({ action, frees }) => action === 'replace' && frees);
  const owner = steps[at];
  if (!owner) return writeTiers(run, steps, written);
  // A workload that is replaced along with its claim is gone while the claim is replaced.
  const claims = new Set(steps.flatMap(({ frees = [] }) => frees.map(objectKey)));
  const end =
    Math.max(
      at,
      steps.findLastIndex(({ ref }) => claims.has(objectKey(ref))),
    ) + 1;
  await writeTiers(run, steps.slice(0, at), written);
  await writeTiers(run, [owner], written, () => writeFreeingClaims(run, steps.slice(at + 1, end), written));
  await writeTiers(run, steps.slice(end), written);
}

async function writeTiers(run: Run, steps: ObjectStep[], written: Written, meanwhile?: () => Promise<void>) {
  const onWarning = (problem: Problem) => run.emit({ type: 'problem', problem });
  const options = { signal: run.signal, timeout: run.timeout, meanwhile, onWarning };
  for (const tier of splitIntoTiers(steps)) {
    run.signal?.throwIfAborted();
    const outcomes = await Promise.allSettled(
      tier.map(async (step) => {
        const object = await writeObject(step, run.client, options);
        if (object) written.set(step, object);
        if (step.action !== 'none') run.emit({ type: 'object-written', object: step.ref, action: step.action });
        return object;
      }),
    );
    const errors = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []));
    if (errors.length > 0) throw combine(errors);
    await waitUntilServed(
      run,
      tier.flatMap((step) => written.get(step) ?? []),
    );
  }
}

function combine(errors: unknown[]): unknown {
  const failures = errors.filter((error) => error instanceof KeelsonError);
  const messages = [...new Set(failures.map(({ message }) => message))];
  const [first] = failures;
  if (!first || failures.length < errors.length) return errors.find((error) => !(error instanceof KeelsonError));
  if (messages.length === 1) return first;
  const more = messages.length - MAX_FAILURES_SHOWN;
  const lines = [...messages.slice(0, MAX_FAILURES_SHOWN), ...(more > 0 ? [`and ${more} more`] : [])];
  return new KeelsonError(first.code, lines.join('\n'), { hint: first.hint, cause: first });
}
