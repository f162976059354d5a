// As long as the volumes of an uninstalled release exist, its generated values are kept, since the data may need those
// passwords.

import { objectAt } from '../../core/data/json.js';
import { formatRef, type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { listNames } from '../../core/text/truncate.js';
import type { ClusterReader } from '../../kube/client.js';
import { isKind } from '../../objects/kinds.js';
import { fitsInSecret, keptValuesRef } from '../../records/kept-values.js';
import type { KeptValues, KeptVolume, ReleaseRecords, Revision } from '../../records/types.js';
import type { PlanContext } from '../context/context.js';
import { wasDeployed } from '../context/kept-secrets.js';
import type { ObjectChange } from '../object-change.js';
import { isDelete, isRendered } from '../object-change.js';
import { isFromChart, mayBeGenerated, wasGenerated } from '../safety/secret-keys.js';
import { LiveVolumes, volumesAfter, volumesOf } from '../safety/volumes.js';
import type { KeptObject, ReleaseChangeSet, ValuesToKeep } from '../types.js';
import { deployAction } from './reasons.js';

interface Keeping {
  toKeep?: ValuesToKeep;
  kept: KeptObject[];
  problems: Problem[];
}

/** Plans what an uninstall keeps. That includes what an earlier uninstall kept, or an interrupted try of this one. */
export async function planKeptValues(
  objectChanges: ObjectChange[],
  { request, reader, previous }: PlanContext,
): Promise<Keeping> {
  const { records, release } = request;
  const [last] = records.active;
  const nothing = { kept: [], problems: [] };
  if (!last || request.operation.type !== 'uninstall') return nothing;
  const generated = records.state?.generated;
  const secrets = objectChanges.flatMap(({ action, live }) =>
    action === 'delete' && live && isKind(live, 'Secret') && isWorthKeeping(live, last) ? [copyOf(live)] : [],
  );
  if (generated === undefined && secrets.length === 0 && !records.kept) return nothing;

  const live = new LiveVolumes(reader);
  const objects = previous.flatMap((set) => [...set.values()]);
  const [own, earlier] = await Promise.all([volumesOf(objects, release.namespace, live), stillKept(records, live)]);
  const older = earlier?.volumes.map((volume) => ({ volume, goesWith: [] })) ?? [];
  const toKeep: ValuesToKeep = {
    chart: last.chart.metadata.name,
    claims: records.state?.claims ?? [],
    generated: generated ?? earlier?.generated,
    secrets: lastOfEach([...(earlier?.secrets ?? []), ...secrets], (secret) => objectKey(refOf(secret))),
    volumes: lastOfEach([...older, ...own], ({ volume }) => objectKey(volume)),
  };
  const values = valuesKeptBy({ toKeep, objectChanges });
  if (!values) return { ...nothing, toKeep };

  const volumes = formatVolumes(values.volumes);
  const losesHome = objectChanges.some(
    ({ action, ref }) => action === 'delete' && isKind(ref, 'Namespace') && ref.name === release.namespace,
  );
  if (losesHome || !fitsInSecret(values)) {
    const cause = losesHome ? 'its namespace is deleted' : 'they do not fit into one Secret';
    const message = `the release's generated values cannot be kept for ${volumes}, since ${cause}`;
    const hint = 'copy its Secrets first if that data is still needed';
    return { kept: [], problems: [{ severity: 'warning', code: 'values-not-kept', message, hint }] };
  }
  const reason = `the release's generated values, kept for a reinstall while there is ${volumes}`;
  return { toKeep, kept: [{ ...keptValuesRef(release), reason }], problems: [] };
}

/** What an uninstall must save before it deletes anything. */
export function valuesKeptBy({
  toKeep,
  objectChanges,
}: Pick<ReleaseChangeSet, 'toKeep' | 'objectChanges'>): KeptValues | undefined {
  const volumes = volumesAfter(toKeep?.volumes ?? [], objectChanges);
  const hasValues = toKeep && (toKeep.generated !== undefined || toKeep.secrets.length > 0);
  return hasValues && volumes.length > 0 ? { ...toKeep, volumes } : undefined;
}

/** The kept values for an install, or for the upgrade of a release whose uninstall was interrupted. */
export function keptForReinstall(records: ReleaseRecords, reader: ClusterReader): Promise<KeptValues | undefined> {
  const isReinstall = deployAction(records) === 'install' || records.last?.status === 'uninstalling';
  return stillKept(isReinstall ? records : {}, new LiveVolumes(reader));
}

/** Whether a deployed release renders all Secrets that were kept for it, so that the copy can be deleted. */
export function holdsKeptValues({ records, objectChanges }: ReleaseChangeSet): boolean {
  const desired = new Set(objectChanges.filter(isRendered).map(({ ref }) => objectKey(ref)));
  return records.kept?.secrets.every((secret) => desired.has(objectKey(refOf(secret)))) ?? false;
}

export function reuseNotice({ volumes }: KeptValues): Problem {
  const message = `it uses the generated values that were kept at its uninstall for ${formatVolumes(volumes)}`;
  const hint = 'to start afresh, delete the old volumes first';
  return { severity: 'notice', code: 'kept-values-used', message, hint };
}

export function formatVolumes(volumes: readonly KeptVolume[]): string {
  return listNames(volumes.map(formatRef), 3);
}

/** The volumes are checked, because the garbage collector may not have deleted the kept values yet. */
async function stillKept({ kept }: Pick<ReleaseRecords, 'kept'>, live: LiveVolumes): Promise<KeptValues | undefined> {
  const volumes = await live.remaining(kept?.volumes ?? []);
  return kept && volumes.length > 0 ? { ...kept, volumes } : undefined;
}

/**
 * A Secret is worth keeping unless each of its values was deployed, and is written literally in the values or in a
 * template.
 */
function isWorthKeeping(secret: KubeObject, last: Revision): boolean {
  return (
    isFromChart(last) &&
    Object.values(objectAt(secret, 'data') ?? {}).some(
      (value) => mayBeGenerated(value, last) || !wasDeployed(value, last),
    )
  );
}

/** A rotated password that is kept, and that a reinstall will use, is not lost with its Secret. */
export function withoutKeptLosses(
  objectChanges: ObjectChange[],
  { toKeep, kept }: Keeping,
  context: PlanContext,
): ObjectChange[] {
  const keptSecrets = new Set(kept.length > 0 ? toKeep?.secrets.map((secret) => objectKey(refOf(secret))) : []);
  return objectChanges.map((change) => {
    if (!isDelete(change) || change.dataLoss?.type !== 'secret-keys' || !keptSecrets.has(objectKey(change.ref)))
      return change;
    const isReused = change.dataLoss.keys.every((key) => wasGenerated(change.ref, key, context));
    return isReused ? { ...change, dataLoss: undefined } : change;
  });
}

function copyOf({ apiVersion, kind, metadata, type, data, immutable }: KubeObject): KubeObject {
  const { name, namespace, labels } = metadata;
  // kubectl's copy of the object may hold values that have been replaced since.
  const { 'kubectl.kubernetes.io/last-applied-configuration': _, ...annotations } = metadata.annotations ?? {};
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, labels, annotations },
    type,
    data,
    ...(immutable && { immutable }),
  };
}

function lastOfEach<T>(items: T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}
