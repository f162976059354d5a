import { hasCode } from '../../core/errors.js';
import { isError, type Problem } from '../../core/problem.js';
import { readAhead } from '../../plan/context/prefetch.js';
import { planRelease } from '../../plan/release/plan-release.js';
import { deployAction } from '../../plan/release/reasons.js';
import type { Operation, PlannedObjects, ReleaseChangeSet } from '../../plan/types.js';
import { readRecords } from '../../records/history.js';
import type { ReleaseRecords, Revision } from '../../records/types.js';
import type { Renewal } from '../../render/types.js';
import { hooksFor } from '../hooks/command-hooks.js';
import { blockingChangedImages } from '../render/changed-images.js';
import { type ObservedView, viewCluster } from '../render/cluster-view.js';
import { FreshValues } from '../render/fresh-values.js';
import { renderInCluster } from '../render/in-cluster.js';
import { mayReuseValues, prepare } from '../render/prepare.js';
import { strictly } from '../render/strict.js';
import { learnSecrets, noteReturningSecrets, noteSecretObjects, recallSecrets } from '../runtime/known-secrets.js';
import type { PlanOptions } from '../runtime/options.js';
import type { Run } from '../runtime/run.js';
import { aboutRelease, type DeclaredTarget, idOf, type Target } from '../runtime/targets.js';
import { respectClaims } from './claimed-releases.js';
import { renewalFor } from './renewal.js';
import type { PlannedRelease, ReleaseInput, RevisionFacts } from './types.js';

interface ReleasePlanOptions {
  options: PlanOptions;
  plannedObjects?: PlannedObjects;
  /** The releases behind the outlook. */
  neighbours?: PlannedRelease[];
  /** Whether something that runs before its turn may add kinds to the cluster. */
  kindsMayArrive?: boolean;
  earlier?: PlannedRelease;
  renew?: Renewal;
}

/** Reads a release's records and prepares its source side by side, and starts reading its objects. */
export async function gatherForDeploy(target: DeclaredTarget, run: Run): Promise<ReleaseInput> {
  const reading = gatherRecords(target, run);
  const past = mayReuseValues(target.declared, run) ? (await reading).records : undefined;
  const [{ records, live }, prepared] = await Promise.all([
    reading,
    prepare(target.declared, { ...target, records: past }, run),
  ]);
  return { target, intent: { type: 'deploy', prepared }, records, live };
}

export async function gatherRecords(target: Target, run: Run): Promise<Pick<ReleaseInput, 'records' | 'live'>> {
  const { reader } = run.clusters.client(target.context);
  const reading = readRecords(reader, idOf(target));
  const [records, live] = await Promise.all([reading, readAhead(reader, reading)]);
  recallSecrets(records, run.runtime.secrets);
  return { records, live };
}

export async function planFromInput(
  input: ReleaseInput,
  planOptions: ReleasePlanOptions,
  run: Run,
): Promise<PlannedRelease> {
  return respectClaims(await planIntent(input, planOptions, run), planOptions.options, run.runtime);
}

async function planIntent(input: ReleaseInput, planOptions: ReleasePlanOptions, run: Run): Promise<PlannedRelease> {
  const { target, intent } = input;
  if (intent.type === 'deploy') return planDeploy({ ...input, intent }, planOptions, run);
  const changeSet = await planOperation(intent, input, planOptions, run);
  // An uninstall shows no content, unless a hook prints some.
  if (planOptions.earlier || (intent.type === 'uninstall' && changeSet.hooks.length === 0))
    return { target, intent, changeSet };
  const { secrets } = run.runtime;
  const findings = [...changeSet.findings, ...(await learnSecrets(target, input.records, secrets))];
  noteReturningSecrets(changeSet, secrets);
  return { target, intent, changeSet: { ...changeSet, findings } };
}

type DeployInput = ReleaseInput & { intent: { type: 'deploy' } };

/**
 * Renders as the last revision was rendered to see whether anything changed, and as the next one only if so.
 * Otherwise a chart that prints its revision number would never be up to date.
 */
async function planDeploy(input: DeployInput, planOptions: ReleasePlanOptions, run: Run): Promise<PlannedRelease> {
  const { last } = input.records;
  const isInstall = deployAction(input.records) === 'install';
  const next = { revision: (last?.number ?? 0) + 1, isInstall, isUpgrade: !isInstall };
  const planAs = (as: RevisionFacts, earlier = planOptions.earlier) =>
    renderAndPlan(input, as, { ...planOptions, earlier }, run);

  const mayBeUnchanged = last?.status === 'deployed' && planOptions.options.purpose !== 'sync';
  const first = await planAs(mayBeUnchanged ? asRecorded(last) : next).catch((error) => {
    // A chart may refuse to render as a first install once its objects exist, and still upgrade well.
    if (mayBeUnchanged && hasCode(error, 'template-failed')) return planAs(next);
    throw error;
  });
  if (first.changeSet.action === 'none') return first;
  const upcoming = first.render?.readsRevision && first.render.as !== next ? await planAs(next, first) : first;
  // `sync` has renewed all that may be.
  const renew = planOptions.options.purpose === 'sync' ? undefined : renewalFor(first, upcoming);
  if (!renew) return upcoming;
  const renewed = await renderAndPlan(input, next, { ...planOptions, earlier: upcoming, renew }, run);
  // The new values follow from the revision, and are no reason for it.
  return { ...renewed, changeSet: { ...renewed.changeSet, reasons: upcoming.changeSet.reasons } };
}

