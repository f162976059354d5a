// Helm takes no Lease, and `helm rollback` does not even stop at a pending revision. So only a new record shows that
// Helm is changing the release too.
import { hasCode, KeelsonError } from '../../core/errors.js';
import { abortScope, pause } from '../../core/system/abort.js';
import type { Revision } from '../../records/types.js';
import { ensureNewest } from '../../records/write.js';
import type { ReleaseApplyContext } from '../context.js';

const POLL_MS = 2000;

/** Gives a context that aborts when a revision newer than `pending` appears. Call `end` when the run is over. */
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
        // A failed read is ignored, since the check is made again at the end of the run.
        if (!(error instanceof KeelsonError) || error.code === 'release-changed') throw error;
      });
    }
  };
  poll().catch(scope.abort);
  return { run, end: scope.end };
}

/** The error to report for a failure. If Helm has recorded a newer revision meanwhile, that is the real cause. */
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
