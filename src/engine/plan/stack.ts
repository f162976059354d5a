import type { Consents } from '../../core/model/consent.js';
import { formatRelease } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import { withoutLosses } from '../../plan/changes/partial-rollback.js';
import { checkAcrossReleases, type MoveTarget } from '../../plan/compare/cross-release.js';
import { plannedObjectsOf } from '../../plan/context/planned-objects.js';
import { preflight } from '../../plan/preflight/preflight.js';
import type { ReleaseChangeSet } from '../../plan/types.js';
import type { Release } from '../../stack/model.js';
import { hooksFor } from '../hooks/command-hooks.js';
import type { PlanOptions } from '../runtime/options.js';
import type { Run } from '../runtime/run.js';
import { allEnded, mapLimited, predecessorsIn, runSchedule } from '../runtime/schedule.js';
import { aboutRelease, type DeclaredTarget, problemsOfFailure, refuseAliases } from '../runtime/targets.js';
import type { Verb } from '../runtime/verbs.js';
import { assignRounds } from './cluster-order.js';
import { warnOfLeftVolumes } from './left-volumes.js';
import { findMoveTargets, handoversIn, uncheckedDeletes } from './move-targets.js';
import { findLeftovers } from './prune.js';
import { gatherRecords, planFromInput, problemsOf } from './release.js';
import { inTerminatingNamespaces } from './terminating-namespaces.js';
import { releaseHasChanges } from './to-public.js';
import type { PlannedRelease, ReleaseInput, StackChangeSet } from './types.js';

export interface StackRequest {
  verb: Verb;
  options: PlanOptions;
  targets: DeclaredTarget[];
  /** Whether one release was asked for by name, so that the rest of the stack is of no concern. */
  single?: boolean;
  /** What was found while the targets were chosen. */
  problems?: Problem[];
  gather(target: DeclaredTarget): Promise<ReleaseInput>;
}

export async function planStack(request: StackRequest, run: Run): Promise<StackChangeSet> {
  const { verb, options, targets } = request;
  const { stack, options: loadOptions } = run.runtime;
  const rounds = assignRounds(targets, run.runtime);
  const contexts = contextsOf(request, run);
  await run.clusters.identify(contexts);
  refuseAliases(targets, run);
  const staying = verb === 'destroy' ? [] : targets.filter((target) => target.declared.installed);
  const [, declared, leftovers, toDelete] = await allEnded([
    // A cluster that cannot be reached is one failure, not one for each of its releases.
    Promise.all(contexts.map((context) => run.clusters.client(context).discover())),
    planDeclared(request, run),
    planLeftovers(request, contexts, run),
    inTerminatingNamespaces(staying, run),
  ]);

  const planned = [...declared.releases, ...leftovers.releases];
  const clusters = await allEnded(
    [...new Set(contexts.map((context) => run.clusters.clusterOf(context)))].map((cluster) =>
      checkCluster(cluster, inCluster(planned, cluster, run), request, run),
    ),
  );
  const settled = clusters.flatMap((cluster) => cluster.releases);
  const releases = contexts.flatMap((context) => settled.filter(({ target }) => target.context === context));
  const renderedAll = verb !== 'destroy' && verb !== 'rollback' && !loadOptions.selectors?.length;
  const missingRights = clusters.flatMap((cluster) => cluster.missingRights);
  const problems = [
    ...stack.problems,
    ...(request.problems ?? []),
    ...declared.problems,
    ...toDelete,
    ...releases.flatMap((release) => problemsOf(release, options)),
    ...clusters.flatMap((cluster) => cluster.problems),
    ...noticeOfRights(missingRights),
    ...leftovers.problems,
    ...(renderedAll && declared.problems.length === 0 ? (stack.problemsAfterRender?.() ?? []) : []),
  ];
  const moveTargets = new Map(clusters.map((one) => [one.cluster, one.moveTargets]));
  return {
    verb,
    options,
    contexts,
    rounds,
    releases,
    disowned: leftovers.disowned,
    moveTargets,
    problems,
    missingRights,
  };
}

/** Those that go to the cluster of `context`, by that context or another. */
export function inCluster(releases: PlannedRelease[], context: string, { clusters }: Run): PlannedRelease[] {
  const cluster = clusters.clusterOf(context);
  return releases.filter(({ target }) => clusters.clusterOf(target.context) === cluster);
}

async function checkCluster(cluster: string, planned: PlannedRelease[], request: StackRequest, run: Run) {
  const { options, targets } = request;
  const amongThemselves = checkTogether(planned, options);
  const { moveTargets, unrendered } = await findMoveTargets(amongThemselves, targets, run);
  const releases = (moveTargets.length > 0 ? checkTogether(planned, options, moveTargets) : amongThemselves).map(
    withoutDataLoss,
  );
  const problems = releases.flatMap((one) => [
    ...uncheckedDeletes(one, unrendered, options),
    ...handoversIn(one, moveTargets),
  ]);
  const [ofVolumes, { missingRights, ...checked }] = await Promise.all([
    warnOfLeftVolumes(releases, run),
    preflight(
      inOrderOfApply(releases, run),
      run.clusters.client(releases.find(releaseHasChanges)?.target.context ?? cluster).reader,
    ),
  ]);
  return { cluster, releases, moveTargets, missingRights, problems: [...problems, ...ofVolumes, ...checked.problems] };
}

