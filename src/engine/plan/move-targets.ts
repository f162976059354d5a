// An object that leaves a selected release may have moved to one that is not selected.

import { KeelsonError } from '../../core/errors.js';
import { type Consents, consentFlag, isConsented } from '../../core/model/consent.js';
import { formatRef, type KubeObject, type ObjectRef, refOf } from '../../core/model/object.js';
import { formatRelease } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import { firstLineOf } from '../../core/text/truncate.js';
import type { MoveTarget } from '../../plan/compare/cross-release.js';
import { Catalog } from '../../plan/context/catalog.js';
import { deployAction } from '../../plan/release/reasons.js';
import type { ObjectChange } from '../../plan/types.js';
import { readRecords } from '../../records/history.js';
import type { ReleaseRecords } from '../../records/types.js';
import { readableObjects } from '../../yaml/manifest.js';
import { readIfServed, viewCluster } from '../render/cluster-view.js';
import { prepare } from '../render/prepare.js';
import { recallSecrets } from '../runtime/known-secrets.js';
import type { Run } from '../runtime/run.js';
import { mapLimited } from '../runtime/schedule.js';
import { aboutRelease, type DeclaredTarget, idOf, reachableTargets, type Target } from '../runtime/targets.js';
import type { PlannedRelease } from './types.js';

/** A release of which it is not known what it wants. */
interface Unrendered {
  name: string;
  /** Completes "…, which". */
  reason: string;
  /** Where it may want objects, besides cluster-scoped ones. Absent means anywhere. */
  namespaces?: Set<string>;
}

interface MoveTargets {
  moveTargets: MoveTarget[];
  unrendered: Unrendered[];
}

/**
 * What the other declared releases of a cluster render. They are loaded only if one of `settled`, the releases that
 * were planned for that cluster, would delete an object.
 */
export async function findMoveTargets(settled: PlannedRelease[], chosen: Target[], run: Run): Promise<MoveTargets> {
  const deleting = settled.find(({ changeSet }) => changeSet.objectChanges.some(deletesFromManifest));
  if (!deleting) return { moveTargets: [], unrendered: [] };
  const cluster = run.clusters.clusterOf(deleting.target.context);
  const taken = new Set(chosen.map(({ declared }) => declared));
  const others = reachableTargets(run).filter(
    ({ declared, context }) =>
      declared.enabled && declared.installed && !taken.has(declared) && run.clusters.clusterOf(context) === cluster,
  );
  const found = await mapLimited(others, run.concurrency, async (target): Promise<MoveTargets> => {
    let records: ReleaseRecords | undefined;
    try {
      records = await readRecords(run.clusters.client(target.context).reader, idOf(target));
      return { moveTargets: await objectsWantedBy(target, records, run), unrendered: [] };
    } catch (error) {
      if (!(error instanceof KeelsonError) || run.signal?.aborted) throw error;
      const name = formatRelease(idOf(target));
      const reason = `is not selected and does not render: ${firstLineOf(error.message)}`;
      return { moveTargets: [], unrendered: [{ name, reason, namespaces: namespacesOf(target, records) }] };
    }
  });
  const late = settled
    .filter(({ awaitsHooks }) => awaitsHooks)
    .map(({ target, changeSet }) => ({
      name: formatRelease(changeSet.release),
      reason: 'does not render until hooks have run',
      namespaces: namespacesOf(target, changeSet.records),
    }));
  const unrendered = [...found.flatMap((one) => one.unrendered), ...late];
  return { moveTargets: found.flatMap(({ moveTargets }) => moveTargets), unrendered };
}

