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

/** Gives a volume to each claim that names a class, whichever it is; the real controller then binds the two. */
export function claimReconciler(agent: Agent): Reconciler {
  return {
    async reconcile(claim) {
      if (claim.metadata.deletionTimestamp || simulationOf(claim).behaviour === 'never-ready') return undefined;
      const volume = volumeFor(claim);
      const volumeName = stringAt(claim, 'spec', 'volumeName');
      if (!volumeName && stringAt(claim, 'spec', 'storageClassName')) {
        await agent.client.create(volume, AS_NODE).catch((error) => {
          if (!isApiError(error, 409)) throw error;
        });
      }
      const capacity = { storage: requestedSize(claim) };
      const size = stringAt(claim, 'status', 'capacity', 'storage');
      if (volumeName === volume.metadata.name && size !== undefined && size !== capacity.storage) {
        await agent.client.patch(refOf(volume), { type: 'merge', body: { spec: { capacity } } }, AS_NODE);
        await writeStatus(agent, claim, { capacity });
      }
      return undefined;
    },
  };
}

/** Deletes the node's own volumes once their claims are gone. */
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

function requestedSize(claim: KubeObject): string | undefined {
  return stringAt(claim, 'spec', 'resources', 'requests', 'storage');
}

function volumeFor(claim: KubeObject): KubeObject {
  const name = `pvc-${uidOf(claim)}`;
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name, annotations: { [PROVISIONED_BY]: PROVISIONER } },
    spec: {
      claimRef: { ...refOf(claim), uid: uidOf(claim) },
      capacity: { storage: requestedSize(claim) },
      accessModes: getAt(claim, 'spec', 'accessModes'),
      volumeMode: getAt(claim, 'spec', 'volumeMode'),
      storageClassName: getAt(claim, 'spec', 'storageClassName'),
      persistentVolumeReclaimPolicy: 'Delete',
      // Not hostPath: the controller manager would delete such a path from the real disk.
      csi: { driver: 'sandbox.keelson.dev', volumeHandle: name },
    },
  };
}
