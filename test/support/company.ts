// Policies, webhooks and quotas of a company's cluster, for tests that go through the library.
import https from 'node:https';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { listenOnLoopback } from '../../src/sandbox/control-plane.js';
import { base64 } from './base64.js';
import { api, cluster, eventually, request, uniqueName } from './cluster.js';
import { POLICY_API } from './kube-version.js';
import { sandboxCertificate } from './users.js';

const ADMISSION = '/apis/admissionregistration.k8s.io/v1';
const rulesFor = (resources: string[], operations = ['CREATE', 'UPDATE']) => [
  { apiGroups: ['*'], apiVersions: ['*'], operations, resources },
  { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['podtemplates'] },
];
export const inNamespaces = (...values: string[]) => ({
  matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'In', values }],
});

/** Creates a cluster-wide object for as long as the test runs. */
export async function createForTest(collection: string, body) {
  const created = await api('POST', collection, body);
  onTestFinished(async () => void (await request('DELETE', `${collection}/${created.metadata.name}`)));
  return created;
}

/** The server learns of a policy or webhook a moment after it is written. Each refuses this object, to show when. */
async function awaitRefusal(name: string, namespace: string, labels = {}) {
  const template = { spec: { containers: [{ name: 'a', image: 'a' }] } };
  const probe = () =>
    request('POST', `/api/v1/namespaces/${namespace}/podtemplates?dryRun=All`, {
      metadata: { name, labels },
      template,
    });
  await eventually(async () => (await probe()).body.message).toContain(name);
}

/** It holds in `namespaces`, of which the first must exist, for the objects that have `labels`. */
export async function addPolicy({ namespaces, resources, operations, expression, labels = {}, paramKind, paramRef }) {
  const name = uniqueName('policy');
  const matchConstraints = {
    namespaceSelector: inNamespaces(...namespaces),
    objectSelector: { matchLabels: labels },
    resourceRules: rulesFor(resources, operations),
  };
  const validations = [
    {
      expression: `request.kind.kind == 'PodTemplate' ? object.metadata.name != '${name}' : (${expression})`,
      message: 'no',
    },
  ];
  const spec = { matchConstraints, validations, paramKind };
  await createForTest(`/apis/${POLICY_API}/validatingadmissionpolicies`, { metadata: { name }, spec });
  await createForTest(`/apis/${POLICY_API}/validatingadmissionpolicybindings`, {
    metadata: { name },
    spec: { policyName: name, validationActions: ['Deny'], paramRef },
  });
  await awaitRefusal(name, namespaces[0], labels);
}

/** `review` is given each object. It gives a reason to refuse it, a JSON patch, or nothing. */
export async function addWebhook({ namespaces, resources, labels = {}, review }) {
  const name = uniqueName('webhook');
  const server = https.createServer(sandboxCertificate('webhook'), async (incoming, outgoing) => {
    const { apiVersion, kind, request: asked } = await json(incoming);
    const isProbe = asked.object.kind === 'PodTemplate';
    const verdict = isProbe ? (asked.name === name ? name : undefined) : await review(asked.object);
    const response = {
      uid: asked.uid,
      allowed: typeof verdict !== 'string',
      ...(typeof verdict === 'string' && { status: { message: verdict } }),
      ...(Array.isArray(verdict) && { patchType: 'JSONPatch', patch: base64(JSON.stringify(verdict)) }),
    };
    outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
  });
  onTestFinished(() => void server.close().closeAllConnections());
  const webhook = {
    name: `${name}.example.com`,
    clientConfig: { url: `https://127.0.0.1:${await listenOnLoopback(server)}`, caBundle: base64(cluster.ca) },
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    namespaceSelector: inNamespaces(...namespaces),
    objectSelector: { matchLabels: labels },
    rules: rulesFor(resources),
  };
  await createForTest(`${ADMISSION}/mutatingwebhookconfigurations`, { metadata: { name }, webhooks: [webhook] });
  await awaitRefusal(name, namespaces[0], labels);
}

export async function addQuota(namespace: string, hard: Record<string, string>) {
  const quotas = `/api/v1/namespaces/${namespace}/resourcequotas`;
  await api('POST', quotas, { metadata: { name: 'limits' }, spec: { hard } });
  await eventually(async () => Object.keys((await api('GET', `${quotas}/limits`)).status.used ?? {}).length).toBe(
    Object.keys(hard).length,
  );
}