async function objectsWantedBy(target: DeclaredTarget, records: ReleaseRecords, run: Run): Promise<MoveTarget[]> {
  const { namespace, settings } = target;
  const { reader } = run.clusters.client(target.context);
  const release = idOf(target);
  recallSecrets(records, run.runtime.secrets);
  const prepared = await prepare(target.declared, { ...target, records }, run);
  const isInstall = deployAction(records) === 'install';
  const { rendered } = await prepared.render({
    namespace,
    revision: (records.last?.number ?? 0) + 1,
    isInstall,
    isUpgrade: !isInstall,
    cluster: await viewCluster(reader, run.runtime.options),
    generated: {
      remembered: records.state?.generated,
      previous: records.active[0],
      readLive: (ref) => readIfServed(reader, ref),
    },
  });
  const catalog = new Catalog(await reader.discover(), []);
  const wanting = (origin: MoveTarget['origin'], objects: KubeObject[]) =>
    objects.map((object) => ({ ref: refOf(catalog.place(object, namespace)), release, origin }));
  const crds = settings.skipCRDs ? [] : rendered.crds.flatMap(({ objects }) => objects);
  return [...wanting('manifest', rendered.objects), ...wanting('crds', crds)];
}

/** An unrendered release is taken to stay in the namespaces that it is in, unless it has never been installed. */
function namespacesOf({ namespace }: Target, records: ReleaseRecords | undefined): Set<string> | undefined {
  if (records?.active.length === 0) return undefined;
  const objects = records?.active.flatMap(({ manifest }) => readableObjects(manifest)) ?? [];
  return new Set([namespace, ...objects.map(({ metadata }) => metadata.namespace || namespace)]);
}

/**
 * A delete needs consent where a release that does not render may have taken the object over. Others go ahead, since
 * whoever deploys to one namespace need not hold the keys to the values of the rest.
 * A rollback is for when things are broken, so it only warns: what holds data needs the consent in any case.
 */
export function uncheckedDeletes(
  { target, changeSet }: PlannedRelease,
  unrendered: Unrendered[],
  consents: Consents,
): Problem[] {
  const { release, settings, objectChanges } = changeSet;
  const deleted = objectChanges.filter(deletesFromManifest).map(({ ref }) => ref);
  const hasConsent = (ref: ObjectRef) => settings.allowDataLoss || isConsented(consents.allowDataLoss, release, ref);
  const mayWant = ({ namespaces }: Unrendered, { namespace }: ObjectRef) =>
    !namespace || !namespaces || namespaces.has(namespace);
  const inReach = deleted.filter((ref) => unrendered.some((other) => mayWant(other, ref)));
  const blocked = changeSet.action === 'rollback' ? [] : inReach.filter((ref) => !hasConsent(ref));
  const refs = blocked.length > 0 ? blocked : inReach;
  const [first, ...more] = refs;
  const [suspect, ...others] = unrendered.filter((other) => refs.some((ref) => mayWant(other, ref)));
  if (!first || !suspect) return [];
  const object = formatRef(first);
  const subject = more.length > 0 ? `${object} and ${more.length} more are` : `${object} is`;
  const where = others.length > 0 ? `one of ${others.length + 1} releases, such as ${suspect.name}` : suspect.name;
  const message = `${subject} to be deleted, but may have moved to ${where}, which ${suspect.reason}`;
  const fix = `make ${others.length > 0 ? 'them' : suspect.name} render, so that what has moved is handed over`;
  const flag = consentFlag('allowDataLoss', release, more.length > 0 ? undefined : first);
  const problem: Problem =
    blocked.length > 0
      ? { severity: 'error', code: 'move-unchecked', message, hint: `${fix}; or, if nothing has, pass ${flag}`, object }
      : { severity: 'warning', code: 'move-unchecked', message, hint: fix, object };
  return aboutRelease(target, [problem]);
}

function deletesFromManifest({ action, origin }: ObjectChange): boolean {
  return action === 'delete' && origin === 'manifest';
}

/** A move to a release that is not selected shows nowhere else in the plan. */
export function handoversIn({ target, changeSet }: PlannedRelease, moveTargets: MoveTarget[]): Problem[] {
  return changeSet.objectChanges.flatMap(({ ref, movesTo }) => {
    const to = movesTo && formatRelease(movesTo);
    if (!to || !moveTargets.some(({ release }) => formatRelease(release) === to)) return [];
    const object = formatRef(ref);
    const message = `${object} is not deleted but handed over to ${to}, which renders it and is not selected`;
    const hint = `apply ${to} to finish the move`;
    return aboutRelease(target, [{ severity: 'warning', code: 'handed-over', message, hint, object }]);
  });
}
