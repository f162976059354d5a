// Remembers that a release's `postdeploy` hooks have yet to succeed, so that a retry cannot get past them.

import { saveState } from '../../records/state.js';
import { hasPostdeploy } from '../hooks/command-hooks.js';
import type { PlannedRelease } from '../plan/types.js';
import { underLock } from '../runtime/lease.js';
import { readReleaseRecords } from '../runtime/records.js';
import type { Run } from '../runtime/run.js';
import { problemsOfFailure, type Target } from '../runtime/targets.js';

/** For a release whose hooks run although no revision was left to write. Call it under the release's lock. */
export async function markPostdeployDue({ target, render }: PlannedRelease, run: Run): Promise<void> {
  if (!render || !hasPostdeploy(target.declared)) return;
  const { last, state = { claims: [] } } = await readReleaseRecords(target, run);
  if (last) await saveState(run.clusters.client(target.context), last, { ...state, postdeployDue: true });
}

/** Records that the hooks have succeeded for `revision`. If that fails, they only run once more. */
export async function markPostdeployDone(target: Target, revision: number | undefined, run: Run): Promise<void> {
  if (!hasPostdeploy(target.declared)) return;
  const saving = underLock(target, run, async () => {
    const { last, state } = await readReleaseRecords(target, run);
    // Another run may have made a newer revision, whose hooks are still due.
    if (!last || last.number !== revision || !state?.postdeployDue) return;
    await saveState(run.clusters.client(target.context), last, { ...state, postdeployDue: undefined });
  });
  await saving.catch((error) => {
    if (run.signal?.aborted) throw error;
    for (const problem of problemsOfFailure(target, error, run)) {
      const message = `its postdeploy hooks succeeded, but the next apply runs them again: ${problem.message}`;
      run.emit({ type: 'problem', problem: { ...problem, severity: 'warning', message } });
    }
  });
}
