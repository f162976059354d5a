import { afterEach, expect, test, vi } from 'vitest';
import { chart, defineStack, jsonnet, load, render, renderToFolder, values } from '../../src/index.js';
import { expectFinding, findingsOf } from '../support/findings.js';
import { pathWithPrograms } from '../support/programs.js';
import { ECHO_CHART } from '../support/stack.js';
import { type FileTree, tempFolder } from '../support/temp.js';

afterEach(() => vi.unstubAllEnvs());

const web = (options = {}) => chart({ name: 'web', namespace: 'shop', chart: './chart', ...options });
const loadWith = (files: FileTree, ...releases) =>
  load({ cwd: tempFolder({ ...ECHO_CHART, ...files }), definition: defineStack({ releases }) });
const REFUSING = { 'chart/templates/check.yaml': '{{ fail "no region" }}' };

test.each([
  [
    'deprecated-chart',
    { 'chart/Chart.yaml': `${ECHO_CHART['chart/Chart.yaml']}deprecated: true\n` },
    [web()],
    ['echo'],
  ],
  [
    'values-schema',
    { 'chart/values.schema.json': JSON.stringify({ properties: { replicas: { type: 'integer' } } }) },
    [web({ values: [{ replicas: 'two' }] })],
    ['replicas', 'integer'],
  ],
  ['render-failed', REFUSING, [web(), web({ name: 'other' })], ['2 errors']],
  [
    'jsonnet-failed',
    { 'main.jsonnet': 'error "no region"' },
    [jsonnet({ name: 'web', file: './main.jsonnet' })],
    ['main.jsonnet', 'no region'],
  ],
])('%s', async (code, files, releases, facts) => {
  vi.stubEnv('PATH', pathWithPrograms());
  expectFinding(await findingsOf(async () => render(await loadWith(files, ...releases))), code, ...facts);
});

test('a Kubernetes version that is none is refused', async () => {
  const stack = await loadWith({}, web());
  expectFinding(await findingsOf(() => render(stack, { kubeVersion: 'latest' })), 'invalid-kube-version', 'latest');
});

test('values that do not render are still shown, with the reason', async () => {
  const found = await values(await loadWith(REFUSING, web({ values: [{ a: 1 }] })), { release: 'web' });
  expect(found.values).toEqual({ a: 1 });
  expectFinding(found.problems, 'not-rendered', 'check.yaml:1', 'no region');
});

test('an object that cannot be written as YAML is named', async () => {
  const object = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: keys}\ndata: {erase: "\\x7f"}';
  const stack = await loadWith({ 'chart/templates/keys.yaml': object }, web());
  const findings = await findingsOf(() => renderToFolder(stack, { folder: tempFolder() }));
  expectFinding(findings, 'unwritable-yaml', 'ConfigMap', 'keys', 'control character');
});
