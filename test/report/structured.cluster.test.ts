import { expect, test } from 'vitest';
import { chartFolder, object } from '../render/chart-harness.js';
import { BOTH_WAYS } from '../support/both-ways.js';
import { api, freshNamespace, helm4 } from '../support/cluster.js';
import { tempFolder } from '../support/temp.js';

const pods = (containers: object[], more = {}) => {
  const template = { metadata: { labels: { app: 'web' } }, spec: { containers, ...more } };
  const spec = { replicas: 0, selector: { matchLabels: { app: 'web' } }, template };
  return JSON.stringify({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec });
};
const first = { name: 'first', image: 'first:1' };
const secret = (password: string) => object('Secret', 'login', `stringData: {password: ${password}}`);

// helm-diff is a plugin that the tests do not install. The expected entries follow its diff/structured.go.
test.each(BOTH_WAYS)("diff --output structured has helm-diff's format, with secrets masked: %s", async (_way, tool) => {
  const namespace = await freshNamespace();
  const before = chartFolder({
    'templates/a.yaml': pods([first, { name: 'web', image: 'web:1', args: ['a', 'b', 'c'], workingDir: '/' }]),
    'templates/b.yaml': secret('old-hunter2'),
    'templates/c.yaml': object('ConfigMap', 'old'),
  });
  const after = chartFolder({
    'templates/a.yaml': pods([first, { name: 'web', image: 'web:2', args: ['a', 'x'], env: [{ name: 'A' }] }], {
      nodeSelector: { 'example.com/pool': 'big' },
    }),
    'templates/b.yaml': secret('new-hunter2'),
    'templates/c.yaml': `${object('ConfigMap', 'new')}\n---\n${object('ConfigMap', 'stray')}`,
  });
  await helm4(['install', 'web', before, '-n', namespace]);
  await api('POST', `/api/v1/namespaces/${namespace}/configmaps`, { metadata: { name: 'stray' } });
  const cwd = tempFolder({ 'helmfile.yaml': `releases: [{name: web, namespace: ${namespace}, chart: ${after}}]` });

  const flags = ['--output', 'structured', '--detailed-exitcode', '--take-ownership'];
  const { exitCode, stdout, stderr } = await tool(cwd, ['diff', ...flags]);
  expect(exitCode, stderr).toBe(2);
  expect(stdout + stderr).not.toMatch(new RegExp(`hunter2|${btoa('old-hunter2')}|${btoa('new-hunter2')}`));

  const entries = JSON.parse(stdout);
  const named = (name: string) => entries.find((entry) => entry.name === name);
  const status = (oldExists: boolean, newExists: boolean) => ({ resourceStatus: { oldExists, newExists } });
  const configMap = { apiVersion: 'v1', kind: 'ConfigMap', namespace };
  expect(named('new')).toEqual({ ...configMap, name: 'new', changeType: 'ADD', ...status(false, true) });
  expect(named('old')).toEqual({ ...configMap, name: 'old', changeType: 'REMOVE', ...status(true, false) });
  expect(named('stray').changeType).toBe('OWNERSHIP');
  expect(named('login').changes).toMatchObject([{ path: 'data', field: 'password', change: 'replace' }]);
  const path = 'spec.template.spec.containers[1]';
  expect(named('web')).toMatchObject({ apiVersion: 'apps/v1', changeType: 'MODIFY', ...status(true, true) });
  expect(named('web').changes).toEqual([
    { path: `${path}.args`, field: '1', change: 'replace', oldValue: 'b', newValue: 'x' },
    { path: `${path}.args`, field: '2', change: 'remove', oldValue: 'c' },
    { path: `${path}.env`, field: '0', change: 'add', newValue: { name: 'A' } },
    { path, field: 'image', change: 'replace', oldValue: 'web:1', newValue: 'web:2' },
    { path, field: 'workingDir', change: 'remove', oldValue: '/' },
    { path: 'spec.template.spec.nodeSelector', field: 'example.com/pool', change: 'add', newValue: 'big' },
  ]);
});
