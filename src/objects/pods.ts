// Where an object describes its pods.
import { getAt, getOwn, type JsonObject, objectAt } from '../core/data/json.js';
import type { KubeObject } from '../core/model/object.js';
import type { PodTemplateSpec } from '../generated/kubernetes.js';
import { isBuiltIn, type Typed } from './kinds.js';

const IN_SPEC = ['spec', 'template'];
const IN_JOB_TEMPLATE = ['spec', 'jobTemplate', 'spec', 'template'];

/** The keys that lead to the pod template of each built-in workload. A Pod is its own template. */
const WORKLOADS: Record<string, string[]> = {
  Pod: [],
  Deployment: IN_SPEC,
  StatefulSet: IN_SPEC,
  DaemonSet: IN_SPEC,
  ReplicaSet: IN_SPEC,
  ReplicationController: IN_SPEC,
  Job: IN_SPEC,
  CronJob: IN_JOB_TEMPLATE,
};

/** Where other kinds usually have one: Argo's Rollout, KEDA's ScaledJob, Elastic's Kibana, and a PodTemplate. */
const USUAL_PLACES = [
  IN_SPEC,
  IN_JOB_TEMPLATE,
  ['spec', 'jobTargetRef', 'template'],
  ['spec', 'podTemplate'],
  ['template'],
];

function templateKeys(object: Typed): string[] | undefined {
  return isBuiltIn(object) ? getOwn(WORKLOADS, object.kind) : undefined;
}

/** The keys that lead to the pod spec of a built-in workload. `undefined` for any other kind. */
export function podSpecKeys(object: Typed): string[] | undefined {
  const keys = templateKeys(object);
  return keys && [...keys, 'spec'];
}

/** The pod spec of a built-in workload. */
export function podSpecOf(object: KubeObject): JsonObject | undefined {
  const keys = podSpecKeys(object);
  return keys && objectAt(object, ...keys);
}

/** The pod template of an object of any kind, if it has one with containers. It is not a copy, so it can be edited. */
export function podTemplateOf(object: KubeObject): PodTemplateSpec | undefined {
  const known = templateKeys(object);
  const candidates = (known ? [known] : USUAL_PLACES).map((keys) => objectAt(object, ...keys));
  return candidates.find((found) => Array.isArray(getAt(found, 'spec', 'containers'))) as PodTemplateSpec | undefined;
}
