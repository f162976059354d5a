// Facts about PVCs, PersistentVolumes, and the StatefulSets that make PVCs.
import { getAt, type Json, objectsAt, stringAt } from '../core/data/json.js';
import type { KubeObject } from '../core/model/object.js';

export const PVC = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };

/** The size that a PVC or a PVC template asks for. */
export function sizeOf(pvc: Json | undefined): Json | undefined {
  return getAt(pvc, 'spec', 'resources', 'requests', 'storage');
}

/** Whether a PersistentVolume keeps its data after its PVC is deleted. */
export function isRetained(volume: KubeObject | undefined): boolean {
  return stringAt(volume, 'spec', 'persistentVolumeReclaimPolicy') === 'Retain';
}

/** Whether a StatefulSet deletes the PVCs that it made, when it is deleted or when it is scaled down. */
export function deletesItsPvcs(set: KubeObject, when: 'whenDeleted' | 'whenScaled'): boolean {
  const policy = stringAt(set, 'spec', 'persistentVolumeClaimRetentionPolicy', when);
  return policy === 'Delete' && objectsAt(set, 'spec', 'volumeClaimTemplates').length > 0;
}