/** Removals come first, and pruning last. */
function inOrderOfApply(releases: PlannedRelease[], { runtime }: Run): ReleaseChangeSet[] {
  const places = new Map<Release | undefined, number>(runtime.graph.order.map((release, at) => [release, at]));
  const placeOf = ({ target: { declared }, intent }: PlannedRelease) =>
    declared && intent.type === 'uninstall' ? -1 : (places.get(declared) ?? places.size);
  return releases.toSorted((a, b) => placeOf(a) - placeOf(b)).map(({ changeSet }) => changeSet);
}

/** Someone who may only read gets a plan all the same, since another may apply it. */
function noticeOfRights(missing: Problem[]): Problem[] {
  if (missing.length === 0) return [];
  const more = missing.length > 1 ? `, and ${missing.length - 1} more` : '';
  const message = `your rights are not enough to apply this plan: ${missing[0]?.message}${more}`;
  return [{ severity: 'notice', code: 'rights-missing', message, hint: 'apply names them all, and writes nothing' }];
}

/** Weighs the releases of one cluster against each other and against the consents. */
export function checkTogether(
  releases: PlannedRelease[],
  consents: Consents,
  moveTargets?: MoveTarget[],
): PlannedRelease[] {
  const changeSets = checkAcrossReleases(
    releases.map(({ changeSet }) => changeSet),
    consents,
    moveTargets,
  );
  return releases.map((release, index) => ({ ...release, changeSet: changeSets[index] ?? release.changeSet }));
}

/** Comes after settling with the heirs, since an object that another release takes over is not lost. */
export function withoutDataLoss(release: PlannedRelease): PlannedRelease {
  return { ...release, changeSet: withoutLosses(release.changeSet) };
}

function contextsOf({ verb, single, targets }: StackRequest, { runtime, clusters }: Run): string[] {
  const used = new Set(targets.map(({ context }) => context));
  const { name, contexts: listed } = runtime.stack;
  // A cluster that has lost its last release may still hold some to report.
  const searchesAll = name !== undefined && !single && !runtime.options.selectors?.length;
  const contexts = [...new Set([...listed.filter((context) => searchesAll || used.has(context)), ...used])];
  if (verb === 'destroy') contexts.reverse();
  return contexts.length > 0 ? contexts : [clusters.access(runtime.options.kubeContext).context];
}

interface Planning {
  releases: PlannedRelease[];
  problems: Problem[];
}

/** Everything is read and prepared at once; only rendering and planning wait for the releases before. */
async function planDeclared({ options, targets, gather }: StackRequest, run: Run): Promise<Planning> {
  const problems = new Map<Release, Problem[]>();
  const planned = new Map<Release, PlannedRelease>();
  const inputs = new Map(targets.map((target) => [target.declared, attempt(target, () => gather(target))]));
  const steps = run.runtime.graph.schedule(inputs.keys());
  const predecessorsOf = predecessorsIn(steps);
  const gathering = allEnded([...inputs.values()]);

  async function attempt<T>(target: DeclaredTarget, step: () => Promise<T>): Promise<T | undefined> {
    try {
      return await step();
    } catch (error) {
      problems.set(target.declared, problemsOfFailure(target, error, run));
      return undefined;
    }
  }

  async function planInOrder(declared: Release): Promise<boolean> {
    const input = await inputs.get(declared);
    if (!input) return false;
    const earlier = predecessorsOf(declared).flatMap((other) => planned.get(other) ?? []);
    const neighbours = inCluster(earlier, input.target.context, run);
    const plannedObjects = plannedObjectsOf(neighbours.map(({ changeSet }) => changeSet));
    const kindsMayArrive = mayBringKinds(declared, earlier);
    const target = { ...input.target, declared };
    const release = await attempt(target, () =>
      planFromInput(input, { options, plannedObjects, neighbours, kindsMayArrive }, run).catch(async (error) =>
        (await import('./postponed.js')).postponeRelease({ input, error, earlier, options, plannedObjects }, run),
      ),
    );
    if (release) planned.set(declared, release);
    run.emit({ type: 'planning', done: planned.size + problems.size, total: targets.length });
    return release !== undefined;
  }

  const skip = (declared: Release, cause: Release) => {
    const message = `${formatRelease(declared)} is not planned, since it needs ${formatRelease(cause)}`;
    const notPlanned = aboutRelease(declared, [{ severity: 'error', code: 'needs-not-planned', message }]);
    problems.set(declared, problems.get(declared) ?? notPlanned);
  };
  await allEnded([gathering, runSchedule(steps, { concurrency: run.concurrency, run: planInOrder, skip })]);
  return {
    releases: targets.flatMap(({ declared }) => planned.get(declared) ?? []),
    problems: targets.flatMap(({ declared }) => problems.get(declared) ?? []),
  };
}

/** A hook command can install CRDs, and what it does is not predicted. */
function mayBringKinds({ settings, hooks }: Release, earlier: PlannedRelease[]): boolean {
  return (
    settings.allowUnknownKinds ||
    hooksFor(hooks, 'preapply', 'presync').length > 0 ||
    earlier.some(({ awaitsHooks }) => awaitsHooks) ||
    earlier.some(({ target }) => hooksFor(target.declared?.hooks, 'preapply', 'presync', 'postsync').length > 0)
  );
}

async function planLeftovers({ verb, options, single }: StackRequest, contexts: string[], run: Run) {
  if (single) return { releases: [], disowned: [], problems: [] };
  const search = { contexts, prune: options.prune, destroying: verb === 'destroy' };
  const { pruned, disowned, problems } = await findLeftovers(search, run);
  const releases = await mapLimited(pruned, run.concurrency, async (target) => {
    const intent = { type: 'uninstall', reason: 'pruned' } as const;
    return planFromInput({ target, intent, ...(await gatherRecords(target, run)) }, { options }, run);
  });
  return { releases, disowned, problems };
}
