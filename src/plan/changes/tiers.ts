import type { ObjectChange } from '../object-change.js';

/**
 * Runs of neighbours in Helm's install order in which no kind needs another to exist first. So a service account
 * precedes its token Secret, a role its binding, and a Service the pods that get its address as variables.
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

/** Cuts changes, in their order, into groups that may each be written at once. Any other kind is a group of its own. */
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
