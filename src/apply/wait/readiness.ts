import { getAt, numberAt, objectAt, stringAt } from '../../core/data/json.js';
import { groupOf, type KubeObject } from '../../core/model/object.js';
import { isBuiltIn } from '../../objects/kinds.js';
import { conditionOf, hasSucceeded, runsToCompletion } from '../../objects/workloads.js';
import { describeCondition, isOutdated, NOT_SEEN, progressing, READY, type Readiness } from './conditions.js';
import { customReadiness } from './custom-resources.js';

/** `group/Kind`, as in `apps/Deployment` and `/Pod`. */
export function groupKind({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  return `${groupOf(apiVersion)}/${kind}`;
}

const RULES: Record<string, (object: KubeObject) => Readiness> = {
  'apps/Deployment': deployment,
  'apps/StatefulSet': statefulSet,
  'apps/DaemonSet': daemonSet,
  'apps/ReplicaSet': replicaSet,
  '/ReplicationController': replicaSet,
  '/Pod': pod,
  '/PersistentVolumeClaim': pvc,
  'batch/Job': startedJob,
  'apiextensions.k8s.io/CustomResourceDefinition': definition,
  'apiregistration.k8s.io/APIService': apiService,
};

export function hasBuiltInRule(object: KubeObject): boolean {
  return groupKind(object) in RULES;
}

/** Whether an object has reached what its spec asks for, as far as its status says. The built-in kinds follow kstatus. */
export function readinessOf(object: KubeObject): Readiness {
  // This is checked first, since a Job that has failed may be being deleted already.
  const completion = completionOf(object);
  if (completion.state === 'failed') return completion;
  if (object.metadata.deletionTimestamp) return progressing('it is being deleted');
  if (isOutdated(objectAt(object, 'status'), object)) return NOT_SEEN;
  const reconciling = conditionOf(object, 'Reconciling');
  if (reconciling?.status === 'True') return progressing(describeCondition(reconciling));
  const stalled = conditionOf(object, 'Stalled');
  if (stalled?.status === 'True') return { state: 'stuck', reason: describeCondition(stalled) };
  return isBuiltIn(object) ? (RULES[groupKind(object)]?.(object) ?? READY) : customReadiness(object);
}

/** Whether a Job or Pod has succeeded, has failed or still runs. Any other object is complete as soon as it exists. */
export function completionOf(object: KubeObject): Readiness {
  if (!runsToCompletion(object) || hasSucceeded(object)) return READY;
  if (object.kind === 'Job') {
    const failed = conditionOf(object, 'Failed');
    return failed?.status === 'True' ? { state: 'failed', reason: describeCondition(failed) } : progressing('running');
  }
  const phase = stringAt(object, 'status', 'phase') ?? 'Pending';
  if (phase === 'Failed') return { state: 'failed', reason: stringAt(object, 'status', 'message') ?? 'it failed' };
  return progressing(phase.toLowerCase());
}

const count = (object: KubeObject, field: string) => numberAt(object, 'status', field) ?? 0;
const wantedReplicas = (object: KubeObject) => numberAt(object, 'spec', 'replicas') ?? 1;

/** The first of these status counts that is below `wanted`. */
function shortfall(object: KubeObject, wanted: number, counts: Record<string, string>): Readiness | undefined {
  const short = Object.entries(counts).find(([field]) => count(object, field) < wanted);
  return short && progressing(`${count(object, short[0])} of ${wanted} pods ${short[1]}`);
}

function surplus(object: KubeObject): Readiness | undefined {
  const extra = count(object, 'replicas') - wantedReplicas(object);
  return extra > 0 ? progressing(`${extra} old ${extra === 1 ? 'pod' : 'pods'} still to go`) : undefined;
}

/** Pods that a quota or a missing service account keeps from being created. */
function refusedPods(object: KubeObject): Readiness | undefined {
  const failure = conditionOf(object, 'ReplicaFailure');
  return failure?.status === 'True' ? progressing(describeCondition(failure)) : undefined;
}

function deployment(object: KubeObject): Readiness {
  // It would never roll out; Helm does not wait for it either.
  if (getAt(object, 'spec', 'paused') === true) return READY;
  const progress = conditionOf(object, 'Progressing');
  if (progress?.reason === 'ProgressDeadlineExceeded') return { state: 'stuck', reason: describeCondition(progress) };
  const counts = { updatedReplicas: 'updated', readyReplicas: 'ready', availableReplicas: 'available' };
  const behind = shortfall(object, wantedReplicas(object), counts) ?? surplus(object);
  if (behind) return refusedPods(object) ?? behind;
  // With the deadline turned off, the controller reports no progress.
  const reportsProgress = (numberAt(object, 'spec', 'progressDeadlineSeconds') ?? 2 ** 31) < 2 ** 31 - 1;
  const rolledOut = !reportsProgress || progress?.reason === 'NewReplicaSetAvailable';
  return rolledOut && conditionOf(object, 'Available')?.status === 'True' ? READY : progressing('not available yet');
}

function statefulSet(object: KubeObject): Readiness {
  const wanted = wantedReplicas(object);
  const rolls = stringAt(object, 'spec', 'updateStrategy', 'type') !== 'OnDelete';
  if (!rolls) return shortfall(object, wanted, { readyReplicas: 'ready' }) ?? READY;
  const partition = numberAt(object, 'spec', 'updateStrategy', 'rollingUpdate', 'partition') ?? 0;
  return (
    shortfall(object, wanted, { readyReplicas: 'ready' }) ??
    surplus(object) ??
    shortfall(object, wanted - partition, { updatedReplicas: 'updated' }) ??
    READY
  );
}

function daemonSet(object: KubeObject): Readiness {
  if (numberAt(object, 'status', 'observedGeneration') === undefined) return NOT_SEEN;
  const rolls = stringAt(object, 'spec', 'updateStrategy', 'type') !== 'OnDelete';
  const counts = {
    ...(rolls && { updatedNumberScheduled: 'updated' }),
    numberReady: 'ready',
    numberAvailable: 'available',
  };
  return shortfall(object, count(object, 'desiredNumberScheduled'), counts) ?? READY;
}

function replicaSet(object: KubeObject): Readiness {
  const counts = { readyReplicas: 'ready', availableReplicas: 'available' };
  return refusedPods(object) ?? shortfall(object, wantedReplicas(object), counts) ?? surplus(object) ?? READY;
}

function pod(object: KubeObject): Readiness {
  return hasSucceeded(object) || conditionOf(object, 'Ready')?.status === 'True' ? READY : progressing('not ready');
}

function pvc(object: KubeObject): Readiness {
  return stringAt(object, 'status', 'phase') === 'Bound' ? READY : progressing('not bound to a volume');
}

function startedJob(object: KubeObject): Readiness {
  const completion = completionOf(object);
  if (completion.state !== 'progressing') return completion;
  const started = stringAt(object, 'status', 'startTime') !== undefined || getAt(object, 'spec', 'suspend') === true;
  return started ? READY : progressing('not started');
}

function definition(object: KubeObject): Readiness {
  const names = conditionOf(object, 'NamesAccepted');
  if (names?.status === 'False') return { state: 'failed', reason: describeCondition(names) };
  return conditionOf(object, 'Established')?.status === 'True' ? READY : progressing('not established');
}

function apiService(object: KubeObject): Readiness {
  const available = conditionOf(object, 'Available');
  if (!available) return NOT_SEEN;
  return available.status === 'True' ? READY : progressing(describeCondition(available));
}
