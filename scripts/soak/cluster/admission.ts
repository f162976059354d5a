// Policies and webhooks. Each is installed once, and holds only where a label of this run asks for it.
import https from 'node:https';
import { json } from 'node:stream/consumers';
import { listenOnLoopback } from '../../../src/sandbox/control-plane.js';
import { cluster } from '../../../test/support/cluster.js';
import { POLICY_API } from '../../../test/support/kube-version.js';
import { sandboxCertificate } from '../../../test/support/users.js';
import { type Data, pathsIn, valueAt } from '../data.js';
import { create, get, until } from './client.js';
import type { Fixtures } from './fixtures.js';

export const ADMISSION = 'admissionregistration.k8s.io/v1';

export const labelFor = (name: string) => `soak.example/${name}`;

const WORKLOADS = ['pods', 'deployments', 'statefulsets', 'daemonsets', 'replicasets', 'jobs', 'cronjobs'];

interface Rule {
  resources: string[];
  /** The label is looked for on the object, and not on its namespace, in this namespace or in any. */
  byObjectIn?: 'default' | 'any';
}

interface Policy extends Rule {
  allows: string;
}

interface Webhook extends Rule {
  /** Gives a JSON patch, or the reason for a refusal. */
  review(object: Data): Promise<Data[] | string> | Data[];
}

export const POLICIES: Record<string, Policy> = {
  'no-workloads-in-default': { resources: WORKLOADS, byObjectIn: 'default', allows: 'false' },
  'no-node-ports': { resources: ['services'], allows: "object.spec.type == 'ClusterIP'" },
  'no-label-b': {
    resources: ['*'],
    allows: "object.metadata.?labels.?b.orValue('') != '2'",
  },
  'only-known-secrets': {
    resources: ['secrets'],
    allows: "object.type == 'helm.sh/release.v1' || 'app' in object.metadata.?labels.orValue({})",
  },
};

const pointer = (path: Data[]) => path.map((step) => `/${step}`).join('');
const pathsTo = (object: Data, key: string) => pathsIn(object.spec, ['spec']).filter((path) => path.at(-1) === key);

export const WEBHOOKS: Record<string, Webhook> = {
  'mirror-images': {
    resources: WORKLOADS,
    review: (object) =>
      pathsTo(object, 'image').map((path) => {
        const value = valueAt(object, path).replace(/^(mirror\.example\/)?/, 'mirror.example/');
        return { op: 'replace', path: pointer(path), value };
      }),
  },
  'add-label': {
    resources: ['deployments', 'services', 'secrets', 'widgets', 'serviceaccounts'],
    review: ({ metadata }) => [{ op: 'add', path: '/metadata/labels', value: { ...metadata.labels, team: 'shop' } }],
  },
  'add-sidecar': {
    resources: ['deployments', 'statefulsets'],
    review: ({ spec }) =>
      spec.template?.spec?.containers?.every(({ name }: Data) => name !== 'proxy')
        ? [
            {
              op: 'add',
              path: '/spec/template/spec/containers/-',
              value: { name: 'proxy', image: 'mirror.example/p:1' },
            },
          ]
        : [],
  },
  'needs-config': {
    resources: ['services', 'deployments'],
    byObjectIn: 'any',
    async review({ metadata: { namespace, annotations } }) {
      const name = annotations?.needs;
      const isMet = !name || (await get({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name } }));
      return isMet ? [] : `the ConfigMap ${name} does not exist`;
    },
  },
};

/** Every rule refuses a ConfigMap of this name, which shows when the API server has begun to follow it. */
const probeName = (name: string) => `probe-${name}`;

function matching(name: string, { resources, byObjectIn }: Rule, run: string) {
  const labelled = { matchLabels: { [labelFor(name)]: run } };
  const inDefault = { matchLabels: { 'kubernetes.io/metadata.name': 'default' } };
  const rule = { apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], scope: 'Namespaced' };
  return {
    rules: [resources, ['configmaps']].map((names) => ({ ...rule, resources: names })),
    namespaceSelector: { default: inDefault, any: {}, none: labelled }[byObjectIn ?? 'none'],
    objectSelector: byObjectIn ? labelled : {},
  };
}

