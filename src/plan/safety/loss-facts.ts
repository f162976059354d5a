// Reads what the rules of `data-loss.ts` need to know about one object, and nothing that cannot matter for its kind.
import { type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import type { ReleaseContent, ReleaseId } from '../../core/model/release.js';
import { unlessForbidden } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import { isBuiltIn, isCrd, isKind } from '../../objects/kinds.js';
import { PVC } from '../../objects/storage.js';
import { recordKind } from '../../records/driver.js';
import { readableObjects } from '../../yaml/manifest.js';
import type { PlanContext } from '../context/context.js';
import { instancesOf } from './crd-safety.js';
import type { Deletion, LossFacts, Removal } from './data-loss.js';
import { keysLostBy } from './data-loss.js';
import { pvcsMadeBy, pvcsOwnedBy } from './dependents.js';

export async function readLossFacts(live: KubeObject, removal: Removal, context: PlanContext): Promise<LossFacts> {
  const { release, operation, settings } = context.request;
  return {
    release,
    isUninstall: operation.type === 'uninstall',
    dataKinds: settings.dataKinds ?? [],
    recordedVersions: await readRecordedVersions(live, removal, context),
    releasesInside: [],
    pvcsInside: [],
    instances: [],
    templatePvcs: removal.type === 'overwrite' && removal.restartsPods ? await pvcsMadeBy(live, context.lists) : [],
    owned: { pvcs: [] },
    secrets: [],
    ...(removal.type === 'delete' && (await readDeletedWith(live, removal, context))),
  };
}

/** The whole history is large, so it is read only if the active revisions lack one of the Secret's values. */
async function readRecordedVersions(live: KubeObject, removal: Removal, context: PlanContext): Promise<KubeObject[]> {
  const active = context.previous.flatMap((set) => set.get(objectKey(refOf(live))) ?? []);
  if (keysLostBy(live, removal, active).length === 0) return active;
  return [...active, ...versionsIn(await context.history(), live, context)];
}

/** The object as each of these revisions has it, in its manifest or as a hook. */
function versionsIn(revisions: ReleaseContent[], object: KubeObject, { catalog, request }: PlanContext): KubeObject[] {
  const { name } = object.metadata;
  const texts = revisions.flatMap(({ manifest, hooks }) => [manifest, ...hooks.map((hook) => hook.manifest)]);
  return [...new Set(texts)]
    .filter((text) => text.includes(name))
    .flatMap((text) => readableObjects(text))
    .filter(({ metadata }) => metadata.name === name)
    .map((version) => catalog.place(version, request.release.namespace))
    .filter((version) => objectKey(refOf(version)) === objectKey(refOf(object)));
}

/** The other objects that the cluster may delete with this one. */
async function readDeletedWith(
  live: KubeObject,
  { cascade }: Deletion,
  { reader, lists }: PlanContext,
): Promise<Partial<LossFacts>> {
  const { name, namespace } = live.metadata;
  if (isKind(live, 'Namespace')) {
    const [releases, pvcs] = await Promise.all([releasesIn(name, reader), lists.list(PVC, name)]);
    return { releasesInside: releases ?? 'unlisted', pvcsInside: pvcs ?? 'unlisted' };
  }
  if (isCrd(live))
    return { instances: (await instancesOf(live, reader, { metadataOnly: true, limit: 1 })) ?? 'unlisted' };
  if (cascade === 'orphan' || isKind(live, PVC.kind)) return {};
  // Listing the PVCs of all namespaces is worth its cost only for a custom resource.
  if (namespace === undefined) return isBuiltIn(live) ? {} : { owned: await pvcsOwnedBy(live, lists) };
  const [owned, secrets = []] = await Promise.all([
    pvcsOwnedBy(live, lists),
    lists.list({ apiVersion: 'v1', kind: 'Secret' }, namespace),
  ]);
  return { owned, secrets };
}

async function releasesIn(namespace: string, reader: ClusterReader): Promise<ReleaseId[] | undefined> {
  const query = { apiVersion: 'v1', kind: recordKind(), namespace, labelSelector: 'owner=helm,status!=superseded' };
  const records = await reader.list(query, { metadataOnly: true }).catch(unlessForbidden);
  return records?.items
    .filter(({ metadata }) => metadata.labels?.status !== 'uninstalled')
    .map(({ metadata }) => ({ namespace, name: metadata.labels?.name ?? '' }));
}