function asRecorded({ number: own, description }: Revision): RevisionFacts {
  // A rollback copies the manifest that was rendered for an earlier revision.
  const number = Number(/^Rollback to (\d+)$/.exec(description)?.[1] ?? own);
  const isInstall = number === 1 || description === 'Install complete';
  return { revision: number, isInstall, isUpgrade: !isInstall };
}

function sameRevision(a: RevisionFacts, b: RevisionFacts): boolean {
  return a.revision === b.revision && a.isInstall === b.isInstall;
}

async function renderAndPlan(
  input: DeployInput,
  as: RevisionFacts,
  planOptions: ReleasePlanOptions,
  run: Run,
): Promise<PlannedRelease> {
  const { target, intent, records } = input;
  const { options, plannedObjects, neighbours, earlier } = planOptions;
  const { reader } = run.clusters.client(target.context);
  const view = await viewCluster(reader, { ...run.runtime.options, plannedObjects });
  const request = {
    prepared: intent.prepared,
    records,
    reader,
    view,
    as,
    refresh: options.purpose === 'sync',
    regenerate: options.regenerate,
    renew: planOptions.renew,
    ...(plannedObjects && neighbours && { lent: { plannedObjects, fresh: () => new FreshValues(neighbours) } }),
  };
  const render = reusableRender(earlier, { records, view, as }) ?? { ...(await renderInCluster(request)), view, as };
  const operation: Operation = {
    type: 'deploy',
    rendered: render.rendered,
    force: options.purpose === 'sync',
    reasons: render.generated.changes.length > 0 ? ['generated'] : [],
  };
  return { target, intent, render, changeSet: await planOperation(operation, input, planOptions, run) };
}

/** An earlier render, where nothing that it could have seen is different now. */
function reusableRender(
  earlier: PlannedRelease | undefined,
  now: { records: ReleaseRecords; view: ObservedView; as: RevisionFacts },
): PlannedRelease['render'] {
  const render = earlier?.render;
  if (!render || render.view.lookedUp || render.generated.memory !== undefined) return undefined;
  const same =
    earlier.changeSet.records.last?.number === now.records.last?.number &&
    (!render.readsRevision || sameRevision(render.as, now.as)) &&
    render.view.kubeVersion.gitVersion === now.view.kubeVersion.gitVersion &&
    (!render.readsApiVersions || sameMembers(render.view.apiVersions, now.view.apiVersions));
  return same ? render : undefined;
}

function sameMembers(a: readonly string[], b: readonly string[]): boolean {
  return a === b || (a.length === b.length && new Set([...a, ...b]).size === a.length);
}

async function planOperation(
  operation: Operation,
  { target, records, live }: ReleaseInput,
  { options, plannedObjects, kindsMayArrive = false, earlier }: ReleasePlanOptions,
  run: Run,
): Promise<ReleaseChangeSet> {
  const changeSet = await planRelease(
    {
      release: idOf(target),
      context: target.context,
      operation,
      records,
      settings: { ...target.settings, allowUnknownKinds: kindsMayArrive },
      plannedObjects,
      earlier: earlier?.changeSet,
      live,
      verifyAll: options.verifyAll,
      recover: options.recover,
      hasPostsync: target.declared && hooksFor(target.declared.hooks, 'postsync', 'cleanup').length > 0,
    },
    run.clusters.client(target.context).reader,
  );
  noteSecretObjects(changeSet, run.runtime.secrets);
  return run.clusters.warnings.addTo(changeSet);
}

/** All that rendering and planning found. */
export function problemsOf({ target, render, changeSet }: PlannedRelease, { strict }: PlanOptions): Problem[] {
  if (!render) return aboutRelease(target, changeSet.problems);
  const isRefused = changeSet.objectChanges.some(({ problems }) => problems.some(isError));
  const leavesHelm = changeSet.records.last?.writtenBy === 'helm' && changeSet.reasons.includes('manifest');
  const nulls = isRefused || leavesHelm ? render.ignoredNulls : [];
  return aboutRelease(target, [
    ...strictly(blockingChangedImages(render, changeSet), strict),
    ...nulls,
    ...changeSet.problems,
  ]);
}
