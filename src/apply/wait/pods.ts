import { type JsonObject, numberAt, objectAt, stringAt } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import type { ClusterReader } from '../../kube/client.js';
import { labelSelector } from '../../kube/selector.js';
import { conditionOf, containerStatusesOf, isOwnedBy, matchLabelsOf } from '../../objects/workloads.js';
import { describeCondition } from './conditions.js';
import { groupKind } from './readiness.js';

export const MAX_PODS_INSPECTED = 200;

const WORKLOADS = ['apps/Deployment', 'apps/StatefulSet', 'apps/DaemonSet', 'apps/ReplicaSet', 'batch/Job'];
const CANNOT_START = ['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull'];
const STARTING = ['ContainerCreating', 'PodInitializing'];

/** Why one pod is not ready. */
export interface PodTrouble {
  pod: KubeObject;
  /** `image` and `crash` fail a wait early. The others may pass with time, as when a new node starts. */
  type: 'image' | 'crash' | 'other' | 'starting';
  reason: string;
  /** The container whose log may say more. */
  log?: { container: string; previous: boolean };
}

export function hasPods(object: KubeObject): boolean {
  return groupKind(object) === '/Pod' || WORKLOADS.includes(groupKind(object));
}

/** A paused Deployment counts as ready even if it lacks pods, so its pods must be looked at. */
export function lacksPods(object: KubeObject): boolean {
  const wanted = hasPods(object) ? numberAt(object, 'spec', 'replicas') : undefined;
  return (numberAt(object, 'status', 'readyReplicas') ?? 0) < (wanted ?? 0);
}

export function cannotRun({ type }: PodTrouble): boolean {
  return type === 'image' || type === 'crash';
}

/**
 * A workload's pods. `current` are those of its present template. Trouble in an old pod may be what the deploy fixes.
 */
export async function podsOf(
  reader: ClusterReader,
  workload: KubeObject,
): Promise<{ current: KubeObject[]; old: KubeObject[] }> {
  if (groupKind(workload) === '/Pod') return { current: [workload], old: [] };
  const { namespace, generation, annotations = {} } = workload.metadata;
  const isSeen = workload.kind === 'Job' || numberAt(workload, 'status', 'observedGeneration') === generation;
  if (!hasPods(workload) || !isSeen) return { current: [], old: [] };

  const query = { namespace, labelSelector: labelSelector(matchLabelsOf(workload)) };
  const [pods, sets] = await Promise.all([
    reader.list({ ...query, apiVersion: 'v1', kind: 'Pod' }, { limit: MAX_PODS_INSPECTED }),
    workload.kind === 'Deployment'
      ? reader.list({ ...query, apiVersion: 'apps/v1', kind: 'ReplicaSet' }, { metadataOnly: true })
      : undefined,
  ]);
  const owners = sets ? sets.items.filter((set) => isOwnedBy(set, workload)) : [workload];

  const isCurrent = (pod: KubeObject): boolean => {
    const { labels = {} } = pod.metadata;
    const revision = 'deployment.kubernetes.io/revision';
    switch (workload.kind) {
      case 'Deployment':
        return owners.some(
          (set) => set.metadata.annotations?.[revision] === annotations[revision] && isOwnedBy(pod, set),
        );
      case 'StatefulSet':
        return labels['controller-revision-hash'] === stringAt(workload, 'status', 'updateRevision');
      case 'DaemonSet':
        return labels['pod-template-generation'] === annotations['deprecated.daemonset.template.generation'];
      default:
        return true;
    }
  };
  const owned = pods.items.filter(
    (pod) => !pod.metadata.deletionTimestamp && owners.some((owner) => isOwnedBy(pod, owner)),
  );
  return { current: owned.filter(isCurrent), old: owned.filter((pod) => !isCurrent(pod)) };
}

/** The troubles of these pods, the most serious first. */
export function troublesOf(pods: KubeObject[]): PodTrouble[] {
  return pods.flatMap((pod) => troubleOf(pod) ?? []).sort(byWeight);
}

function byWeight(a: Pick<PodTrouble, 'type'>, b: Pick<PodTrouble, 'type'>): number {
  const order = ['image', 'crash', 'other', 'starting'];
  return order.indexOf(a.type) - order.indexOf(b.type);
}

function troubleOf(pod: KubeObject): PodTrouble | undefined {
  if (stringAt(pod, 'status', 'phase') === 'Succeeded' || conditionOf(pod, 'Ready')?.status === 'True')
    return undefined;
  const scheduled = conditionOf(pod, 'PodScheduled');
  if (scheduled?.status === 'False') return { pod, type: 'other', reason: describeCondition(scheduled) };
  const evicted = stringAt(pod, 'status', 'reason') && objectAt(pod, 'status');
  if (evicted) return { pod, type: 'other', reason: describeCondition(evicted) };

  const [worst] = containerStatusesOf(pod)
    .flatMap((container) => containerTrouble(container) ?? [])
    .sort(byWeight);
  return { pod, ...(worst ?? { type: 'starting', reason: 'not started yet' }) };
}

function containerTrouble(status: JsonObject): Omit<PodTrouble, 'pod'> | undefined {
  const container = String(status.name);
  const subject = `container ${container}`;
  const waiting = objectAt(status, 'state', 'waiting');
  if (waiting?.reason === 'CrashLoopBackOff') {
    const last = objectAt(status, 'lastState', 'terminated');
    const reason = `${subject} is in CrashLoopBackOff${last ? `, last ${describeExit(last)}` : ''}`;
    return { type: 'crash', reason, log: { container, previous: true } };
  }
  if (waiting) {
    const cause = String(waiting.reason);
    const type = CANNOT_START.includes(cause) ? 'image' : STARTING.includes(cause) ? 'starting' : 'other';
    return { type, reason: `${subject}: ${describeCondition(waiting)}` };
  }
  const log = { container, previous: false };
  const ended = objectAt(status, 'state', 'terminated');
  if (ended)
    return ended.exitCode === 0 ? undefined : { type: 'other', reason: `${subject} ${describeExit(ended)}`, log };
  return status.ready === true ? undefined : { type: 'other', reason: `${subject} is running but not ready`, log };
}

function describeExit({ exitCode, reason }: JsonObject): string {
  return `exited with code ${exitCode}${reason && reason !== 'Error' ? ` (${reason})` : ''}`;
}
