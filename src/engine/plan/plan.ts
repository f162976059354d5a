// The library's three ways to make a plan. Each chooses the releases and says what is wanted of them.
import { KeelsonError, toProblems } from '../../core/errors.js';
import { formatRelease } from '../../core/model/release.js';
import { listRevisions } from '../../records/history.js';
import { type Revision, UNINSTALLED } from '../../records/types.js';
import type { Release } from '../../stack/model.js';
import { deferCleanupHooks, prepareForPlan } from '../hooks/command-hooks.js';
import type { PlanningOptions, PlanOptions } from '../runtime/options.js';
import { inRun, type Run } from '../runtime/run.js';
import { type LoadedStack, nothingSelected, presentProblems, runtimeOf } from '../runtime/runtime.js';
import { type DeclaredTarget, idOf, releasesNamed, type Target, targetsOf } from '../runtime/targets.js';
import { VERBS } from '../runtime/verbs.js';
import { readDeployInput, readInput } from './input.js';
import { type PreparedPlan, toPreparedPlan } from './prepared-plan.js';
import { judgeRemoved } from './prune.js';
import { findRemovedFromEmpty } from './removed-releases.js';
import { chooseClusters, hasSucceeded } from './rollback-clusters.js';
import { planStack } from './stack.js';

const PURPOSES = ['diff', 'apply', 'sync'];

/** Works out what `apply` would do. It writes nothing to the cluster. */
export function plan(stack: LoadedStack, options: PlanOptions = {}): Promise<PreparedPlan> {
  const { purpose = 'apply' } = options;
  return inRun(runtimeOf(stack), options, async (run) => {
    if (!PURPOSES.includes(purpose)) {
      throw new KeelsonError('bad-argument', `a plan cannot have the purpose "${purpose}"`, {
        hint: `use one of ${PURPOSES.join(', ')}`,
      });
    }
    const releases = await selectedReleases(run);
    await prepareForPlan(releases, purpose, run);
    const targets = targetsOf(releases, run);
    const inputOf = (target: DeclaredTarget) =>
      target.declared.installed
        ? readDeployInput(target, run)
        : readInput(target, { type: 'uninstall', reason: 'not-installed' }, run);
    const prepared = await toPreparedPlan(
      await planStack({ verb: VERBS[purpose], options, targets, inputOf }, run),
      run,
    );
    // No apply follows a diff to run these.
    const installed = releases.filter((release) => release.installed);
    if (purpose === 'diff') deferCleanupHooks(installed, purpose, run);
    return prepared;
  });
}

export interface DestroyOptions extends PlanningOptions {
  /** As `NAME` or `NAMESPACE/NAME`. Default: every selected release. */
  release?: string;
  /** Keep the revisions, as `helm uninstall --keep-history` does, so that a rollback is possible. Default: false. */
  keepHistory?: boolean;
}

/** Works out what uninstalling releases would do. */
export function planDestroy(stack: LoadedStack, options: DestroyOptions = {}): Promise<PreparedPlan> {
  return inRun(runtimeOf(stack), options, async (run) => {
    const single = options.release !== undefined;
    const releases = single ? releasesNamed(options.release, run.runtime) : await selectedReleases(run);
    await prepareForPlan(releases.toReversed(), 'destroy', run);
    const targets = targetsOf(releases, run).map((target) => {
      const { declared, settings } = target;
      const timeout = run.runtime.options.settings?.timeout ?? declared.destroyTimeout ?? settings.timeout;
      return { ...target, settings: { ...settings, timeout } };
    });
    const { keepHistory } = options;
    const inputOf = (target: Target) => readInput(target, { type: 'uninstall', reason: 'requested', keepHistory }, run);
    const request = { verb: VERBS.destroy, options, targets, single, keepHistory, inputOf };
    return toPreparedPlan(await planStack(request, run), run);
  });
}

export interface RollbackOptions extends PlanningOptions {
  /** As `NAME` or `NAMESPACE/NAME`. */
  release: string;
  /** Default: the last revision that succeeded before the newest. There is no default across an uninstall. */
  revision?: number;
}

/** Works out what returning a release to an earlier revision would do. */
export function planRollback(stack: LoadedStack, options: RollbackOptions): Promise<PreparedPlan> {
  return inRun(runtimeOf(stack), options, async (run) => {
    const targets = targetsOf(releasesNamed(options.release, run.runtime), run);
    if (targets.length > 1 && options.revision !== undefined) {
      throw new KeelsonError('ambiguous-release', 'each cluster has its own revision numbers for a release', {
        hint: `choose one with --kube-context: ${targets.map(({ context }) => context).join(', ')}`,
      });
    }
    const revisionsOf = (target: Target) => listRevisions(run.clusters.client(target.context).reader, idOf(target));
    const inputOf = async (target: Target) => {
      const to = chooseRevision(target, await revisionsOf(target), options.revision);
      return readInput(target, { type: 'rollback', to }, run);
    };
    const chosen = await chooseClusters(targets, revisionsOf, run);
    return toPreparedPlan(
      await planStack({ verb: VERBS.rollback, options, ...chosen, single: true, inputOf }, run),
      run,
    );
  });
}

function chooseRevision(target: Target, revisions: Revision[], wanted: number | undefined): Revision {
  if (wanted === undefined) refuseDefaultAcrossUninstall(target, revisions);
  const chosen =
    wanted === undefined
      ? revisions.slice(0, -1).findLast(hasSucceeded)
      : revisions.find(({ number }) => number === wanted);
  if (chosen) return chosen;
  const what = wanted === undefined ? 'no earlier revision that succeeded' : `no revision ${wanted}`;
  const numbers = revisions.map(({ number }) => number).join(', ');
  throw new KeelsonError('unknown-revision', `${formatRelease(target)} has ${what}`, {
    hint: revisions.length > 0 ? `its revisions are ${numbers}` : 'it is not installed',
  });
}

/**
 * An uninstall overwrites the status of the newest revision, so nothing says whether that one worked. Choosing it could
 * bring back a failure, and passing over it, as Helm does, would bring back an older version than the one that ran.
 */
function refuseDefaultAcrossUninstall(target: Target, revisions: Revision[]): void {
  const wasUninstalled = ({ status, description }: Revision) =>
    status === 'uninstalled' || status === 'uninstalling' || description === UNINSTALLED;
  const lastGood = revisions.slice(0, -1).findLastIndex((one) => hasSucceeded(one) && !wasUninstalled(one));
  const uninstalled = revisions.slice(lastGood + 1).findLast(wasUninstalled);
  if (!uninstalled) return;
  const { number } = uninstalled;
  const message = `${formatRelease(target)} was uninstalled at revision ${number}, and its history does not say whether that one worked`;
  throw new KeelsonError('unknown-revision', message, {
    hint: `name the revision; \`keelson rollback ${target.name} ${number}\` brings back what was uninstalled`,
  });
}

/** A named stack may be empty, because the plan still reports the releases that it installed earlier. */
async function selectedReleases(run: Run): Promise<Release[]> {
  const { stack, selected, options } = run.runtime;
  const mayBeEmpty = stack.name !== undefined && !options.selectors?.length;
  if (mayBeEmpty || selected.length > 0) return selected;
  const error = nothingSelected(run.runtime);
  const removed = await judgeRemoved(await findRemovedFromEmpty(run), { prune: undefined, destroying: false }, run);
  if (removed.problems.length === 0) throw error;
  const problems = [...toProblems(error), ...presentProblems(removed.problems, run.runtime)];
  throw new KeelsonError(error.code, error.message, { hint: error.hint, problems });
}
