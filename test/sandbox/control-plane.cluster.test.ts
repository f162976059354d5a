import type { IncomingMessage } from 'node:http';
import https from 'node:https';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { listenOnLoopback } from '../../src/sandbox/control-plane.js';
import { api, cluster, eventually, freshNamespace, request } from '../support/cluster.js';
import { sandboxCertificate } from '../support/users.js';

const caBundle = Buffer.from(cluster.ca).toString('base64');

async function serve(answer: (request: IncomingMessage) => Promise<unknown>, hosts: string[] = []) {
  const server = https.createServer(sandboxCertificate('extension', { hosts }), async (incoming, outgoing) => {
    outgoing.setHeader('content-type', 'application/json').end(JSON.stringify(await answer(incoming)));
  });
  onTestFinished(() => server.close().closeAllConnections());
  return listenOnLoopback(server);
}

test('refuses a wrong token', async () => {
  expect((await request('GET', '/api/v1/secrets', undefined, { ...cluster, token: 'wrong' })).status).toBe(401);
});

test('calls a webhook on loopback', async () => {
  const namespace = await freshNamespace();
  const port = await serve(async (incoming) => {
    const { request: asked, ...review } = await json(incoming);
    return { ...review, response: { uid: asked.uid, allowed: false, status: { message: 'not today' } } };
  });
  const configurations = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
  const webhook = {
    name: 'refuse.test.example',
    clientConfig: { url: `https://127.0.0.1:${port}`, caBundle },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] }],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  await api('POST', configurations, { metadata: { name: namespace }, webhooks: [webhook] });
  onTestFinished(() => api('DELETE', `${configurations}/${namespace}`));
  await eventually(() =>
    request('POST', `/api/v1/namespaces/${namespace}/secrets?dryRun=All`, { metadata: { name: 'a' } }),
  ).toMatchObject({ body: { message: expect.stringContaining('not today') } });
});

test('passes requests, with their user, to an aggregated API on loopback', async () => {
  const namespace = await freshNamespace();
  const group = `${namespace}.test.example`;
  const resources = { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: `${group}/v1`, resources: [] };
  const port = await serve(
    async ({ headers }) => ({ ...resources, user: headers['x-remote-user'] }),
    [`api.${namespace}.svc`],
  );
  await api('POST', `/api/v1/namespaces/${namespace}/services`, {
    metadata: { name: 'api' },
    spec: { type: 'ExternalName', externalName: 'localhost' },
  });
  const services = '/apis/apiregistration.k8s.io/v1/apiservices';
  const service = { namespace, name: 'api', port };
  await api('POST', services, {
    metadata: { name: `v1.${group}` },
    spec: { group, version: 'v1', service, caBundle, groupPriorityMinimum: 100, versionPriority: 1 },
  });
  onTestFinished(() => api('DELETE', `${services}/v1.${group}`));
  await eventually(() => request('GET', `/apis/${group}/v1`)).toMatchObject({ body: { user: 'sandbox-admin' } });
});
