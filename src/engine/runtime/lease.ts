import { formatRelease } from '../../core/model/release.js';
import { acquireLease } from '../../records/lease.js';
import type { Run } from './run.js';
import { idOf, type Target } from './targets.js';

/** Longer than the Lease of a run that has died stays valid. */
const MIN_WAIT_SECONDS = 30;

/** Runs `work` while holding the release's Lease. The signal that `work` gets also fires if the Lease is lost. */
export async function underLock<T>(target: Target, run: Run, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const { context } = target;
  const lease = await acquireLease(run.clusters.client(context), idOf(target), {
    signal: run.signal,
    waitSeconds: Math.max(target.settings.timeout, MIN_WAIT_SECONDS),
    onWaiting: (holder) => run.emit({ type: 'lock-waiting', holder, context, release: formatRelease(target) }),
  });
  try {
    return await work(lease.signal);
  } finally {
    await lease.release();
  }
}
