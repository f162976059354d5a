import { parseExactJson, stringifiable, stringifyExactJson } from '../../core/data/exact-json.js';
import { KeelsonError } from '../../core/errors.js';
import type { Plan } from '../../core/model/plan.js';
import { formatRelease } from '../../core/model/release.js';
import { isError } from '../../core/problem.js';
import { maskPlan } from '../../mask/plan.js';
import { listRevisions } from '../../records/history.js';
import type { Revision } from '../../records/types.js';
import type { Release } from '../../stack/model.js';
import { deferCleanupHooks, runPrepareHooks } from '../hooks/command-hooks.js';
import type { Clusters } from '../runtime/clusters.js';
import type { PlanningOptions, PlanOptions } from '../runtime/options.js';
import { inRun, type Run } from '../runtime/run.js';
import { type LoadedStack, type Runtime, requireSelection, runtimeOf } from '../runtime/runtime.js';
import { type DeclaredTarget, idOf, releasesNamed, type Target, targetsOf } from '../runtime/targets.js';
import { digestChanges } from './digest.js';
import { gatherForDeploy, gatherRecords } from './release.js';
import { chooseClusters, hasSucceeded } from './rollback-clusters.js';
import { planStack, type StackRequest } from './stack.js';
import { releaseHasChanges, toPlan } from './to-public.js';
import type { ReleaseInput, ReleaseIntent, StackChangeSet } from './types.js';

/** A plan, and the handle by which `apply` carries it out. */
export interface PreparedPlan {
  /** Masked, unless `showSecrets` was set. */
  readonly plan: Plan;
  readonly hasChanges: boolean;
  /** Whether an error among the plan's problems keeps it from being applied. */
  readonly blocked: boolean;
}

/** All that stands behind a `PreparedPlan`. */
export interface PlanInternals {
  runtime: Runtime;
  clusters: Clusters;
  stackChanges: StackChangeSet;
  unmasked: Plan;
}

const pending = new WeakMap<PreparedPlan, PlanInternals>();

/** A plan is applied once: afterwards it describes a cluster that is no more. */
export function takeInternals(prepared: PreparedPlan): PlanInternals {
  const internals = internalsOf(prepared);
  pending.delete(prepared);
  return internals;
}

export function internalsOf(prepared: PreparedPlan): PlanInternals {
  const internals = pending.get(prepared);
  if (internals) return internals;
  throw new KeelsonError('bad-argument', 'this is not a prepared plan, or it was applied already', {
    hint: 'pass the value that `plan` gave, once',
  });
}

/** Works out what `apply` would do. It writes nothing to the cluster. */
export function plan(stack: LoadedStack, options: PlanOptions = {}): Promise<PreparedPlan> {
  const verb = options.purpose ?? 'apply';
  return inRun(runtimeOf(stack), options, async (run) => {
    const releases = selectedReleases(run);
    await runPrepareHooks(releases, verb, run);
    const targets = targetsOf(releases, run);
    const gather = (target: DeclaredTarget) =>
      target.declared.installed
        ? gatherForDeploy(target, run)
        : gatherFor(target, { type: 'uninstall', reason: 'not-installed' }, run);
    const prepared = await preparePlan({ verb, options, targets, gather }, run);
    const installed = releases.filter((release) => release.installed);
    if (verb === 'diff') deferCleanupHooks(installed, verb, run);
    return prepared;
  });
}

export interface DestroyOptions extends PlanningOptions {
  /** As `NAME` or `NAMESPACE/NAME`. Default: every selected release. */
  release?: string;
}

/** Works out what uninstalling releases would do. */
export function planDestroy(stack: LoadedStack, options: DestroyOptions = {}): Promise<PreparedPlan> {
  return inRun(runtimeOf(stack), options, async (run) => {
    const single = options.release !== undefined;
    const releases = single ? releasesNamed(options.release, run.runtime) : selectedReleases(run);
    await runPrepareHooks(releases.toReversed(), 'destroy', run);
    const targets = targetsOf(releases, run).map((target) => {
      const { declared, settings } = target;
      const timeout = run.runtime.options.settings?.timeout ?? declared.destroyTimeout ?? settings.timeout;
      return { ...target, settings: { ...settings, timeout } };
    });
    const gather = (target: Target) => gatherFor(target, { type: 'uninstall', reason: 'requested' }, run);
    return preparePlan({ verb: 'destroy', options, targets, single, gather }, run);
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
      throw new KeelsonError('ambiguous-release', 'each cluster numbers the revisions of a release for itself', {
        hint: `choose one with --kube-context: ${targets.map(({ context }) => context).join(', ')}`,
      });
    }
    const revisionsOf = (target: Target) => listRevisions(run.clusters.client(target.context).reader, idOf(target));
    const gather = async (target: Target) => {
      const to = chooseRevision(target, await revisionsOf(target), options.revision);
      return gatherFor(target, { type: 'rollback', to }, run);
    };
    const chosen = await chooseClusters(targets, revisionsOf, run);
    return preparePlan({ verb: 'rollback', options, ...chosen, single: true, gather }, run);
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

/** A named stack that declares nothing may still have releases in the cluster to tell of. */
function selectedReleases(run: Run): Release[] {
  const { stack, selected, options } = run.runtime;
  const mayBeEmpty = stack.name !== undefined && !options.selectors?.length;
  return mayBeEmpty ? selected : requireSelection(run.runtime);
}

async function gatherFor(target: Target, intent: ReleaseIntent, run: Run): Promise<ReleaseInput> {
  return { target, intent, ...(await gatherRecords(target, run)) };
}

async function preparePlan(request: StackRequest, run: Run): Promise<PreparedPlan> {
  const { runtime, clusters } = run;
  const stackChanges = await planStack(request, run);
  const { releases, problems } = stackChanges;
  if (releases.length === 0 && !problems.some(({ release }) => release !== undefined)) requireSelection(runtime);

  const hasChanges = releases.some(releaseHasChanges);
  // The digest is slow by design. It is worked out on another thread while the plan is described and masked.
  const digesting = hasChanges ? digestChanges(releases) : undefined;
  const described = toPlan(stackChanges, run);
  const masked = request.options.showSecrets ? described : maskPlan(described, runtime.secrets);
  const secretDigest = await digesting;
  const unmasked = { ...described, secretDigest };
  const shown = { ...masked, secretDigest };
  // A copy, so that nothing a caller does to the plan can change what is applied.
  const prepared = {
    plan: stringifiable(parseExactJson(stringifyExactJson(shown)) as Plan),
    hasChanges,
    blocked: problems.some(isError),
  };
  pending.set(prepared, { runtime, clusters, stackChanges, unmasked });
  return prepared;
}
