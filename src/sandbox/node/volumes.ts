import { getAt, stringAt } from '../../core/data/json.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import { isApiError } from '../../kube/api-error.js';
import { type Agent, AS_NODE, type Reconciler, uidOf, writeStatus } from './agent.js';
import { simulationOf } from './behaviour.js';

const PROVISIONER = 'sandbox.keelson.dev/simulated';
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';

export const DEFAULT_STORAGE_CLASS: KubeObject = {
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name: 'standard', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  provisioner: PROVISIONER,
  allowVolumeExpansion: true,
};

/** Creates a volume for each PVC that names any storage class. The real controller then binds the two. */
export function pvcReconciler(agent: Agent): Reconciler {
  return {
    async reconcile(pvc) {
      if (pvc.metadata.deletionTimestamp || simulationOf(pvc).behaviour === 'never-ready') return undefined;
      const volume = volumeFor(pvc);
      const volumeName = stringAt(pvc, 'spec', 'volumeName');
      if (!volumeName && stringAt(pvc, 'spec', 'storageClassName')) {
        await agent.client.create(volume, AS_NODE).catch((error) => {
          if (!isApiError(error, 409)) throw error;
        });
      }
      const capacity = { storage: requestedSize(pvc) };
      const size = stringAt(pvc, 'status', 'capacity', 'storage');
      if (volumeName === volume.metadata.name && size !== undefined && size !== capacity.storage) {
        await agent.client.patch(refOf(volume), { type: 'merge', body: { spec: { capacity } } }, AS_NODE);
        await writeStatus(agent, pvc, { capacity });
      }
      return undefined;
    },
  };
}

/** Deletes the node's own volumes once their PVCs are gone. */
export function volumeReconciler({ client }: Agent): Reconciler {
  return {
    async reconcile(volume) {
      const isDone =
        volume.metadata.annotations?.[PROVISIONED_BY] === PROVISIONER &&
        stringAt(volume, 'status', 'phase') === 'Released' &&
        stringAt(volume, 'spec', 'persistentVolumeReclaimPolicy') === 'Delete';
      if (isDone && !volume.metadata.deletionTimestamp) await client.delete(refOf(volume), { uid: uidOf(volume) });
      return undefined;
    },
  };
}

function requestedSize(pvc: KubeObject): string | undefined {
  return stringAt(pvc, 'spec', 'resources', 'requests', 'storage');
}

function volumeFor(pvc: KubeObject): KubeObject {
  const name = `pvc-${uidOf(pvc)}`;
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name, annotations: { [PROVISIONED_BY]: PROVISIONER } },
    spec: {
      claimRef: { ...refOf(pvc), uid: uidOf(pvc) },
      capacity: { storage: requestedSize(pvc) },
      accessModes: getAt(pvc, 'spec', 'accessModes'),
      volumeMode: getAt(pvc, 'spec', 'volumeMode'),
      storageClassName: getAt(pvc, 'spec', 'storageClassName'),
      persistentVolumeReclaimPolicy: 'Delete',
      // Not hostPath: the controller manager would delete such a path from the real disk.
      csi: { driver: 'sandbox.keelson.dev', volumeHandle: name },
    },
  };
}
