import { KeelsonError } from '../../core/errors.js';
import { objectKey } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { splitIntoTiers } from '../../plan/changes/tiers.js';
import type { ObjectChange } from '../../plan/object-change.js';
import { isVisible, pvcsFreedBy } from '../../plan/object-change.js';
import { publicActionOf } from '../../plan/release/to-public.js';
import type { ReleaseApplyContext, Written } from '../context.js';
import { waitUntilServed } from '../wait/definitions.js';
import { splitAtFinalized, waitUntilFinalized } from './finalized.js';
import { writeObject } from './object.js';

const MAX_FAILURES_SHOWN = 10;

/**
 * Carries out changes tier by tier, and notes each result in `written`, even if a later change fails. It always waits
 * for a whole tier, so that no write is still in progress when the failure is recorded.
 */
export async function writeChanges(
  context: ReleaseApplyContext,
  objectChanges: ObjectChange[],
  written: Written = new Map(),
): Promise<void> {
  const { first, later } = splitAtFinalized(objectChanges);
  await writeFreeingPvcs(context, first, written);
  if (later.length === 0) return;
  await waitUntilFinalized(context, first);
  await writeTiers(context, later, written);
}

async function writeFreeingPvcs(
  context: ReleaseApplyContext,
  objectChanges: ObjectChange[],
  written: Written,
): Promise<void> {
  const at = objectChanges.findIndex((change) => change.action === 'replace' && change.freedPvcs.length > 0);
  const owner = objectChanges[at];
  if (!owner) return writeTiers(context, objectChanges, written);
  // If a workload is replaced together with its PVC, the PVC is replaced between the workload's delete and its create.
  const pvcs = new Set(objectChanges.flatMap(pvcsFreedBy).map(objectKey));
  const end =
    Math.max(
      at,
      objectChanges.findLastIndex(({ ref }) => pvcs.has(objectKey(ref))),
    ) + 1;
  await writeTiers(context, objectChanges.slice(0, at), written);
  await writeTiers(context, [owner], written, () =>
    writeFreeingPvcs(context, objectChanges.slice(at + 1, end), written),
  );
  await writeTiers(context, objectChanges.slice(end), written);
}

async function writeTiers(
  context: ReleaseApplyContext,
  objectChanges: ObjectChange[],
  written: Written,
  meanwhile?: () => Promise<void>,
) {
  const onWarning = (problem: Problem) => context.emit({ type: 'problem', problem });
  const options = { signal: context.signal, timeout: context.timeout, meanwhile, onWarning };
  for (const tier of splitIntoTiers(objectChanges)) {
    context.signal?.throwIfAborted();
    const outcomes = await Promise.allSettled(
      tier.map(async (change) => {
        const object = await writeObject(change, context.client, options);
        if (object) written.set(change, object);
        if (isVisible(change))
          context.emit({ type: 'object-written', object: change.ref, action: publicActionOf(change) });
        return object;
      }),
    );
    const errors = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []));
    if (errors.length > 0) throw combine(errors);
    await waitUntilServed(
      context,
      tier.flatMap((change) => written.get(change) ?? []),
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
