// The library's three ways to make a plan. Each chooses the releases and says what is wanted of them.
import { KeelsonError } from '../../core/errors.js';
import { formatRelease } from '../../core/model/release.js';
import { listRevisions } from '../../records/history.js';
import type { Revision } from '../../records/types.js';
import type { Release } from '../../stack/model.js';
import { deferCleanupHooks, prepareForPlan } from '../hooks/command-hooks.js';
import type { PlanningOptions, PlanOptions } from '../runtime/options.js';
import { inRun, type Run } from '../runtime/run.js';
import { type LoadedStack, requireSelection, runtimeOf } from '../runtime/runtime.js';
import { type DeclaredTarget, idOf, releasesNamed, type Target, targetsOf } from '../runtime/targets.js';
import { VERBS } from '../runtime/verbs.js';
import { readDeployInput, readInput } from './input.js';
import { type PreparedPlan, toPreparedPlan } from './prepared-plan.js';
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
    const releases = selectedReleases(run);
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
    const releases = single ? releasesNamed(options.release, run.runtime) : selectedReleases(run);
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
  /** Default: the last revision that succeeded before the newest. */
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

/** A named stack may be empty, because the plan still reports the releases that it installed earlier. */
function selectedReleases(run: Run): Release[] {
  const { stack, selected, options } = run.runtime;
  const mayBeEmpty = stack.name !== undefined && !options.selectors?.length;
  return mayBeEmpty ? selected : requireSelection(run.runtime);
}
