import { groupBy } from '../../core/collections.js';
import { KeelsonError } from '../../core/errors.js';
import { formatRelease } from '../../core/model/release.js';
import { isError, type Problem } from '../../core/problem.js';
import type { Release } from '../../stack/model.js';
import { cleanUpNow, deferCleanupHooks } from '../hooks/command-hooks.js';
import { isWaitedFor, waitForAll } from '../inspect/wait.js';
import { type PreparedPlan, takeInternals } from '../plan/plan.js';
import { releaseHasChanges } from '../plan/to-public.js';
import type { PlannedRelease } from '../plan/types.js';
import type { ApplyOptions } from '../runtime/options.js';
import { inRun, type Run } from '../runtime/run.js';
import { presentProblems } from '../runtime/runtime.js';
import { allEnded, mapLimited, runSchedule } from '../runtime/schedule.js';
import { aboutRelease, type Target } from '../runtime/targets.js';
import { ApplyProgress } from './progress.js';
import { neededByDeletes, Uninstalls } from './prune-order.js';
import { runRelease, withdrawClaim } from './release.js';
import type { ApplyResult } from './result.js';

/**
 * Carries out a plan. It throws only before the first write, as for a blocked plan;
 * a release that fails later is told of in the result.
 */
export async function apply(prepared: PreparedPlan, options: ApplyOptions = {}): Promise<ApplyResult> {
  const pending = takeInternals(prepared);
  const { runtime, stackChanges } = pending;
  return inRun(runtime, { ...options, earlier: pending.clusters }, async (run) => {
    if (options.reviewed !== undefined)
      await (await import('../saved-plan/verify.js')).verifySavedPlan(pending, options.reviewed);
    const errors = pending.unmasked.problems.filter(isError);
    if (errors.length > 0) throw new KeelsonError('plan-blocked', 'the plan is blocked', { problems: errors });

    const progress = new ApplyProgress(stackChanges, options, run);
    if (stackChanges.missingRights.length > 0) refuseForRights(progress);
    else {
      await runPreapplyHooks(progress, run);
      await applyRounds(progress, run);
    }

    const releases = stackChanges.releases.map(({ target }) => progress.resultOf(target));
    const failure = releases.flatMap(({ problems }) => problems).find(isError);
    runtime.failure = failure && runtime.secrets.maskText(failure.message);
    return {
      succeeded: releases.every(({ outcome }) => outcome === 'applied' || outcome === 'unchanged'),
      releases: releases.map((result) => ({ ...result, problems: presentProblems(result.problems, runtime) })),
    };
  });
}

/** In each cluster that lacks a right, the first release to change fails with all of them. No other has its turn. */
function refuseForRights(progress: ApplyProgress): void {
  const { releases, missingRights } = progress.stackChanges;
  const lacks = groupBy(missingRights, ({ context }) => context);
  for (const { target, changeSet } of releases) {
    const missing = changeSet.action === 'none' ? undefined : lacks.get(target.context);
    if (!missing) {
      progress.skip(target, 'a right is missing, so nothing was written');
      continue;
    }
    lacks.delete(target.context);
    const message = ['rights are missing, so nothing was written', ...missing.map((one) => one.message)].join('\n');
    const problem: Problem = {
      severity: 'error',
      code: 'forbidden',
      message,
      hint: "ask the cluster's administrator for them",
    };
    progress.finish(target, { outcome: 'failed', problems: aboutRelease(target, [problem]) });
  }
}

/** As in helmfile: once anything changes, every selected release gets its `preapply`, dependents first. */
async function runPreapplyHooks(progress: ApplyProgress, run: Run): Promise<void> {
  const { verb, releases } = progress.stackChanges;
  if (verb === 'rollback' || (verb !== 'sync' && verb !== 'destroy' && !releases.some(releaseHasChanges))) return;
  const untouched = releases.flatMap((release) => (releaseHasChanges(release) ? [] : (release.target.declared ?? [])));
  if (verb === 'destroy') return cleanUpNow(untouched, 'delete', run);
  if (verb === 'sync') return deferCleanupHooks(untouched, 'sync', run);
  for (const declared of dependentsFirst(run))
    await progress.runHooks(declared, { name: 'preapply', command: 'apply' });
  deferCleanupHooks(untouched, 'apply', run);
}

