import { startRun } from '../../apply/context.js';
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
import { changes } from '../plan/to-public.js';
import type { PlannedRelease } from '../plan/types.js';
import { claimOf, formatClaims, otherClaims } from '../runtime/claims.js';
import { secretsToRemember } from '../runtime/known-secrets.js';
import { underLock } from '../runtime/lease.js';
import type { Run } from '../runtime/run.js';
import { idOf, problemsOfFailure, type Target } from '../runtime/targets.js';
import type { Ending, Rollout } from './progress.js';
import { claimsAfterDeploy, updateClaims, updateClaimsUnderLock } from './save-claims.js';

/** Does all that is due for one release, and says whether those that need it may go on. */
export async function takeTurn(target: Target, rollout: Rollout, run: Run): Promise<boolean> {
  if (run.signal?.aborted) {
    rollout.skip(target, 'the run was interrupted');
    return false;
  }
  const ending = await endingOf(target, run, async () => {
    const planned = rollout.planOf(target);
    const current = !changes(planned) && rollout.mayHaveMoved(target) ? await rollout.replan(target) : planned;
    if (changes(current)) return changeWithHooks(current, rollout, run);
    await updateClaims(current, run);
    if (isWaitedFor(current)) await waitForRelease(target, run);
    return { outcome: 'unchanged' };
  });
  rollout.finish(target, ending);
  return ending.outcome === 'applied' || ending.outcome === 'unchanged';
}

async function endingOf(target: Target, run: Run, work: () => Promise<Ending>): Promise<Ending> {
  try {
    return await work();
  } catch (error) {
    const interrupted = run.signal?.aborted && error === run.signal.reason;
    const cause = interrupted ? new KeelsonError('interrupted', 'the run was interrupted') : error;
    return { outcome: 'failed', problems: problemsOfFailure(target, cause, run) };
  }
}

/** As in helmfile, `postsync` and `cleanup` run after a failure too. */
async function changeWithHooks({ target, work }: PlannedRelease, rollout: Rollout, run: Run): Promise<Ending> {
  const { declared } = target;
  const { before, after, command } = commandEventsAround(work.action, rollout.stackWork.verb);
  const fire = async (name: CommandEvent, error?: string) => {
    if (declared) await rollout.runHooks(declared, { name, command, error });
  };
  if (declared) run.project.owedCleanups.delete(declared);
  rollout.emit(target, { type: 'release-started', action: work.action });

  let ending = await endingOf(target, run, async () => {
    if (work.action === 'uninstall') await waitForFinalizers(target, rollout, run);
    for (const name of before) await fire(name);
    return change(target, rollout, run);
  });
  for (const name of after) {
    const error = ending.problems?.[0]?.message;
    if (error !== undefined && name === 'postuninstall') continue;
    const told = name === 'postsync' && error !== undefined ? run.project.secrets.maskText(error) : undefined;
    const { problems } = await endingOf(target, run, () => fire(name, told).then(() => ending));
    if (problems === ending.problems || !problems) continue;
    const outcome = error === undefined ? 'failed' : ending.outcome;
    ending = { ...ending, outcome, problems: [...(ending.problems ?? []), ...problems] };
  }
  return ending;
}

/** A release that leaves may be the operator of what this run's upgrades deleted, and an upgrade does not wait for that. */
function waitForFinalizers(target: Target, rollout: Rollout, run: Run): Promise<void> {
  const upgraded = inCluster(rollout.stackWork.releases, target.context, run).filter(
    (one) => one.goal.type === 'deploy' && rollout.resultOf(one.target).outcome === 'applied',
  );
  const steps = upgraded.flatMap((one) => rollout.planOf(one.target).work.steps);
  const onEvent = (event: ReleaseEvent) => rollout.emit(target, event);
  const waiting = startRun(
    { client: run.clusters.client(target.context), signal: run.signal, onEvent },
    target.settings,
  );
  return waitUntilFinalized(waiting, steps);
}

async function change(target: Target, rollout: Rollout, run: Run): Promise<Ending> {
  const client = run.clusters.client(target.context);
  const { work } = rollout.planOf(target);
  // The lock lives in the namespace. One that holds records needs no looking for.
  if (!work.records.last) {
    // A plan that has the namespace and is not blocked may create it: the release may render it itself.
    const create = target.settings.createNamespace || work.namespace !== undefined;
    await ensureNamespace(client, target.namespace, { create, body: work.namespace });
  }
  return underLock(target, run, async (signal) => {
    const current = await rollout.replan(target);
    if (!target.declared) checkStillOursAlone(current, run);
    if (!changes(current)) {
      await updateClaimsUnderLock(current, run);
      return { outcome: 'unchanged' };
    }
    const result = await applyRelease(
      { ...current.work, state: stateToSave(current, run) },
      {
        client,
        signal,
        onEvent: (event) => rollout.emit(target, event),
        maskText: (text) => run.project.secrets.maskText(text),
      },
    );
    const { outcome, revision } = result;
    if (!('error' in result)) return { outcome, revision };
    return { outcome, revision, problems: problemsOfFailure(target, result.error, { ...run, signal: undefined }) };
  });
}

function checkStillOursAlone({ target, work }: PlannedRelease, { project }: Run): void {
  const others = otherClaims(work.records.state, claimOf(project));
  if (others.length === 0) return;
  throw new KeelsonError('plan-outdated', `${formatRelease(target)} is now claimed by ${formatClaims(others)}`, {
    hint: 'it was not pruned; run the command again',
  });
}

function stateToSave({ target, work, render }: PlannedRelease, run: Run): ReleaseState {
  if (!render) return work.state;
  return {
    ...work.state,
    claims: claimsAfterDeploy(target, work.state, run),
    generated: render.generated.memory,
    sensitive: secretsToRemember(render.rendered, work.records, run.project.secrets),
  };
}

/** Leaves a release that this stack no longer declares to the others that claim it. */
export async function withdrawClaim(target: Target, run: Run): Promise<void> {
  const client = run.clusters.client(target.context);
  const withdrawing = underLock(target, run, async () => {
    const { last, state } = await readRecords(client.reader, idOf(target));
    const claims = otherClaims(state, claimOf(run.project));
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
