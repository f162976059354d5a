import { ascending } from '../core/collections.js';

/** The order in which Helm 4.2 installs kinds. */
const KINDS = `PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
  ServiceAccount Secret SecretList ConfigMap StorageClass PersistentVolume PersistentVolumeClaim
  CustomResourceDefinition ClusterRole ClusterRoleList ClusterRoleBinding ClusterRoleBindingList Role RoleList
  RoleBinding RoleBindingList Service DaemonSet Pod ReplicationController ReplicaSet Deployment
  HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService MutatingWebhookConfiguration
  ValidatingWebhookConfiguration`.split(/\s+/);

const RANKS = new Map(KINDS.map((kind, rank) => [kind, rank]));

/** Known kinds first, then the others by name. Within a kind the order stays. */
export function inInstallOrder<T extends { kind: string }>(items: readonly T[]): T[] {
  const rank = ({ kind }: T) => RANKS.get(kind) ?? KINDS.length;
  return items.toSorted((a, b) => rank(a) - rank(b) || ascending(a.kind, b.kind));
}
