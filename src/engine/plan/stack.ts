import type { Consents } from '../../core/model/consent.js';
import { formatRelease } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import { withoutLosses } from '../../plan/changes/partial-rollback.js';
import { type Heir, settleReleases } from '../../plan/compare/cross-release.js';
import { outlookOf } from '../../plan/context/planned-objects.js';
import { preflight } from '../../plan/preflight/preflight.js';
import type { ReleaseWork } from '../../plan/types.js';
import type { Release } from '../../stack/model.js';
import { hooksFor } from '../hooks/command-hooks.js';
import type { PlanOptions } from '../runtime/options.js';
import type { Run } from '../runtime/run.js';
import { allEnded, mapLimited, predecessorsIn, runSchedule } from '../runtime/schedule.js';
import { aboutRelease, type DeclaredTarget, problemsOfFailure, refuseAliases } from '../runtime/targets.js';
import type { Verb } from '../runtime/verbs.js';
import { assignRounds } from './cluster-order.js';
import { warnOfLeftVolumes } from './left-volumes.js';
import { findHeirs, handoversIn, uncheckedDeletes } from './move-targets.js';
import { findLeftovers } from './prune.js';
import { gatherRecords, planOne, problemsOf } from './release.js';
import { inTerminatingNamespaces } from './terminating-namespaces.js';
import { changes } from './to-public.js';
import type { PlannedRelease, ReleaseInput, StackWork } from './types.js';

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

export async function planStack(request: StackRequest, run: Run): Promise<StackWork> {
  const { verb, options, targets } = request;
  const { stack, options: loadOptions } = run.project;
  const rounds = assignRounds(targets, run.project);
  const contexts = contextsOf(request, run);
  await run.clusters.identify(contexts);
  refuseAliases(targets, run);
  const staying = verb === 'destroy' ? [] : targets.filter((target) => target.declared.installed);
  const [, declared, leftovers, doomed] = await allEnded([
    // A cluster that cannot be reached is one failure, not one for each of its releases.
    Promise.all(contexts.map((context) => run.clusters.client(context).discover())),
    planDeclared(request, run),
    planLeftovers(request, contexts, run),
    inTerminatingNamespaces(staying, run),
  ]);

  const planned = [...declared.releases, ...leftovers.releases];
  const clusters = await allEnded(
    [...new Set(contexts.map((context) => run.clusters.clusterOf(context)))].map((cluster) =>
      settleCluster(cluster, inCluster(planned, cluster, run), request, run),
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
    ...doomed,
    ...releases.flatMap((release) => problemsOf(release, options)),
    ...clusters.flatMap((cluster) => cluster.problems),
    ...noticeOfRights(missingRights),
    ...leftovers.problems,
    ...(renderedAll && declared.problems.length === 0 ? (stack.problemsAfterRender?.() ?? []) : []),
  ];
  const heirs = new Map(clusters.map((one) => [one.cluster, one.heirs]));
  return { verb, options, contexts, rounds, releases, disowned: leftovers.disowned, heirs, problems, missingRights };
}

/** Those that go to the cluster of `context`, by that context or another. */
export function inCluster(releases: PlannedRelease[], context: string, { clusters }: Run): PlannedRelease[] {
  const cluster = clusters.clusterOf(context);
  return releases.filter(({ target }) => clusters.clusterOf(target.context) === cluster);
}

async function settleCluster(cluster: string, planned: PlannedRelease[], request: StackRequest, run: Run) {
  const { options, targets } = request;
  const amongThemselves = settle(planned, options);
  const { heirs, unrendered } = await findHeirs(amongThemselves, targets, run);
  const releases = (heirs.length > 0 ? settle(planned, options, heirs) : amongThemselves).map(sparingData);
  const problems = releases.flatMap((one) => [
    ...uncheckedDeletes(one, unrendered, options),
    ...handoversIn(one, heirs),
  ]);
  const [ofVolumes, { missingRights, ...checked }] = await Promise.all([
    warnOfLeftVolumes(releases, run),
    preflight(
      inOrderOfApply(releases, run),
      run.clusters.client(releases.find(changes)?.target.context ?? cluster).reader,
    ),
  ]);
  return { cluster, releases, heirs, missingRights, problems: [...problems, ...ofVolumes, ...checked.problems] };
}

/** Removals come first, and pruning last. */
function inOrderOfApply(releases: PlannedRelease[], { project }: Run): ReleaseWork[] {
  const places = new Map<Release | undefined, number>(project.graph.order.map((release, at) => [release, at]));
  const placeOf = ({ target: { declared }, goal }: PlannedRelease) =>
    declared && goal.type === 'uninstall' ? -1 : (places.get(declared) ?? places.size);
  return releases.toSorted((a, b) => placeOf(a) - placeOf(b)).map(({ work }) => work);
}

/** Someone who may only read gets a plan all the same, since another may apply it. */
function noticeOfRights(missing: Problem[]): Problem[] {
  if (missing.length === 0) return [];
  const more = missing.length > 1 ? `, and ${missing.length - 1} more` : '';
  const message = `your rights are not enough to apply this plan: ${missing[0]?.message}${more}`;
  return [{ severity: 'notice', code: 'rights-missing', message, hint: 'apply names them all, and writes nothing' }];
}

/** Weighs the releases of one cluster against each other and against the consents. */
export function settle(releases: PlannedRelease[], consents: Consents, heirs?: Heir[]): PlannedRelease[] {
  const works = settleReleases(
    releases.map(({ work }) => work),
    consents,
    heirs,
  );
  return releases.map((release, index) => ({ ...release, work: works[index] ?? release.work }));
}

/** Comes after settling with the heirs, since an object that another release takes over is not lost. */
export function sparingData(release: PlannedRelease): PlannedRelease {
  return { ...release, work: withoutLosses(release.work) };
}

function contextsOf({ verb, single, targets }: StackRequest, { project, clusters }: Run): string[] {
  const used = new Set(targets.map(({ context }) => context));
  const { name, contexts: listed } = project.stack;
  // A cluster that has lost its last release may still hold some to report.
  const searchesAll = name !== undefined && !single && !project.options.selectors?.length;
  const contexts = [...new Set([...listed.filter((context) => searchesAll || used.has(context)), ...used])];
  if (verb === 'destroy') contexts.reverse();
  return contexts.length > 0 ? contexts : [clusters.access(project.options.kubeContext).context];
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
  const steps = run.project.graph.schedule(inputs.keys());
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

  async function planInTurn(declared: Release): Promise<boolean> {
    const input = await inputs.get(declared);
    if (!input) return false;
    const earlier = predecessorsOf(declared).flatMap((other) => planned.get(other) ?? []);
    const neighbours = inCluster(earlier, input.target.context, run);
    const outlook = outlookOf(neighbours.map(({ work }) => work));
    const kindsMayArrive = mayBringKinds(declared, earlier);
    const target = { ...input.target, declared };
    const release = await attempt(target, () =>
      planOne(input, { options, outlook, neighbours, kindsMayArrive }, run).catch(async (error) =>
        (await import('./postponed.js')).planLater({ input, error, earlier, options, outlook }, run),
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
  await allEnded([gathering, runSchedule(steps, { concurrency: run.concurrency, run: planInTurn, skip })]);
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
    const goal = { type: 'uninstall', reason: 'pruned' } as const;
    return planOne({ target, goal, ...(await gatherRecords(target, run)) }, { options }, run);
  });
  return { releases, disowned, problems };
}
