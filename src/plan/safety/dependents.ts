// Finds the PVCs that belong to an object, and that no manifest lists.
import { objectsAt, stringAt } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import { PVC } from '../../objects/storage.js';
import type { MetadataLists } from '../context/metadata-lists.js';

export interface OwnedPvcs {
  pvcs: KubeObject[];
  /** A kind that could not be listed, so that the object may own more PVCs. */
  unlistedKind?: string;
}

/** The PVCs that the garbage collector deletes with an object, directly or through other objects. */
export async function pvcsOwnedBy(
  { metadata: { namespace, uid } }: KubeObject,
  lists: MetadataLists,
): Promise<OwnedPvcs> {
  const all = await lists.list(PVC, namespace);
  if (!all) return { pvcs: [], unlistedKind: PVC.kind };
  let unlistedKind: string | undefined;
  const isOwned = async (object: KubeObject, visited: Set<unknown>): Promise<boolean> => {
    for (const reference of objectsAt(object, 'metadata', 'ownerReferences')) {
      if (reference.uid === uid) return true;
      if (visited.has(reference.uid)) continue;
      visited.add(reference.uid);
      const [apiVersion = '', kind = ''] = ['apiVersion', 'kind'].map((key) => stringAt(reference, key));
      const candidates = await lists.list({ apiVersion, kind }, namespace);
      if (!candidates) unlistedKind = kind;
      const owner = candidates?.find(({ metadata }) => metadata.uid === reference.uid);
      if (owner && (await isOwned(owner, visited))) return true;
    }
    return false;
  };
  const found = await Promise.all(all.map(async (pvc) => ((await isOwned(pvc, new Set())) ? [pvc] : [])));
  return { pvcs: found.flat(), unlistedKind };
}

/** The PVCs that a StatefulSet made from its templates, as far as they can be listed. */
export async function pvcsMadeBy(set: KubeObject, lists: MetadataLists): Promise<KubeObject[]> {
  const templates = objectsAt(set, 'spec', 'volumeClaimTemplates');
  if (templates.length === 0) return [];
  const prefixes = new Set(
    templates.map((template) => `${stringAt(template, 'metadata', 'name')}-${set.metadata.name}`),
  );
  const pvcs = (await lists.list(PVC, set.metadata.namespace)) ?? [];
  return pvcs.filter(({ metadata }) => prefixes.has(/^(.*)-\d+$/.exec(metadata.name)?.[1] ?? ''));
}
