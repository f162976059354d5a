// Records what a release's own hook commands change in its objects, so that plans do not take it for a hand edit.

import { observationsBetween, takeSnapshot } from '../../apply/hooks/edits.js';
import { KeelsonError } from '../../core/errors.js';
import { objectKey } from '../../core/model/object.js';
import { sameContent } from '../../objects/content.js';
import { type Observation, withHookChanges } from '../../plan/changes/hook-edits.js';
import { saveState } from '../../records/state.js';
import type { CommandEvent } from '../../stack/model.js';
import { hooksFor } from '../hooks/command-hooks.js';
import type { PlannedRelease } from '../plan/types.js';
import { underLock } from '../runtime/lease.js';
import { readReleaseRecords } from '../runtime/records.js';
import type { Run } from '../runtime/run.js';
import { problemsOfFailure } from '../runtime/targets.js';

/**
 * Runs the commands of an event through `fire`, and remembers what they change. Gives the `objectKey` of each object
 * that was as planned before them, and is not after them.
 */
export async function watchCommands(
  planned: PlannedRelease,
  { event, fire }: { event: CommandEvent; fire(): Promise<void> },
  run: Run,
): Promise<string[]> {
  const { target, changeSet } = planned;
  const { reader } = run.clusters.client(target.context);
  // The commands must run even if their changes cannot be recorded. At worst, the next plan shows them as drift.
  const warn = (error: unknown) => {
    if (run.signal?.aborted) return undefined;
    if (!(error instanceof KeelsonError)) throw error;
    for (const problem of problemsOfFailure(target, error, run)) {
      const message = `what its ${event} hooks change will count as edits by hand: ${problem.message}`;
      run.emit({ type: 'problem', problem: { ...problem, severity: 'warning', message } });
    }
    return undefined;
  };
  const time = ['preapply', 'presync', 'predeploy'].includes(event) ? 'before' : 'after';
  const hasObjects = changeSet.content !== undefined && (time === 'after' || changeSet.records.active.length > 0);
  const isWatched = hasObjects && hooksFor(target.declared?.hooks, event).length > 0;
  const before = isWatched ? await takeSnapshot(changeSet, reader).catch(warn) : undefined;
  await fire();
  const after = before && (await takeSnapshot(changeSet, reader).catch(warn));
  if (!before || !after) return [];

  const changed = [...after.keys()].filter((change) => !sameContent(before.get(change), after.get(change)));
  if (changed.length > 0) await remember(planned, observationsBetween(before, after), time, run).catch(warn);
  return changed.filter((change) => sameContent(change.live, before.get(change))).map(({ ref }) => objectKey(ref));
}

function remember({ target }: PlannedRelease, seen: Observation[], time: 'before' | 'after', run: Run) {
  const client = run.clusters.client(target.context);
  return underLock(target, run, async () => {
    const { last, state = { claims: [] } } = await readReleaseRecords(target, run);
    const next = withHookChanges(state, seen, { by: 'command', time });
    if (last && next !== state) await saveState(client, last, next);
  });
}
