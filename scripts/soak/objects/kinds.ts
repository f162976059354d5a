// The built-in kinds that charts use. A new kind is one more entry in KINDS.
// Words with a `$` are filled in for each sequence; see chart.ts. What is cluster-wide matches nothing outside the run.
import fc from 'fast-check';
import { POLICY_API } from '../../../test/support/kube-version.js';
import { ADMISSION } from '../cluster/admission.js';
import type { Data } from '../data.js';
import { all, type Draw, joined, listBy, listOf, pick, some, sometimes, strings, weighted } from '../draw.js';
import { jobSpec, podSpec, podTemplate } from './pods.js';

export interface Kind {
  apiVersion: string;
  /** All but `kind` and `metadata`. */
  body: Draw;
  /** How often it is drawn. Default: 1. */
  weight?: number;
  clusterWide?: true;
  /** Paths that the server or its controllers fill in, and that count only where the chart sets them. */
  filledIn?: string[];
}

/** Every secret that the soak makes up starts so. */
export const SECRET_PREFIX = 'Zq7hush';

const RBAC = 'rbac.authorization.k8s.io/v1';
const NETWORKING = 'networking.k8s.io/v1';
const FLOW_CONTROL = 'flowcontrol.apiserver.k8s.io/v1';

const flag = fc.boolean();
const spec = (...parts: Draw[]) => all({ spec: joined(...parts) });
const secretText = pick(`${SECRET_PREFIX}-one`, `${SECRET_PREFIX}-two`);
const secretData = secretText.map((text) => Buffer.from(text).toString('base64'));
const immutable = sometimes(8, pick({ immutable: true }));
const nothing = pick({ matchLabels: { absent: '$NS' } }, { matchExpressions: [{ key: '$NS', operator: 'Exists' }] });

/** Most workloads have no pods, which would cost more than all the rest. */
const replicas = weighted([8, pick({ replicas: 0 })], [1, pick({ replicas: 1 }, {})]);
const selector = weighted(
  [8, pick({ matchLabels: { app: '$NAME' } })],
  [1, pick({ matchLabels: { app: '$NAME', tier: 'web' } })],
);
const workload = (...more: Draw[]) =>
  spec(all({ selector, template: podTemplate }), some({ minReadySeconds: pick(0, 5) }), ...more);

export const claimSpec = (storage: Draw) =>
  all({ accessModes: pick(['ReadWriteOnce']), resources: all({ requests: all({ storage }) }) });

const servicePort = joined(
  pick({ name: 'a', port: 80 }, { name: 'a', port: 81 }, { name: 'b', port: 443 }),
  some({ targetPort: pick(8080, 'http'), protocol: pick('TCP', 'UDP') }),
);
const exposure = weighted(
  [6, some({ type: pick('ClusterIP', 'NodePort', 'LoadBalancer') })],
  [1, pick({ clusterIP: 'None' })],
  [2, all({ type: pick('NodePort'), ports: pick([{ name: 'a', port: 80, nodePort: '$PORT' }]) })],
);
const backend = all({ service: all({ name: pick('a', 'b'), port: pick({ number: 80 }, { name: 'http' }) }) });
const route = all({ path: pick('/', '/api'), pathType: pick('Prefix', 'Exact'), backend });
const rules = listOf(
  all({ apiGroups: pick(['soak.example']), resources: pick(['a'], ['a', 'b']), verbs: pick(['get'], ['get', 'list']) }),
);
const binding = (kind: string) =>
  joined(
    all({ roleRef: all({ apiGroup: pick('rbac.authorization.k8s.io'), kind: pick(kind), name: pick('$RUN-view') }) }),
    sometimes(6, pick({ roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind, name: '$RUN-other' } })),
    some({
      subjects: listOf(pick({ kind: 'User', name: '$NS' }, { kind: 'ServiceAccount', name: 'a', namespace: '$NS' })),
    }),
  );
