import { createApplyContext } from '../../apply/context.js';
import { applyRelease } from '../../apply/release/apply-release.js';
import { waitUntilFinalized } from '../../apply/write/finalized.js';
import { ensureNamespace } from '../../apply/write/namespace.js';
import { KeelsonError } from '../../core/errors.js';
import type { ReleaseEvent } from '../../core/model/events.js';
import { formatRelease } from '../../core/model/release.js';
import { readRecords } from '../../records/history.js';
import { saveState } from '../../records/state.js';
import type { ReleaseState } from '../../records/types.js';
import type { CommandEvent } from '../../stack/model.js';
import { commandEventsAround } from '../hooks/events.js';
import { isWaitedFor, waitForRelease } from '../inspect/wait.js';
import { inCluster } from '../plan/stack.js';
import { releaseHasChanges } from '../plan/to-public.js';
import type { PlannedRelease } from '../plan/types.js';
import { claimOf, formatClaims, otherClaims } from '../runtime/claims.js';
import { secretsToRemember } from '../runtime/known-secrets.js';
import { underLock } from '../runtime/lease.js';
import type { Run } from '../runtime/run.js';
import { idOf, problemsOfFailure, type Target } from '../runtime/targets.js';
import type { ApplyProgress, ReleaseEndState } from './progress.js';
import { claimsAfterDeploy, updateClaims, updateClaimsUnderLock } from './save-claims.js';

/** Does all that is due for one release, and says whether those that need it may go on. */
export async function runRelease(target: Target, progress: ApplyProgress, run: Run): Promise<boolean> {
  if (run.signal?.aborted) {
    progress.skip(target, 'the run was interrupted');
    return false;
  }
  const endState = await endStateOf(target, run, async () => {
    const planned = progress.planOf(target);
    const current =
      !releaseHasChanges(planned) && progress.mayHaveMoved(target) ? await progress.replan(target) : planned;
    if (releaseHasChanges(current)) return changeWithHooks(current, progress, run);
    await updateClaims(current, run);
    if (isWaitedFor(current)) await waitForRelease(target, run);
    return { outcome: 'unchanged' };
  });
  progress.finish(target, endState);
  return endState.outcome === 'applied' || endState.outcome === 'unchanged';
}

async function endStateOf(target: Target, run: Run, work: () => Promise<ReleaseEndState>): Promise<ReleaseEndState> {
  try {
    return await work();
  } catch (error) {
    const interrupted = run.signal?.aborted && error === run.signal.reason;
    const cause = interrupted ? new KeelsonError('interrupted', 'the run was interrupted') : error;
    return { outcome: 'failed', problems: problemsOfFailure(target, cause, run) };
  }
}

/** As in helmfile, `postsync` and `cleanup` run after a failure too. */
async function changeWithHooks(
  { target, changeSet }: PlannedRelease,
  progress: ApplyProgress,
  run: Run,
): Promise<ReleaseEndState> {
  const { declared } = target;
  const { before, after, command } = commandEventsAround(changeSet.action, progress.stackChanges.verb);
  const fire = async (name: CommandEvent, error?: string) => {
    if (declared) await progress.runHooks(declared, { name, command, error });
  };
  if (declared) run.runtime.deferredCleanups.delete(declared);
  progress.emit(target, { type: 'release-started', action: changeSet.action });

  let endState = await endStateOf(target, run, async () => {
    if (changeSet.action === 'uninstall') await waitForFinalizers(target, progress, run);
    for (const name of before) await fire(name);
    return change(target, progress, run);
  });
  for (const name of after) {
    const error = endState.problems?.[0]?.message;
    if (error !== undefined && name === 'postuninstall') continue;
    const told = name === 'postsync' && error !== undefined ? run.runtime.secrets.maskText(error) : undefined;
    const { problems } = await endStateOf(target, run, () => fire(name, told).then(() => endState));
    if (problems === endState.problems || !problems) continue;
    const outcome = error === undefined ? 'failed' : endState.outcome;
    endState = { ...endState, outcome, problems: [...(endState.problems ?? []), ...problems] };
  }
  return endState;
}

