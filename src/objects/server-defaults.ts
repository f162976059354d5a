// What the server changes in a built-in object before it stores it. Knowing this saves dry runs, and keeps defaults
// from being reported as hand edits. A missing entry in these tables only costs a dry run, but a wrong entry would hide
// a change.
import type { PathStep } from '../core/data/field-path.js';
import { getOwn, isJsonObject, type Json, type JsonObject, jsonEqual, stringAt } from '../core/data/json.js';
import { SCHEMA_LITERALS } from './nulls.js';
import { sameQuantity } from './quantity.js';

type Default = Json | ((holder: JsonObject) => Json | undefined);
type Defaults = Record<string, Default>;

const PROBE = { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 };
const CONTAINER: Defaults = {
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
  resources: {},
  imagePullPolicy: (container) => {
    const [, tag, digest] = /(?::([^/:@]+))?(@[^@]+)?$/.exec(stringAt(container, 'image') ?? '') ?? [];
    return tag === 'latest' || (!tag && !digest) ? 'Always' : 'IfNotPresent';
  },
};
const VOLUME = { defaultMode: 0o644 };
const RBAC_GROUP = 'rbac.authorization.k8s.io';

/**
 * The defaults, by the name of the map or list that has them. A pod's spec is `pod`, and other specs are `Kind.spec`.
 */
const DEFAULTS: Record<string, Defaults> = {
  pod: {
    dnsPolicy: 'ClusterFirst',
    restartPolicy: 'Always',
    schedulerName: 'default-scheduler',
    securityContext: {},
    terminationGracePeriodSeconds: 30,
  },
  containers: CONTAINER,
  initContainers: CONTAINER,
  livenessProbe: PROBE,
  readinessProbe: PROBE,
  startupProbe: PROBE,
  httpGet: { scheme: 'HTTP', path: '/' },
  ports: { protocol: 'TCP', targetPort: (port) => port.port },
  fieldRef: { apiVersion: 'v1' },
  resourceFieldRef: { divisor: '0' },
  configMap: VOLUME,
  secret: VOLUME,
  projected: VOLUME,
  downwardAPI: VOLUME,
  hostPath: { type: '' },
  serviceAccountToken: { expirationSeconds: 3600 },
  metadata: { creationTimestamp: null },
  strategy: { type: 'RollingUpdate' },
  updateStrategy: { type: 'RollingUpdate' },
  'strategy.rollingUpdate': { maxSurge: '25%', maxUnavailable: '25%' },
  'updateStrategy.rollingUpdate': { partition: 0, maxSurge: 0, maxUnavailable: 1 },
  persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Retain' },
  volumeClaimTemplates: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', status: { phase: 'Pending' } },
  'volumeClaimTemplates.spec': { volumeMode: 'Filesystem' },
  roleRef: { apiGroup: RBAC_GROUP },
  subjects: { apiGroup: (subject) => (subject.kind === 'ServiceAccount' ? undefined : RBAC_GROUP) },
  webhooks: {
    failurePolicy: 'Fail',
    matchPolicy: 'Equivalent',
    namespaceSelector: {},
    objectSelector: {},
    reinvocationPolicy: 'Never',
    timeoutSeconds: 10,
  },
  'webhooks.rules': { scope: '*' },
  'clientConfig.service': { port: 443 },
  clientIP: { timeoutSeconds: 10800 },
  conversion: { strategy: 'None' },
  names: { listKind: (names) => `${names.kind}List`, singular: (names) => stringAt(names, 'kind')?.toLowerCase() },
  Secret: { type: 'Opaque' },
  'Deployment.spec': { progressDeadlineSeconds: 600, revisionHistoryLimit: 10 },
  'DaemonSet.spec': { revisionHistoryLimit: 10 },
  'StatefulSet.spec': { podManagementPolicy: 'OrderedReady', revisionHistoryLimit: 10 },
  'CronJob.spec': {
    concurrencyPolicy: 'Allow',
    failedJobsHistoryLimit: 1,
    successfulJobsHistoryLimit: 3,
    suspend: false,
  },
  'Job.spec': { backoffLimit: 6, completionMode: 'NonIndexed', completions: 1, parallelism: 1, suspend: false },
  'PersistentVolumeClaim.spec': { volumeMode: 'Filesystem' },
  'Service.spec': {
    type: 'ClusterIP',
    sessionAffinity: 'None',
    internalTrafficPolicy: 'Cluster',
    externalTrafficPolicy: 'Cluster',
    allocateLoadBalancerNodePorts: true,
    ipFamilyPolicy: 'SingleStack',
  },
};