const admissionRule = { apiGroups: ['soak.example'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['none'] };
const webhooks = (more: Record<string, Draw>) => {
  const fixed = { sideEffects: 'None', admissionReviewVersions: ['v1'], rules: [admissionRule] };
  const clientConfig = joined(pick({ service: { namespace: '$NS', name: 'absent' } }), some({ caBundle: pick('') }));
  const name = pick('a.soak.example', 'b.soak.example');
  const optional = some({ failurePolicy: pick('Ignore', 'Fail'), timeoutSeconds: pick(5, 10), ...more });
  const webhook = joined(pick(fixed), all({ name, clientConfig, namespaceSelector: nothing }), optional);
  return all({ webhooks: listBy('name', webhook, 1) });
};
const autoscaler = joined(
  all({ scaleTargetRef: pick({ apiVersion: 'apps/v1', kind: 'Deployment', name: 'absent' }), maxReplicas: pick(3, 5) }),
  some({ minReplicas: pick(1, 2) }),
);
const metric = all({
  type: pick('Resource'),
  resource: all({
    name: pick('cpu', 'memory'),
    target: all({ type: pick('Utilization'), averageUtilization: pick(50, 80) }),
  }),
});
const jobLabels = ['controller-uid', 'job-name'].flatMap((name) => [name, `batch.kubernetes.io/${name}`]);

export const KINDS: Record<string, Kind> = {
  ConfigMap: {
    apiVersion: 'v1',
    weight: 6,
    body: joined(some({ data: strings, binaryData: some({ bytes: pick('AAE=', 'AAI=') }) }), immutable),
  },
  Secret: {
    apiVersion: 'v1',
    weight: 6,
    body: joined(
      some({
        stringData: some({ a: fc.oneof(secretText, pick('')), b: secretText }),
        data: some({ b: secretData, c: secretData, password: pick('{{ randAlphaNum 20 | b64enc }}') }),
      }),
      sometimes(6, all({ type: pick('Opaque', 'soak.example/own') })),
      immutable,
    ),
  },
  ServiceAccount: {
    apiVersion: 'v1',
    weight: 3,
    body: some({ automountServiceAccountToken: flag, imagePullSecrets: listBy('name', all({ name: pick('a', 'b') })) }),
  },
  Service: {
    apiVersion: 'v1',
    weight: 6,
    body: spec(
      all({ ports: listBy('name', servicePort, 1) }),
      some({
        selector: some({ app: pick('a', 'b'), tier: pick('x') }),
        sessionAffinity: pick('None', 'ClientIP'),
        publishNotReadyAddresses: flag,
      }),
      exposure,
    ),
    filledIn: ['spec clusterIP', 'spec clusterIPs', 'spec ports * nodePort', 'metadata finalizers'],
  },
  Endpoints: {
    apiVersion: 'v1',
    body: some({
      subsets: listOf(
        all({ addresses: pick([{ ip: '192.0.2.1' }]), ports: pick([{ port: 80 }], [{ port: 81 }]) }),
        1,
        1,
      ),
    }),
  },
  EndpointSlice: {
    apiVersion: 'discovery.k8s.io/v1',
    body: all({
      addressType: pick('IPv4'),
      endpoints: listOf(all({ addresses: pick(['192.0.2.1'], ['192.0.2.2']) }), 1),
      ports: pick([{ port: 80 }], [{ name: 'a', port: 81 }]),
    }),
  },
  PersistentVolumeClaim: {
    apiVersion: 'v1',
    weight: 5,
    body: spec(claimSpec(pick('1Gi', '1024Mi', '2Gi', '3Gi')), sometimes(4, pick({ storageClassName: 'standard' }))),
    filledIn: ['spec volumeName', 'spec storageClassName', 'metadata finalizers'],
  },
  PersistentVolume: {
    apiVersion: 'v1',
    clusterWide: true,
    body: spec(
      pick({ accessModes: ['ReadWriteOnce'], storageClassName: '$NS' }),
      all({ capacity: all({ storage: pick('1Gi', '2048Mi') }), hostPath: all({ path: pick('/a', '/a', '/b') }) }),
      some({ mountOptions: pick([], ['ro']) }),
    ),
    filledIn: ['metadata finalizers'],
  },
  Pod: {
    apiVersion: 'v1',
    body: spec(podSpec, pick({ automountServiceAccountToken: false })),
    filledIn: ['spec nodeName'],
  },
  ReplicationController: {
    apiVersion: 'v1',
    body: spec(all({ template: podTemplate }), replicas),
    filledIn: ['spec replicas'],
  },
  Deployment: {
    apiVersion: 'apps/v1',
    weight: 8,
    body: workload(
      replicas,
      some({
        revisionHistoryLimit: pick(1, 10),
        strategy: pick({}, { type: 'Recreate' }, { type: 'RollingUpdate' }, { rollingUpdate: { maxSurge: 2 } }),
      }),
    ),
    filledIn: ['spec replicas'],
  },
  StatefulSet: {
    apiVersion: 'apps/v1',
    weight: 3,
    body: workload(
      replicas,
      some({ updateStrategy: pick({ type: 'OnDelete' }, { type: 'RollingUpdate', rollingUpdate: { partition: 1 } }) }),
      sometimes(
        4,
        all({
          volumeClaimTemplates: fc.tuple(
            all({ metadata: pick({ name: 'data' }), spec: claimSpec(pick('1Gi', '2Gi')) }),
          ),
          replicas: pick(0),
        }),
      ),
    ),
    filledIn: ['spec replicas'],
  },
  DaemonSet: { apiVersion: 'apps/v1', body: workload(some({ updateStrategy: pick({ type: 'OnDelete' }, {}) })) },
  ReplicaSet: { apiVersion: 'apps/v1', body: workload(replicas), filledIn: ['spec replicas'] },
  Job: {
    apiVersion: 'batch/v1',
    weight: 2,
    body: spec(jobSpec),
    filledIn: ['spec selector', ...jobLabels.map((name) => `spec template metadata labels ${name}`)],
  },
  CronJob: {
    apiVersion: 'batch/v1',
    weight: 2,
    body: spec(
      all({ schedule: pick('0 0 30 2 *', '0 0 31 2 *'), suspend: pick(true), jobTemplate: spec(jobSpec) }),
      some({ concurrencyPolicy: pick('Allow', 'Forbid') }),
    ),
  },
  Ingress: {
    apiVersion: NETWORKING,
    weight: 2,
    body: spec(
      all({
        rules: listOf(
          joined(all({ http: all({ paths: listOf(route, 1, 2) }) }), some({ host: pick('a.example', 'b.example') })),
          1,
          2,
        ),
      }),
      some({ ingressClassName: pick('a', 'b'), tls: pick([], [{ secretName: 'tls' }]), defaultBackend: backend }),
    ),
  },
  IngressClass: {
    apiVersion: NETWORKING,
    clusterWide: true,
    body: spec(all({ controller: pick('a.example/x', 'b.example/x') })),
  },
  NetworkPolicy: {
    apiVersion: NETWORKING,
    weight: 2,
    body: spec(
      all({ podSelector: fc.oneof(pick({}), nothing) }),
      some({
        policyTypes: pick(['Ingress'], ['Ingress', 'Egress']),
        ingress: listOf(
          some({ from: pick([{ podSelector: {} }]), ports: pick([{ port: 80 }], [{ port: 53, protocol: 'UDP' }]) }),
        ),
        egress: pick([], [{}]),
      }),
    ),
  },
  HorizontalPodAutoscaler: {
    apiVersion: 'autoscaling/v2',
    weight: 2,
    body: spec(
      autoscaler,
      some({ metrics: listOf(metric, 1, 2), behavior: pick({ scaleDown: { stabilizationWindowSeconds: 60 } }) }),
    ),
  },
  PodDisruptionBudget: {
    apiVersion: 'policy/v1',
    weight: 2,
    body: spec(all({ selector: nothing }), pick({ minAvailable: 1 }, { minAvailable: '50%' }, { maxUnavailable: 0 })),
  },
  Role: { apiVersion: RBAC, weight: 2, body: some({ rules }) },
  RoleBinding: { apiVersion: RBAC, weight: 2, body: binding('ClusterRole') },
  ClusterRole: {
    apiVersion: RBAC,
    weight: 3,
    clusterWide: true,
    body: fc.oneof(
      all({ rules }),
      pick({ rules: [] }),
      joined(
        pick({ aggregationRule: { clusterRoleSelectors: [{ matchLabels: { aggregate: '$RUN' } }] } }),
        some({ rules: pick([]) }),
      ),
    ),
  },
  ClusterRoleBinding: { apiVersion: RBAC, clusterWide: true, body: binding('ClusterRole') },
  LimitRange: {
    apiVersion: 'v1',
    weight: 2,
    body: spec(all({ limits: fc.tuple(all({ type: pick('Container'), max: all({ cpu: pick(2, '2000m', '4') }) })) })),
  },
  ResourceQuota: {
    apiVersion: 'v1',
    body: spec(all({ hard: some({ services: pick(20, '30'), configmaps: pick('40', 50) }) })),
  },
  Lease: {
    apiVersion: 'coordination.k8s.io/v1',
    body: spec(some({ holderIdentity: pick('a', ''), leaseDurationSeconds: pick(5, 9) })),
  },
  PriorityClass: {
    apiVersion: 'scheduling.k8s.io/v1',
    clusterWide: true,
    body: joined(all({ value: pick(1, 1, 2) }), some({ description: pick('a', ''), globalDefault: pick(false) })),
  },
  StorageClass: {
    apiVersion: 'storage.k8s.io/v1',
    clusterWide: true,
    body: joined(
      pick({ provisioner: 'soak.example/none' }),
      some({ allowVolumeExpansion: flag, parameters: pick({ a: '1' }) }),
    ),
  },
  CSIDriver: {
    apiVersion: 'storage.k8s.io/v1',
    clusterWide: true,
    body: spec(some({ attachRequired: flag, podInfoOnMount: flag })),
  },
  RuntimeClass: {
    apiVersion: 'node.k8s.io/v1',
    clusterWide: true,
    body: joined(
      all({ handler: pick('a', 'a', 'b') }),
      some({ overhead: all({ podFixed: all({ cpu: pick(0.25, '500m') }) }) }),
    ),
  },
  ValidatingWebhookConfiguration: { apiVersion: ADMISSION, weight: 2, clusterWide: true, body: webhooks({}) },
  MutatingWebhookConfiguration: {
    apiVersion: ADMISSION,
    clusterWide: true,
    body: webhooks({ reinvocationPolicy: pick('Never', 'IfNeeded') }),
  },
  ValidatingAdmissionPolicy: {
    apiVersion: POLICY_API,
    clusterWide: true,
    body: spec(
      pick({ matchConstraints: { resourceRules: [admissionRule] } }),
      all({ validations: listOf(all({ expression: pick('true', '1 < 2') }), 1, 2) }),
    ),
  },
  ValidatingAdmissionPolicyBinding: {
    apiVersion: POLICY_API,
    clusterWide: true,
    body: spec(all({ policyName: pick('$NS-absent'), validationActions: pick(['Deny'], ['Warn', 'Audit']) })),
  },
  FlowSchema: {
    apiVersion: FLOW_CONTROL,
    clusterWide: true,
    body: spec(
      pick({ priorityLevelConfiguration: { name: 'catch-all' } }),
      some({ matchingPrecedence: pick(1000, 9000) }),
    ),
  },
  PriorityLevelConfiguration: {
    apiVersion: FLOW_CONTROL,
    clusterWide: true,
    body: spec(
      all({
        type: pick('Limited'),
        limited: all({ nominalConcurrencyShares: pick(0, 1), limitResponse: pick({ type: 'Reject' }) }),
      }),
    ),
  },
};

const marks = joined(
  some({ labels: strings, annotations: strings }),
  sometimes(25, pick({ annotations: { 'helm.sh/resource-policy': 'keep' } })),
);

/** Whole objects, named after the part of the chart that they belong to. */
export function objectsOf(kind: string, { apiVersion, body, clusterWide }: Kind = KINDS[kind] as Kind): Draw {
  const identity = clusterWide ? { name: '$NS-$NAME' } : { name: '$NAME', namespace: '$NS' };
  return fc.tuple(marks, body).map(([metadata, fields]: Data[]) => ({
    apiVersion,
    kind,
    metadata: { ...identity, ...metadata, labels: { app: '$NAME', ...metadata.labels } },
    ...fields,
  }));
}
