// While one of its pods is not ready, a StatefulSet replaces no pod, not even that one. So a pod with a broken template
// stays after the template is fixed.
import { getAt, numberAt, stringAt } from '../../core/data/json.js';
import { formatRef, type KubeObject, refOf } from '../../core/model/object.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { labelSelector } from '../../kube/selector.js';
import { conditionOf, containerStatusesOf, isOwnedBy, matchLabelsOf } from '../../objects/workloads.js';
import type { PlanContext } from '../context/context.js';
import type { DeleteChange, ObjectChange, PredictedChange } from '../object-change.js';
import { isWrite } from '../object-change.js';
import { dryRunDelete } from '../predict/dry-run.js';
import { objectNotice, objectWarning } from '../problems.js';
import { changeBase, deleteFields } from './new-change.js';

const code = 'pod-stuck';

/** A delete for each pod that is not ready and has an older template than the StatefulSet has after its change. */
export async function planStuckPods(set: PredictedChange, context: PlanContext): Promise<ObjectChange[]> {
  if (set.action === 'create' || !rollsInOrder(set.predicted)) return [];
  const { action, live, predicted } = set;
  const restartsPods = isWrite(set) && set.restartsPods;
  if (!mayHaveStuckPods(live, restartsPods)) return [];
  const pods = await listPods(live, context);
  const stuck = pods.filter(
    (pod) =>
      isUpdatedBy(predicted, pod) &&
      isUnready(pod) &&
      (restartsPods || (isObserved(live) && !hasTemplateOf(live, pod))),
  );
  const oldRevision = stringAt(live, 'status', 'currentRevision');
  const staying = pods.filter((pod) => revisionOf(pod) === oldRevision && !stuck.includes(pod)).length;
  const comesBack = (pod: KubeObject) =>
    action !== 'replace' && countsOldPods(predicted) && positionOf(predicted, pod) < staying;
  return Promise.all(
    stuck.map((pod) => (comesBack(pod) ? leaveAlone(pod, set, context) : planDelete(pod, set, context))),
  );
}

/** Without `rollingUpdate`, the controller gives the old template to as many ordinals as its status has old pods. */
export function countsOldPods(set: KubeObject): boolean {
  return getAt(set, 'spec', 'updateStrategy', 'rollingUpdate') === undefined;
}

export function isUnready(pod: KubeObject): boolean {
  return conditionOf(pod, 'Ready')?.status !== 'True' && !pod.metadata.deletionTimestamp;
}

/** Whether the status of a StatefulSet is about its present spec. */
export function isObserved(set: KubeObject): boolean {
  return (numberAt(set, 'status', 'observedGeneration') ?? 0) >= (numberAt(set, 'metadata', 'generation') ?? 0);
}

export function hasTemplateOf(set: KubeObject, pod: KubeObject): boolean {
  return revisionOf(pod) === stringAt(set, 'status', 'updateRevision');
}

function revisionOf(pod: KubeObject): string | undefined {
  return pod.metadata.labels?.['controller-revision-hash'];
}

function positionOf(set: KubeObject, pod: KubeObject): number {
  return Number(pod.metadata.name.split('-').at(-1)) - (numberAt(set, 'spec', 'ordinals', 'start') ?? 0);
}

/** Under `Parallel` the controller replaces such pods itself, and under `OnDelete` that is left to people. */
function rollsInOrder(set: KubeObject): boolean {
  const isOnDelete = stringAt(set, 'spec', 'updateStrategy', 'type') === 'OnDelete';
  return !isOnDelete && stringAt(set, 'spec', 'podManagementPolicy') !== 'Parallel';
}

/** Avoids listing the pods of a healthy StatefulSet. */
function mayHaveStuckPods(set: KubeObject, getsNewTemplate: boolean): boolean {
  const count = (field: string) => numberAt(set, 'status', field) ?? 0;
  return (
    count('readyReplicas') < count('replicas') && (getsNewTemplate || count('updatedReplicas') < count('replicas'))
  );
}

/** Pods below the partition keep their template, and those beyond the replica count are removed anyway. */
function isUpdatedBy(set: KubeObject, pod: KubeObject): boolean {
  const position = positionOf(set, pod);
  const partition = numberAt(set, 'spec', 'updateStrategy', 'rollingUpdate', 'partition') ?? 0;
  return position >= partition && position < (numberAt(set, 'spec', 'replicas') ?? Number.POSITIVE_INFINITY);
}

async function listPods(set: KubeObject, { reader, problems }: PlanContext): Promise<KubeObject[]> {
  const query = { apiVersion: 'v1', kind: 'Pod', namespace: set.metadata.namespace };
  const pods = await reader.list({ ...query, labelSelector: labelSelector(matchLabelsOf(set)) }).catch(unlessForbidden);
  if (pods) return pods.items.filter((pod) => isOwnedBy(pod, set));
  const text = 'has a pod that is not ready and may hold up the rollout, and your rights do not allow listing pods';
  const hint = 'if it still has the old template afterwards, delete it';
  problems.push(objectWarning(refOf(set), { code, text, hint }));
  return [];
}

async function planDelete(pod: KubeObject, set: ObjectChange, context: PlanContext): Promise<ObjectChange> {
  const change = { ...changeBase(pod, 'statefulset', context), live: pod };
  const reason = containerStatusesOf(pod)
    .map((status) => getAt(status, 'state', 'waiting', 'reason'))
    .find(Boolean);
  const finding = `is not ready${reason ? ` (${reason})` : ''} and has an old template, so ${formatRef(set.ref)} would never replace it`;
  const notice = objectNotice(change.ref, { code, text: `${finding}; it is deleted, and its PVCs stay` });
  // A pod without a node would be gone at once. In the foreground it stays until its controller has stopped counting it.
  const deletes: DeleteChange = { ...change, ...deleteFields('foreground'), problems: [notice] };
  const refusal = await dryRunDelete(context.reader, change.ref);
  if (!refusal) return { ...deletes, verification: 'server' };
  const isReadOnly = refusal.type === 'no-rights' && set.verification === 'unavailable';
  if (isReadOnly) return { ...deletes, verification: 'unavailable', withoutRights: true };
  // An error would also block the new template, which must be in place before anybody deletes the pod.
  const text = `${finding}, and it cannot be deleted: ${refusal.error.serverMessage}`;
  const hint = 'have it deleted after this apply';
  return { ...change, action: 'leave', problems: [objectWarning(change.ref, { code, text, hint })] };
}

function leaveAlone(pod: KubeObject, set: ObjectChange, context: PlanContext): ObjectChange {
  const change = { ...changeBase(pod, 'statefulset', context), live: pod };
  const text = `is not ready and holds up the rollout, and ${formatRef(set.ref)} would create it from the old template again`;
  const hint = 'set spec.updateStrategy.rollingUpdate.partition to 0, so that it can be replaced';
  return { ...change, action: 'leave', problems: [objectWarning(change.ref, { code, text, hint })] };
}