function installPolicy(name: string, policy: Policy, fixtures: Fixtures): Promise<void> {
  const metadata = { name: `${fixtures.run}-${name}` };
  const { rules: resourceRules, ...selectors } = matching(name, policy, fixtures.run);
  const isExempt = policy.resources.includes('*') ? 'false' : "request.kind.kind == 'ConfigMap'";
  const expression = `request.name != '${probeName(name)}' && (${isExempt} || ${policy.allows})`;
  const spec = { matchConstraints: { resourceRules, ...selectors }, validations: [{ expression, message: name }] };
  const binding = { policyName: metadata.name, validationActions: ['Deny'] };
  return fixtures.install(
    { apiVersion: POLICY_API, kind: 'ValidatingAdmissionPolicy', metadata, spec },
    { apiVersion: POLICY_API, kind: 'ValidatingAdmissionPolicyBinding', metadata, spec: binding },
  );
}

async function answerReview(name: string, webhook: Webhook, { request: { uid, object } }: Data) {
  const isProbe = object.metadata.name === probeName(name);
  const verdict = isProbe ? name : object.kind === 'ConfigMap' ? [] : await webhook.review(object);
  const patch = Buffer.from(JSON.stringify(verdict)).toString('base64');
  const response =
    typeof verdict === 'string'
      ? { allowed: false, status: { message: verdict } }
      : { allowed: true, ...(verdict.length > 0 && { patchType: 'JSONPatch', patch }) };
  return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: { uid, ...response } };
}

/** Serves JSON on loopback until the run ends, and gives the port. */
export async function serve(fixtures: Fixtures, answer: (url: string, body: () => Promise<Data>) => Promise<Data>) {
  const server = https.createServer(sandboxCertificate('soak'), async (request, response) => {
    const body = await answer(request.url ?? '', () => json(request)).catch(() => undefined);
    response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  server.keepAliveTimeout = 0;
  fixtures.atEnd(() => server.close().closeAllConnections());
  return listenOnLoopback(server);
}

async function installWebhook(name: string, webhook: Webhook, fixtures: Fixtures): Promise<void> {
  const port = await serve(fixtures, async (_url, body) => answerReview(name, webhook, await body()));
  const entry = {
    name: `${name}.soak.example`,
    clientConfig: { url: `https://127.0.0.1:${port}/`, caBundle: Buffer.from(cluster.ca).toString('base64') },
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    timeoutSeconds: 30,
    ...matching(name, webhook, fixtures.run),
  };
  const metadata = { name: `${fixtures.run}-${name}` };
  await fixtures.install({ apiVersion: ADMISSION, kind: 'MutatingWebhookConfiguration', metadata, webhooks: [entry] });
}

export const ruleNamed = (name: string) => (POLICIES[name] ?? WEBHOOKS[name]) as Rule;

/** Installs a rule if need be, and waits until it holds in a namespace, or no longer does. */
export async function awaitRule(name: string, namespace: string, fixtures: Fixtures, holds = true): Promise<void> {
  const policy = POLICIES[name];
  await fixtures.once(name, () =>
    policy ? installPolicy(name, policy, fixtures) : installWebhook(name, WEBHOOKS[name] as Webhook, fixtures),
  );
  const metadata = { namespace, name: probeName(name), labels: { [labelFor(name)]: fixtures.run } };
  await until(`${name} ${holds ? 'holds' : 'is lifted'}`, async () => {
    const { ok, body } = await create({ apiVersion: 'v1', kind: 'ConfigMap', metadata }, 'dryRun=All');
    return holds === (!ok && /denied/.test(body.message) && body.message.includes(`: ${name}`));
  });
}