/** A release that leaves may be the operator of what this run's upgrades deleted, and an upgrade does not wait for that. */
function waitForFinalizers(target: Target, progress: ApplyProgress, run: Run): Promise<void> {
  const upgraded = inCluster(progress.stackChanges.releases, target.context, run).filter(
    (one) => one.intent.type === 'deploy' && progress.resultOf(one.target).outcome === 'applied',
  );
  const objectChanges = upgraded.flatMap((one) => progress.planOf(one.target).changeSet.objectChanges);
  const onEvent = (event: ReleaseEvent) => progress.emit(target, event);
  const waiting = createApplyContext(
    { client: run.clusters.client(target.context), signal: run.signal, onEvent },
    target.settings,
  );
  return waitUntilFinalized(waiting, objectChanges);
}

async function change(target: Target, progress: ApplyProgress, run: Run): Promise<ReleaseEndState> {
  const client = run.clusters.client(target.context);
  const { changeSet } = progress.planOf(target);
  // The lock lives in the namespace. One that holds records needs no looking for.
  if (!changeSet.records.last) {
    // A plan that has the namespace and is not blocked may create it: the release may render it itself.
    const create = target.settings.createNamespace || changeSet.namespace !== undefined;
    await ensureNamespace(client, target.namespace, { create, body: changeSet.namespace });
  }
  return underLock(target, run, async (signal) => {
    const current = await progress.replan(target);
    if (!target.declared) checkStillOursAlone(current, run);
    if (!releaseHasChanges(current)) {
      await updateClaimsUnderLock(current, run);
      return { outcome: 'unchanged' };
    }
    const result = await applyRelease(
      { ...current.changeSet, state: stateToSave(current, run) },
      {
        client,
        signal,
        onEvent: (event) => progress.emit(target, event),
        maskText: (text) => run.runtime.secrets.maskText(text),
      },
    );
    const { outcome, revision } = result;
    if (!('error' in result)) return { outcome, revision };
    return { outcome, revision, problems: problemsOfFailure(target, result.error, { ...run, signal: undefined }) };
  });
}

function checkStillOursAlone({ target, changeSet }: PlannedRelease, { runtime }: Run): void {
  const others = otherClaims(changeSet.records.state, claimOf(runtime));
  if (others.length === 0) return;
  throw new KeelsonError('plan-outdated', `${formatRelease(target)} is now claimed by ${formatClaims(others)}`, {
    hint: 'it was not pruned; run the command again',
  });
}

function stateToSave({ target, changeSet, render }: PlannedRelease, run: Run): ReleaseState {
  if (!render) return changeSet.state;
  return {
    ...changeSet.state,
    claims: claimsAfterDeploy(target, changeSet.state, run),
    generated: render.generated.memory,
    sensitive: secretsToRemember(render.rendered, changeSet.records, run.runtime.secrets),
  };
}

/** Leaves a release that this stack no longer declares to the others that claim it. */
export async function withdrawClaim(target: Target, run: Run): Promise<void> {
  const client = run.clusters.client(target.context);
  const withdrawing = underLock(target, run, async () => {
    const { last, state } = await readRecords(client.reader, idOf(target));
    const claims = otherClaims(state, claimOf(run.runtime));
    // The last claim stays, so that the release is still reported.
    if (last && state && claims.length > 0) await saveState(client, last, { ...state, claims });
  });
  // The releases are applied by now. A claim that stays loses nothing, and the next run reports it again.
  await withdrawing.catch((error) => {
    if (run.signal?.aborted) return;
    for (const problem of problemsOfFailure(target, error, run)) {
      const message = `the claim is not given up: ${problem.message}`;
      run.emit({ type: 'problem', problem: { ...problem, severity: 'warning', message } });
    }
  });
}
