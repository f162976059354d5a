// An object that is Terminating will be gone, whatever is written to it. Apply waits for that and creates it again.
import { stringAt } from '../../core/data/json.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import type { ClusterReader } from '../../kube/client.js';
import { finalizersOf } from '../../objects/finalizers.js';
import { isCrd, isKind } from '../../objects/kinds.js';
import { objectError, objectWarning } from '../problems.js';
import { namePods, podsMounting } from './mounted-pvcs.js';

const code = 'object-terminating';

/** The problems of a rendered object that is Terminating. It is an error if waiting does not help. */
export async function terminatingProblems(live: KubeObject | undefined, reader: ClusterReader): Promise<Problem[]> {
  if (!live?.metadata.deletionTimestamp) return [];
  const obstacle = await findObstacle(live, reader);
  if (obstacle) return [objectError(refOf(live), { code, ...obstacle })];
  const finalizers = finalizersOf(live);
  if (finalizers.length === 0) return [];
  const text = `is being deleted, so apply waits until it is gone and then creates it again; it is held by ${finalizers.join(', ')}`;
  const hint = 'if it stays, check the controller that should remove the finalizer';
  return [objectWarning(refOf(live), { code, text, hint })];
}

async function findObstacle(live: KubeObject, reader: ClusterReader) {
  if (isKind(live, 'Namespace') || isCrd(live)) {
    const text = `is being deleted, and all ${isCrd(live) ? 'its instances go' : 'that is in it goes'} with it`;
    return { text, hint: 'wait until it is gone, and run the command again' };
  }
  const hint = 'a delete cannot be taken back: save the data, stop what uses it, and run the command again';
  if (isKind(live, 'PersistentVolume') && stringAt(live, 'status', 'phase') === 'Bound') {
    return { text: 'is being deleted, and stays only while its PVC is bound to it', hint };
  }
  const pods = isKind(live, 'PersistentVolumeClaim') ? await podsMounting(live, reader) : [];
  const staying = pods?.filter(({ metadata }) => !metadata.deletionTimestamp);
  if (staying?.length === 0) return undefined;
  return {
    text: `is being deleted, and stays only while it is mounted by ${staying ? namePods(staying) : 'a pod'}`,
    hint,
  };
}
