import { expect, test } from 'vitest';
import { chartFolder, object } from '../render/chart-harness.js';
import { BOTH_WAYS } from '../support/both-ways.js';
import { api, freshNamespace, tryHelm4 } from '../support/cluster.js';
import { keelson } from '../support/keelson.js';
import { tempFolder } from '../support/temp.js';

const FACTS = `{{ (lookup "v1" "ConfigMap" .Release.Namespace "live").data }} {{ .Capabilities.KubeVersion }}
    {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }} {{ .Release.Revision }}`;

async function setUp() {
  const namespace = await freshNamespace();
  await api('POST', `/api/v1/namespaces/${namespace}/configmaps`, { metadata: { name: 'live' }, data: { a: 'found' } });
  const chart = chartFolder({
    'values.yaml': 'kind: ConfigMap\nname: own',
    'templates/a.yaml': object('{{ .Values.kind }}', '{{ .Values.name }}', `data:\n  a: |\n    ${FACTS}`),
  });
  return { namespace, chart };
}

test.each([
  ['--dry-run=server --kube-version=1.20', 'found'],
  ['--validate', 'found'],
  ['--dry-run=server --set name=live --take-ownership', 'found'],
  ['--dry-run=server --set name=live --is-upgrade', 'found'],
  ['--dry-run=server --set name=live', '[not-owned]'],
  ['--dry-run=server --set kind=Unheard', '[unknown-kind]'],
  ['--dry-run=server --set kind=', '[invalid-manifest]'],
])('template %s does as Helm does', async (line, fact) => {
  const { namespace, chart } = await setUp();
  const args = ['template', 'web', chart, '-n', namespace, ...line.split(' ')];
  const [ours, theirs] = await Promise.all([keelson(args), tryHelm4(args)]);
  expect(ours, ours.stderr).toMatchObject({ exitCode: theirs.exitCode, stdout: theirs.stdout });
  expect(ours.stdout + ours.stderr).toContain(fact);
  expect(ours.stderr).not.toContain('lookup-without-cluster');
});

test.each(BOTH_WAYS)('a helmfile renders with the cluster on request: %s', async (_way, tool) => {
  const { namespace, chart } = await setUp();
  const cwd = tempFolder({ 'helmfile.yaml': `releases: [{name: web, namespace: ${namespace}, chart: ${chart}}]` });
  for (const flag of ['--validate', '--template-args=--dry-run=server']) {
    expect((await tool(cwd, ['template', flag])).stdout, flag).toContain('found');
  }
});
