import { type KeelsonError, messageOf } from '../core/errors.js';
import { jsonEqual } from '../core/json.js';
import type { ReleaseContent } from '../core/release.js';
import { firstLineOf } from '../core/truncate.js';
import { runsPods } from '../plan/hook-namesakes.js';
import { holdsKeptValues } from '../plan/kept-values.js';
import { withServerRewrites } from '../plan/server-rewrites.js';
import type { HookStep, ObjectStep, ReleaseWork } from '../plan/work.js';
import { lastSuccessful } from '../records/history.js';
import { keptValuesRef } from '../records/kept-values.js';
import { deleteCopies } from '../records/replaced.js';
import { saveState, stateToJson } from '../records/state.js';
import type { Revision } from '../records/types.js';
import { ensureNewest, updateRevision } from '../records/write.js';
import { awaitsController } from './finalized.js';
import { stateAfterPostHooks, takeSnapshot, workAfterPreHooks } from './hook-changes.js';
import { HookRunner } from './hooks.js';
import { createNamespace } from './namespace.js';
import { blameNewerRevision, stopAtNewerRevision } from './newer-revision.js';
import { restoreObstacles } from './obstacles.js';
import { beginRevision, completeRevision, failRevision } from './revision.js';
import { type Run, toFailure, uninterrupted, withSequel } from './run.js';
import { waitForWritten } from './wait/ready.js';
import { type Written, writeSteps } from './write-steps.js';

export interface Deployment {
  revision: number;
  /** Absent where it succeeded. */
  error?: KeelsonError;
  /** Whether the failure is on record and lies with the objects or hooks, so that undoing them makes sense. */
  undoable: boolean;
  written: Written;
}

/** Carries out an install, upgrade or rollback. It throws only where no revision was begun, and so nothing changed. */
export async function deploy(run: Run, work: ReleaseWork, content: ReleaseContent): Promise<Deployment> {
  if (work.namespace) await createNamespace(run.client, work.namespace);
  run.signal?.throwIfAborted();
  const pending = await uninterrupted(run, (client) => beginRevision(client, work, content));
  const guarded = stopAtNewerRevision(run, pending);
  const deployment = await deployRevision(guarded.run, work, pending).finally(guarded.end);
  if (!deployment.error && content.notes.trim()) run.emit({ type: 'output', source: 'notes', text: content.notes });
  return deployment;
}

async function deployRevision(run: Run, planned: ReleaseWork, begun: Revision): Promise<Deployment> {
  let work = planned;
  let pending = begun;
  const { settings } = work;
  const hooks = new HookRunner(run, work);
  const hooksAt = (time: 'pre' | 'post') => work.hooks.filter(({ event }) => event.startsWith(time));
  const isPutOff = (step: ObjectStep) => settings.atomic && comesAfterSuccess(step, work.steps);
  // Were the run killed, the next try would otherwise repeat what is meant to happen once.
  const recordRun = async ({ objects }: HookStep) => {
    if (work.action !== 'install' || !objects.some(runsPods)) return;
    pending = await uninterrupted(run, (client) => updateRevision(client, pending, { hookRuns: hooks.runs }));
  };
  const [shared, written]: [Written, Written] = [new Map(), new Map()];
  let stage: 'writing' | 'waiting' | 'finishing' = 'writing';
  try {
    await writeSteps(
      run,
      work.steps.filter(({ origin }) => origin === 'crds'),
      shared,
    );
    await hooks.runAll(hooksAt('pre'), recordRun);
    if (hooksAt('pre').length > 0) work = await workAfterPreHooks(work, run.client.reader);
    if (hooksAt('pre').length > 0) await ensureNewest(run.client, pending);
    const manifest = work.steps.filter((step) => step.origin !== 'crds' && !isPutOff(step));
    await writeSteps(run, manifest, written).catch(async (error) => {
      throw await restoreObstacles(run, manifest, written, error);
    });
    stage = 'waiting';
    if (settings.wait || settings.atomic) await waitForWritten(run, written, settings);
    const beforeHooks = hooksAt('post').length > 0 ? await takeSnapshot(work, run.client.reader) : undefined;
    if (hooksAt('post').length > 0 || work.steps.some(isPutOff)) await ensureNewest(run.client, pending);
    await hooks.runAll(hooksAt('post'), recordRun);
    // A pod may have begun to crash meanwhile. What a hook has deleted is not waited for.
    if (beforeHooks && (settings.wait || settings.atomic))
      await waitForWritten(run, await stillThere(written, run), settings);
    stage = 'finishing';
    // Only now: what hooks changed in a run that failed is for the next one to put right.
    const afterHooks = beforeHooks ? await stateAfterPostHooks(work, beforeHooks, run.client.reader) : work.state;
    const state = withServerRewrites(afterHooks, new Map([...shared, ...written]));
    if (!jsonEqual(stateToJson(state), stateToJson(planned.state))) await saveState(run.client, pending, state);
    await writeSteps(run, work.steps.filter(isPutOff));
    await deleteCopies(run.client, work.records);
    if (holdsKeptValues(work)) await run.client.delete(keptValuesRef(work.release), { repeatable: true });
    await uninterrupted(run, (client) => completeRevision(client, work, pending, hooks.runs));
  } catch (caught) {
    const thrown = await blameNewerRevision(run, pending, caught);
    // Until its deletes are done, only the older records know which objects are still to go.
    const hasDeletesLeft = stage === 'writing' || work.steps.some(isPutOff);
    const spared = hasDeletesLeft ? work.records.active : [lastSuccessful(work.records) ?? pending];
    const reason = firstLineOf(run.maskText(run.signal?.aborted ? toFailure(run, thrown).message : messageOf(thrown)));
    const failure = { reason, hookRuns: hooks.runs, keep: spared.map(({ number }) => number) };
    const unrecorded = await uninterrupted(run, (client) => failRevision(client, work, pending, failure)).catch(
      (error) => toFailure(run, error),
    );

    const error = toFailure(run, thrown);
    const undoable = stage !== 'finishing' && !unrecorded && error.code !== 'release-changed';
    const result = { revision: pending.number, error, undoable, written };
    if (!unrecorded || unrecorded.code === 'release-changed') return result;
    return {
      ...result,
      error: withSequel(error, `revision ${pending.number} stays ${pending.status} until the next apply`),
    };
  }
  return { revision: pending.number, undoable: false, written };
}

async function stillThere(written: Written, { client }: Run): Promise<Written> {
  const read = await Promise.all([...written.keys()].map(async (step) => [step, await client.get(step.ref)] as const));
  return new Map(read.flatMap(([step, live]) => (live && !live.metadata.deletionTimestamp ? [[step, live]] : [])));
}

/** An undo could bring back a deleted claim, but not its data. What a controller needs for such a delete stays too. */
function comesAfterSuccess({ action, origin, dataLoss, goesFirst }: ObjectStep, steps: ObjectStep[]): boolean {
  if (action !== 'delete' || origin !== 'manifest' || goesFirst) return false;
  return dataLoss !== undefined || steps.some((other) => other.dataLoss !== undefined && awaitsController(other));
}
