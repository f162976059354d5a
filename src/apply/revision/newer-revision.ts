// Helm holds no Lease, and `helm rollback` does not even stop at a pending revision. Only its record gives it away.
import { hasCode, KeelsonError } from '../../core/errors.js';
import { abortScope, pause } from '../../core/system/abort.js';
import type { Revision } from '../../records/types.js';
import { ensureNewest } from '../../records/write.js';
import type { ReleaseApplyContext } from '../context.js';

const POLL_MS = 2000;

/** The same run, but one that stops when a newer revision than `pending` appears. Call `end` once it is over. */
export function stopAtNewerRevision(
  outer: ReleaseApplyContext,
  pending: Revision,
): { run: ReleaseApplyContext; end(): void } {
  const scope = abortScope(outer.signal);
  const run = { ...outer, signal: scope.signal, client: outer.client.withSignal(scope.signal) };
  const poll = async () => {
    for (;;) {
      await pause(POLL_MS, scope.signal);
      await ensureNewest(run.client, pending).catch((error) => {
        // A read that fails proves nothing, and the check at the end of the run is not left out.
        if (!(error instanceof KeelsonError) || error.code === 'release-changed') throw error;
      });
    }
  };
  poll().catch(scope.abort);
  return { run, end: scope.end };
}

/** What to report for a failure. Objects that Helm has changed or deleted meanwhile are only its symptom. */
export async function blameNewerRevision(
  context: ReleaseApplyContext,
  pending: Revision,
  failure: unknown,
): Promise<unknown> {
  if (!(failure instanceof KeelsonError) || context.signal?.aborted) return failure;
  return ensureNewest(context.client, pending).then(
    () => failure,
    (error) => (hasCode(error, 'release-changed') ? error : failure),
  );
}