function dependentsFirst({ runtime: { graph, selected } }: Run): Release[] {
  const depths = new Map<Release, number>();
  const depthOf = (release: Release) => depths.get(release) ?? 0;
  for (const release of graph.order) depths.set(release, Math.max(-1, ...graph.needsOf(release).map(depthOf)) + 1);
  return selected.toSorted((a, b) => a.stage - b.stage || depthOf(b) - depthOf(a));
}

/** Cluster by cluster: removals in reverse order, then the rest, then pruning. A failed round is the last. */
async function applyRounds(progress: ApplyProgress, run: Run): Promise<void> {
  const { releases, rounds, contexts, disowned, verb } = progress.stackChanges;
  const listed = run.runtime.stack.contexts;
  const roundOfCluster = (context: string) => (listed.includes(context) ? listed.indexOf(context) : contexts.length);
  const uninstalls = new Uninstalls(progress, run);
  // A pruned release stays until the round of the last one that needs it. A destroy starts with that round anyway.
  const lastOf = (target: Target) => (verb === 'destroy' ? [target] : [target, ...uninstalls.dependentsOf(target)]);
  const roundOf = ({ target }: PlannedRelease) =>
    (target.declared && rounds.get(target.declared)) ??
    Math.max(...lastOf(target).map(({ context }) => roundOfCluster(context)));
  const skipAll = (some: PlannedRelease[], why: string) => {
    for (const { target } of some) if (!uninstalls.hasStarted(target)) progress.skip(target, why);
  };

  const inOrder = [...new Set(releases.map(roundOf))].sort((a, b) => (verb === 'destroy' ? b - a : a - b));
  for (const round of inOrder) {
    const members = releases.filter((release) => roundOf(release) === round);
    const pruned = members.filter(({ target }) => !target.declared);
    const declared = members.filter(({ target }) => target.declared);
    const others = declared.filter(({ intent }) => intent.type !== 'uninstall');
    const leaving = declared.filter(({ intent }) => intent.type === 'uninstall');
    const late = neededByDeletes(leaving, others, run);
    const removals = leaving.filter((release) => !late.includes(release));
    const uninstall = { reverse: true, turn: (target: Target) => uninstalls.uninstall(target) };
    if (progress.failed) {
      const why = run.signal?.aborted ? 'the run was interrupted' : 'an earlier cluster failed';
      skipAll(members, why);
      continue;
    }
    await applyInOrder(removals, uninstall, progress, run);
    await applyInOrder(others, { reverse: false, turn: (target) => runRelease(target, progress, run) }, progress, run);
    if (!progress.failed) await checkStillReady(others, progress, run);
    if (progress.failed) skipAll(late, 'another release still has objects that need it');
    else await applyInOrder(late, uninstall, progress, run);
    if (progress.failed) skipAll(pruned, 'nothing is pruned after a failure');
    else await allEnded(pruned.map(({ target }) => uninstalls.uninstall(target)));
  }
  if (!progress.failed && verb !== 'rollback')
    await mapLimited(disowned, run.concurrency, (one) => withdrawClaim(one, run));
}

/** A release that was ready may have broken while a later one started. */
async function checkStillReady(releases: PlannedRelease[], progress: ApplyProgress, run: Run): Promise<void> {
  if (releases.length < 2 || run.signal?.aborted) return;
  const targets = releases.filter(isWaitedFor).map(({ target }) => target);
  for (const [target, problems] of await waitForAll(targets, run, { again: true })) {
    progress.finish(target, { outcome: 'failed', revision: progress.resultOf(target).revision, problems });
  }
}

interface Order {
  reverse: boolean;
  turn(target: Target): Promise<boolean>;
}

function applyInOrder(releases: PlannedRelease[], order: Order, progress: ApplyProgress, run: Run) {
  const targets = new Map(
    releases.flatMap(({ target }) => (target.declared ? [[target.declared, target] as const] : [])),
  );
  const relation = order.reverse ? 'is needed by' : 'needs';
  return runSchedule(run.runtime.graph.schedule(targets.keys(), order), {
    concurrency: run.concurrency,
    run: (declared) => order.turn(targets.get(declared) ?? unscheduled(declared)),
    skip(declared, cause) {
      const why = run.signal?.aborted
        ? 'the run was interrupted'
        : `it ${relation} ${formatRelease(cause)}, which failed`;
      progress.skip(targets.get(declared) ?? unscheduled(declared), why);
    },
  });
}

function unscheduled(release: Release): never {
  throw new Error(`${formatRelease(release)} is in a schedule that it was not given to`);
}
