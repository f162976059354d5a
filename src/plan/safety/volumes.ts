// Finds the PVCs that a release's objects use, and which of those exist.
import { isJsonObject, type Json, objectAt, objectsAt, stringAt } from '../../core/data/json.js';
import { type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import { isApiError, unlessForbidden } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import { isKind } from '../../objects/kinds.js';
import { isRetained, PVC } from '../../objects/storage.js';
import type { KeptVolume } from '../../records/types.js';
import type { DeleteChange, ObjectChange } from '../object-change.js';
import { isDelete } from '../object-change.js';
import type { HeldVolume } from '../types.js';

/** A PVC that an object is, mounts, or makes from a template. */
export interface PvcUse {
  namespace: string;
  /** For a template, the name of the first pod's PVC. */
  name: string;
  how: 'is' | 'mounts' | 'template';
  /** Whether it is given a new, empty volume when it is created. */
  startsEmpty: boolean;
  by: KubeObject;
}

export function pvcUses(objects: readonly KubeObject[], defaultNamespace: string): PvcUse[] {
  return objects.flatMap((by): PvcUse[] => {
    const at = { by, namespace: by.metadata.namespace || defaultNamespace };
    if (isKind(by, PVC.kind)) return [{ ...at, name: by.metadata.name, how: 'is', startsEmpty: isBlank(by) }];
    const templates = isKind(by, 'StatefulSet') ? objectsAt(by, 'spec', 'volumeClaimTemplates') : [];
    return [
      ...templates.map((template): PvcUse => {
        const name = `${stringAt(template, 'metadata', 'name')}-${by.metadata.name}-0`;
        return { ...at, name, how: 'template', startsEmpty: isBlank(template) };
      }),
      ...mountedPvcs(by.spec).map((name): PvcUse => ({ ...at, name, how: 'mounts', startsEmpty: false })),
    ];
  });
}

function isBlank(pvc: Json): boolean {
  const sources = ['selector', 'dataSource', 'dataSourceRef'];
  return !stringAt(pvc, 'spec', 'volumeName') && !sources.some((key) => objectAt(pvc, 'spec', key));
}

/** At any depth, so that an operator's resources count too. */
function mountedPvcs(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap(mountedPvcs);
  if (!isJsonObject(value)) return [];
  const name = stringAt(value, 'persistentVolumeClaim', 'claimName');
  return name ? [name] : Object.values(value).flatMap(mountedPvcs);
}

export function isUsedBy({ namespace, name }: { namespace?: string; name: string }, use: PvcUse): boolean {
  return namespace === use.namespace && (use.how === 'template' ? name.replace(/-\d+$/, '-0') : name) === use.name;
}

/** Reads PVCs, each namespace once. One that is being deleted counts as gone. */
export class LiveVolumes {
  readonly #reader: ClusterReader;
  readonly #lists = new Map<string, Promise<KubeObject[] | undefined>>();

  constructor(reader: ClusterReader) {
    this.#reader = reader;
  }

  /** `undefined` without the right to list them. */
  pvcsIn(namespace: string): Promise<KubeObject[] | undefined> {
    const list =
      this.#lists.get(namespace) ??
      this.#reader
        .list({ ...PVC, namespace })
        .then(({ items }) => items.filter(({ metadata }) => !metadata.deletionTimestamp), unlessForbidden);
    this.#lists.set(namespace, list);
    return list;
  }

  /** If PVCs may not be listed, the first one is assumed to exist, and has no `uid`. */
  async pvcsOf(use: PvcUse): Promise<KubeObject[]> {
    const pvcs = await this.pvcsIn(use.namespace);
    if (!pvcs) return [{ ...PVC, metadata: { namespace: use.namespace, name: use.name } }];
    return pvcs.filter((pvc) => isUsedBy(refOf(pvc), use));
  }

  /** A PVC's volume, if it stays after the PVC is deleted. */
  async retainedVolumeOf(pvc: KubeObject): Promise<KubeObject | undefined> {
    const name = stringAt(pvc, 'spec', 'volumeName');
    const reading = name ? this.#reader.get({ apiVersion: 'v1', kind: 'PersistentVolume', name }) : undefined;
    const volume = await reading?.catch(unlessForbidden);
    return isRetained(volume) ? volume : undefined;
  }

  /** The volumes that still exist, or that the user may not read. */
  async remaining(volumes: readonly KeptVolume[]): Promise<KeptVolume[]> {
    const read = async ({ uid, ...ref }: KeptVolume): Promise<KeptVolume[]> => {
      try {
        const live = await this.#reader.get(ref, { metadataOnly: true });
        return live && !live.metadata.deletionTimestamp ? [{ ...ref, uid: live.metadata.uid }] : [];
      } catch (error) {
        if (isApiError(error, 403)) return [{ ...ref, uid }];
        throw error;
      }
    };
    return (await Promise.all(volumes.map(read))).flat();
  }
}

/** The PVCs that these objects use, and the retained volumes of those PVCs. */
export async function volumesOf(objects: KubeObject[], namespace: string, live: LiveVolumes): Promise<HeldVolume[]> {
  const found = await Promise.all(pvcUses(objects, namespace).map((use) => live.pvcsOf(use)));
  const pvcs = [...new Map(found.flat().map((pvc) => [objectKey(refOf(pvc)), pvc])).values()];
  const retained = await Promise.all(pvcs.map((pvc) => live.retainedVolumeOf(pvc)));
  const held = (object: KubeObject, goesWith: string[]) => ({
    volume: { ...refOf(object), uid: object.metadata.uid },
    goesWith,
  });
  const ownersOf = (pvc: KubeObject) => [pvc.metadata, ...objectsAt(pvc, 'metadata', 'ownerReferences')];
  return [
    ...pvcs.map((pvc) =>
      held(
        pvc,
        ownersOf(pvc).flatMap((owner) => stringAt(owner, 'uid') ?? []),
      ),
    ),
    ...retained.flatMap((volume) => (volume ? [held(volume, [volume.metadata.uid ?? ''])] : [])),
  ];
}

/** The volumes that still exist after these changes. */
export function volumesAfter(held: readonly HeldVolume[], objectChanges: readonly ObjectChange[]): KeptVolume[] {
  const deletes = objectChanges.filter(isDelete);
  const takes = ({ ref, live, cascade }: DeleteChange, { volume, goesWith }: HeldVolume) => {
    if (objectKey(ref) === objectKey(volume)) return true;
    if (isKind(ref, 'Namespace')) return ref.name === volume.namespace;
    return cascade !== 'orphan' && goesWith.includes(live?.metadata.uid ?? '');
  };
  return held.filter((one) => !deletes.some((change) => takes(change, one))).map(({ volume }) => volume);
}
