import { type JsonObject, objectAt } from '../core/data/json.js';
import { groupOf, type KubeObject, type ObjectRef } from '../core/model/object.js';

export type Typed = Pick<ObjectRef, 'apiVersion' | 'kind'>;

/** Listed one by one, since `gateway.networking.k8s.io` and its like are custom resources. */
const BUILT_IN_GROUPS = new Set([
  '',
  'admissionregistration.k8s.io',
  'apiextensions.k8s.io',
  'apiregistration.k8s.io',
  'apps',
  'autoscaling',
  'batch',
  'certificates.k8s.io',
  'coordination.k8s.io',
  'discovery.k8s.io',
  'flowcontrol.apiserver.k8s.io',
  'networking.k8s.io',
  'node.k8s.io',
  'policy',
  'rbac.authorization.k8s.io',
  'resource.k8s.io',
  'scheduling.k8s.io',
  'storage.k8s.io',
]);

/** Whether the server decodes it into a Go struct, which drops zero values and rewrites quantities. */
export function isBuiltIn({ apiVersion }: Typed): boolean {
  return BUILT_IN_GROUPS.has(groupOf(apiVersion));
}

/** Whether it is one of these built-in kinds, and not a custom resource of the same name. */
export function isKind(object: Typed, ...kinds: string[]): boolean {
  return kinds.includes(object.kind) && isBuiltIn(object);
}

export function isCrd(object: Typed): boolean {
  return isKind(object, 'CustomResourceDefinition');
}

/** The keys that lead to the pod spec of a built-in workload. */
export function podSpecKeys(object: Typed): string[] | undefined {
  if (isKind(object, 'Pod')) return ['spec'];
  if (isKind(object, 'CronJob')) return ['spec', 'jobTemplate', 'spec', 'template', 'spec'];
  const templated = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'ReplicationController', 'Job'];
  return isKind(object, ...templated) ? ['spec', 'template', 'spec'] : undefined;
}

export function podSpecOf(object: KubeObject): JsonObject | undefined {
  const keys = podSpecKeys(object);
  return keys && objectAt(object, ...keys);
}
