// Pod templates, rich in what the server defaults, rewrites or merges by key.
import fc from 'fast-check';
import { all, joined, listBy, pick, some, sometimes, strings } from '../draw.js';

const source = pick(
  { value: '1' },
  { value: '2' },
  { value: '' },
  { value: 'postgres://app:{{ .Values.token }}@db' },
  { valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
  { valueFrom: { secretKeyRef: { name: 's', key: 'k' } } },
);
const variable = joined(all({ name: pick('A', 'B', 'C') }), source);
const probe = joined(
  pick({ httpGet: { port: 80 } }, { exec: { command: ['true'] } }, { tcpSocket: { port: 80 } }),
  some({ periodSeconds: pick(5, 10), initialDelaySeconds: pick(0, 3) }),
);
const port = joined(all({ containerPort: pick(80, 443) }), some({ protocol: pick('TCP', 'UDP') }));
const container = joined(
  all({ name: pick('web', 'side'), image: pick('nginx:1', 'nginx:2') }),
  some({
    env: listBy('name', variable),
    args: pick([], ['-a'], ['-a', '-b']),
    ports: listBy('containerPort', port),
    resources: some({
      limits: some({ cpu: pick('1000m', '1', 1), memory: pick('1024Mi', '1Gi') }),
      requests: some({ cpu: pick(0.5, '250m') }),
    }),
    livenessProbe: probe,
    imagePullPolicy: pick('Always', 'IfNotPresent'),
    securityContext: some({ runAsNonRoot: fc.boolean(), capabilities: some({ drop: pick(['ALL']) }) }),
  }),
  // This may repeat a name.
  sometimes(12, all({ env: fc.tuple(variable, variable) })),
);
const volume = joined(all({ name: pick('v', 'w') }), pick({ emptyDir: {} }, { configMap: { name: 'c' } }));

export const podSpec = joined(
  all({ containers: listBy('name', container, 1) }),
  some({
    securityContext: some({ fsGroup: pick(0, 1000) }),
    nodeSelector: some({ disk: pick('ssd', 'hdd'), zone: pick('a') }),
    tolerations: pick([], [{ operator: 'Exists' }], [{ key: 'a', value: 'b' }], [{ operator: 'Exists', effect: '' }]),
    hostNetwork: pick(false),
    automountServiceAccountToken: fc.boolean(),
    volumes: listBy('name', volume),
  }),
);

const metadata = joined(pick({ labels: { app: '$NAME', tier: 'web' } }), some({ annotations: strings }));

export const podTemplate = all({
  metadata,
  spec: joined(podSpec, some({ serviceAccountName: pick('default', 'other') })),
});

export const jobSpec = joined(
  all({ template: all({ metadata, spec: joined(podSpec, all({ restartPolicy: pick('Never', 'OnFailure') })) }) }),
  some({ backoffLimit: pick(0, 6) }),
);
