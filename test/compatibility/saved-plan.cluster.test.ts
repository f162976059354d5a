import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { formatPlan, planDestroy } from '../../src/index.js';
import { storedFile } from '../support/checkout.js';
import { cluster, request } from '../support/cluster.js';
import { chartOf, deployment, project, template } from '../support/review-project.js';
import { carryOut } from '../support/stacks.js';

// Pipelines keep such files between a review and an apply. Never make this one anew, nor change what it was made from:
// a change to the format or to what the digest covers needs a new format version, and a fixture of its own.
const saved = JSON.parse(readFileSync(storedFile('saved-plan-v1.json'), 'utf8'));

const FILES = chartOf({
  'app.yaml': deployment('app'),
  'login.yaml': template('Secret', 'login', 'stringData: {password: {{ .Values.password }}}'),
  'extra.yaml': template(
    'Secret',
    '{{ .Values.extra }}',
    'stringData: {url: "db://{{ if .Values.image }}{{ randAlphaNum 16 }}{{ end }}@db"}',
  ),
  'hook.yaml': template('ConfigMap', 'hook', '  annotations: {helm.sh/hook: pre-upgrade}\ndata: {step: one}'),
});

test('a plan of format 1 still binds, digest included', async () => {
  const namespace = 'saved-plan-v1';
  await request('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
  const app = await project(FILES, {}, namespace);
  await carryOut(await planDestroy(await app.load()));
  await app.deploy({ password: 'first-Password1', extra: 'old' });
  await app.kubectl('set', 'env', 'deployment/app', 'DEBUG=1');

  const values = { image: 'app:2', password: 'second-Password2', extra: 'new' };
  const reviewed = { ...saved, clusters: [{ context: saved.clusters[0].context, server: cluster.server }] };
  const otherSecret = app.deploy({ ...values, password: 'third-Password3' }, { reviewed });
  await expect(otherSecret).rejects.toMatchObject({ code: 'plan-outdated' });
  expect((await app.deploy(values, { reviewed })).outcomes).toEqual({ app: 'applied' });
});

test('a plan of format 1 can still be shown', () => {
  expect(formatPlan(saved)).toContain('1 of 1 release will change. Objects: 1 to create, 2 to update, 1 to delete');
});
