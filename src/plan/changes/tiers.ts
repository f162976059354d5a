import type { ObjectStep } from '../types.js';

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

/** Cuts steps, in their order, into groups that may each be written at once. Any other kind is a group of its own. */
export function splitIntoTiers<Step extends Pick<ObjectStep, 'ref' | 'action'>>(steps: Step[]): Step[][] {
  const tiers: Step[][] = [];
  let current: string | undefined;
  for (const step of steps) {
    const tier = `${step.action === 'delete'} ${TIER_OF_KIND.get(step.ref.kind) ?? step.ref.kind}`;
    if (tier !== current) tiers.push([]);
    current = tier;
    tiers.at(-1)?.push(step);
  }
  return tiers;
}