/** These fields are not pointers in Go, so the server leaves out their zero value. */
const OMITTED_WHEN_ZERO = new Set([
  ...['labels', 'annotations', 'nodeSelector', 'matchLabels', 'data', 'binaryData', 'limits', 'requests'],
  ...['hard', 'podFixed', 'volumeAttributes', 'options'],
  ...['value', 'readOnly', 'subPath', 'hostNetwork', 'hostPID', 'hostIPC', 'priorityClassName', 'apiGroup'],
  ...['initialDelaySeconds', 'minReadySeconds', 'publishNotReadyAddresses', 'medium', 'namespace'],
  ...[
    'tty',
    'stdin',
    'stdinOnce',
    'workingDir',
    'hostPort',
    'hostIP',
    'subPathExpr',
    'paused',
    'effect',
    'prefix',
    'host',
  ],
  ...['serviceAccountName', 'nodeName', 'hostname', 'subdomain', 'loadBalancerIP', 'externalName', 'globalDefault'],
  ...['description', 'nullable', 'deprecated', 'format', 'uniqueItems', 'preserveUnknownFields'],
  ...['x-kubernetes-int-or-string', 'x-kubernetes-embedded-resource'],
]);
const LIMIT_RANGE_MAPS = ['max', 'min', 'default', 'defaultRequest', 'maxLimitRequestRatio'];
/**
 * Maps that the server leaves out when they are empty. They are listed by kind, because in other kinds the same name is
 * a structure, which is stored even when it is empty.
 */
const OMITTED_MAPS: Record<string, string[]> = {
  CustomResourceDefinition: ['properties'],
  LimitRange: LIMIT_RANGE_MAPS,
  ReplicationController: ['selector'],
  Service: ['selector'],
  StorageClass: ['parameters'],
};
const QUANTITY_MAPS = new Set(['limits', 'requests', 'hard', 'capacity', 'podFixed']);
const QUANTITY_FIELDS = new Set(['sizeLimit', 'divisor', 'averageValue']);

/** The kind, then the map keys on the way to a field. */
type Trail = readonly string[];

export function trailOf(kind: string, path: readonly PathStep[]): Trail {
  return [kind, ...path.filter((step) => typeof step === 'string')];
}

/** Whether the server would put this very value back if the field were left out of `holder`. */
export function isServerDefault(value: Json, trail: Trail, holder: JsonObject): boolean {
  const [key = '', parent = '', grandparent = ''] = [trail.at(-1), trail.at(-2), trail.at(-3)];
  const table =
    parent === 'spec' && holder.containers
      ? DEFAULTS.pod
      : (getOwn(DEFAULTS, `${grandparent}.${parent}`) ?? getOwn(DEFAULTS, parent));
  const known = table && getOwn(table, key);
  return known !== undefined && jsonEqual(value, typeof known === 'function' ? known(holder) : known);
}

export function isZero(value: Json): boolean {
  return !value || (typeof value === 'object' && Object.keys(value).length === 0);
}

/** Whether the server is known to leave this value out. */
export function isOmitted(value: Json, trail: Trail): boolean {
  const [key = '', parent = ''] = [trail.at(-1), trail.at(-2)];
  if (!isZero(value) || isStringMap(parent) || parent === 'properties' || isLiteral(trail)) return false;
  if (getOwn(OMITTED_MAPS, trail[0] ?? '')?.includes(key)) return true;
  return Array.isArray(value) || OMITTED_WHEN_ZERO.has(key) || (key === 'priority' && parent.endsWith('Columns'));
}

/** Maps whose keys the user chooses, and in which no key depends on another. */
export function isStringMap(name: PathStep | undefined): boolean {
  return typeof name === 'string' && /^(labels|annotations|data|binaryData|matchLabels|nodeSelector)$/.test(name);
}

export function holdsQuantity(trail: Trail): boolean {
  const [key = '', parent = ''] = [trail.at(-1), trail.at(-2)];
  if (trail[0] === 'LimitRange' && LIMIT_RANGE_MAPS.includes(parent)) return true;
  return QUANTITY_MAPS.has(parent) || (QUANTITY_FIELDS.has(key) && !isStringMap(parent));
}

function isLiteral(trail: Trail): boolean {
  const inLiteral = (key: string, at: number) => SCHEMA_LITERALS.has(key) && trail[at - 1] !== 'properties';
  return trail[0] === 'CustomResourceDefinition' && trail.some(inLiteral);
}

/** Whether the server is known to store `desired` as `live`. */
export function isStoredAs(desired: Json, live: Json, trail: Trail): boolean {
  if (jsonEqual(desired, live)) return true;
  if (isLiteral(trail)) return false;
  if (Array.isArray(desired)) {
    if (live === null) return desired.length === 0;
    if (!Array.isArray(live) || live.length !== desired.length) return false;
    return desired.every((item, index) => isStoredAs(item, live[index] ?? null, trail));
  }
  if (!isJsonObject(desired) || !isJsonObject(live)) return holdsQuantity(trail) && sameQuantity(desired, live);
  return [...new Set([...Object.keys(desired), ...Object.keys(live)])].every((key) => {
    const [wanted, stored, below] = [getOwn(desired, key), getOwn(live, key), [...trail, key]];
    if (wanted === undefined) return stored === undefined || isServerDefault(stored, below, live);
    return stored === undefined ? isOmitted(wanted, below) : isStoredAs(wanted, stored, below);
  });
}
