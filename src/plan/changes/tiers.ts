import type { ObjectChange } from '../object-change.js';

/**
 * Groups of kinds that are next to each other in Helm's install order, and do not need each other. So a ServiceAccount
 * still comes before its token Secret, a Role before its binding, and a Service before the pods that get its address as
 * environment variables.
 */
const TIERS = [
  ['PriorityClass', 'Namespace'],
  ['NetworkPolicy', 'ResourceQuota', 'LimitRange', 'PodSecurityPolicy', 'PodDisruptionBudget', 'ServiceAccount'],
  ['Secret', 'ConfigMap', 'StorageClass', 'PersistentVolume'],
  ['PersistentVolumeClaim', 'CustomResourceDefinition', 'ClusterRole'],
  ['ClusterRoleBinding', 'Role'],
  ['RoleBinding', 'Service'],
  [
    'DaemonSet',
    'Pod',
    'ReplicationController',
    'ReplicaSet',
    'Deployment',
    'HorizontalPodAutoscaler',
    'StatefulSet',
    'Job',
    'CronJob',
    'IngressClass',
  ],
  ['Ingress', 'APIService'],
  ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration'],
];

const TIER_OF_KIND = new Map(TIERS.flatMap((kinds, tier) => kinds.map((kind) => [kind, tier])));

/**
 * Splits changes, in their order, into groups that may be written at the same time. A kind that is not listed is a
 * group of its own.
 */
export function splitIntoTiers<Change extends Pick<ObjectChange, 'ref' | 'action'>>(changes: Change[]): Change[][] {
  const tiers: Change[][] = [];
  let current: string | undefined;
  for (const change of changes) {
    const tier = `${change.action === 'delete'} ${TIER_OF_KIND.get(change.ref.kind) ?? change.ref.kind}`;
    if (tier !== current) tiers.push([]);
    current = tier;
    tiers.at(-1)?.push(change);
  }
  return tiers;
}
