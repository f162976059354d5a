import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { BOTH_WAYS } from '../../support/both-ways.js';
import { cluster, freshNamespace, kubeconfig, kubeconfigFor, uniqueName } from '../../support/cluster.js';
import { startProxy } from '../../support/proxy.js';
import { read, revisionsIn } from '../../support/stacks.js';
import { ends, json, ours, project, succeeds, takeLog, yaml } from './tools.js';

/** A kubeconfig whose current context, `elsewhere`, is a server that refuses everything. */
async function pointingElsewhere() {
  const elsewhere = await startProxy(() => ({ status: 403 }));
  return { elsewhere, config: readFileSync(kubeconfigFor({ ...elsewhere, context: 'elsewhere' }, cluster)) };
}

async function oneRelease(keys: object, top: object = {}, files = {}) {
  const namespace = await freshNamespace('hooks');
  const releases = [{ name: 'web', namespace, chart: './echo', ...keys }];
  return { namespace, cwd: project({ 'helmfile.yaml': yaml({ ...top, releases }), ...files }) };
}

test.each(BOTH_WAYS)(
  "a hook's kubectl and helm reach the release's cluster, and the kubeconfig stays as it is: %s",
  async (_way, tool) => {
    const { elsewhere, config } = await pointingElsewhere();
    const inNamespace = ['--namespace', '{{ .Release.Namespace }}'];
    const hooks = [
      {
        events: ['prepare', 'presync'],
        command: 'kubectl',
        args: ['create', 'cm', '{{ .Event.Name }}', ...inNamespace],
      },
      { events: ['postsync'], command: 'helm', args: ['list', '--short', ...inNamespace], showlogs: true },
    ];
    const { namespace, cwd } = await oneRelease({ kubeContext: cluster.context, hooks }, {}, { 'ci/config': config });

    const args = ['-f', '../helmfile.yaml', 'apply'];
    const { stderr } = await succeeds(tool(path.join(cwd, 'ci'), args, { KUBECONFIG: 'config' }));
    expect(stderr).toMatch(/postsync hook "helm".*\bweb$/ms);
    for (const name of ['prepare', 'presync']) expect(await read(namespace, `configmaps/${name}`)).toBeDefined();
    expect(elsewhere.requests).toEqual([]);
    expect(readFileSync(path.join(cwd, 'ci/config'))).toEqual(config);
    await elsewhere.close();
  },
);

test.each(BOTH_WAYS)('a prepare hook may choose the context, as it may under helmfile: %s', async (_way, tool) => {
  const { elsewhere, config } = await pointingElsewhere();
  const hooks = [{ events: ['prepare'], command: 'kubectl', args: ['config', 'use-context', cluster.context] }];
  const { namespace, cwd } = await oneRelease({}, { hooks }, { config });
  await succeeds(tool(cwd, ['apply'], { KUBECONFIG: 'config' }));
  expect(await revisionsIn(namespace)).toEqual({ web: ['deployed'] });
  expect(elsewhere.requests).toEqual([]);
  await elsewhere.close();
});

test.each(BOTH_WAYS)('a prepare hook may fetch the credentials: %s', async (_way, tool) => {
  const hooks = [{ events: ['prepare'], command: 'sh', args: ['-c', 'cp "$1" "$KUBECONFIG"', 'sh', kubeconfig] }];
  const { namespace, cwd } = await oneRelease({ kubeContext: cluster.context }, { hooks });
  await succeeds(tool(cwd, ['apply', '--kubeconfig', 'fetched']));
  expect(await revisionsIn(namespace)).toEqual({ web: ['deployed'] });
});

test("Helm's variables choose the context and the namespace", async () => {
  const { elsewhere, config } = await pointingElsewhere();
  const { namespace, cwd } = await oneRelease({ namespace: undefined }, {}, { config });
  const env = { KUBECONFIG: 'config', HELM_KUBECONTEXT: cluster.context, HELM_NAMESPACE: namespace };
  await succeeds(ours(cwd, ['apply'], env));
  expect(await revisionsIn(namespace)).toEqual({ web: ['deployed'] });
  expect(elsewhere.requests).toEqual([]);
  await elsewhere.close();
});

test('arguments arrive as they are', async () => {
  const words = ['two words', '$(touch made)', '; touch made', '$HOME', '*', '', '"quoted"'];
  const script = 'fs.writeFileSync("log", JSON.stringify(process.argv.slice(1)))';
  const hooks = [{ events: ['presync'], command: process.execPath, args: ['-e', script, ...words] }];
  const { cwd } = await oneRelease({ hooks });
  await succeeds(ours(cwd, ['sync']));
  expect(takeLog(cwd)).toEqual([JSON.stringify(words)]);
  expect(existsSync(path.join(cwd, 'made'))).toBe(false);
});

test('a failing hook is named with what it said, and keeps its release out of the cluster', async () => {
  const hooks = [{ name: 'gate', events: ['presync'], command: 'sh', args: ['-c', 'echo frozen >&2; exit 7'] }];
  const { namespace, cwd } = await oneRelease({ hooks });
  const { stderr } = await ends(1, ours(cwd, ['apply']));
  expect(stderr).toMatch(/presync hook "gate" of \S+\/web failed with exit code 7.*\s+frozen/);
  expect(await revisionsIn(namespace)).toEqual({});
});

test('a presync hook installs the CRD that its release needs', async () => {
  const group = `${uniqueName()}.example.com`;
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `gadgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Gadget', plural: 'gadgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
    },
  };
  const gadget = { apiVersion: `${group}/v1`, kind: 'Gadget', metadata: { name: 'one' } };
  const hooks = [{ events: ['presync'], kubectlApply: { filename: 'crd.json' } }];
  const { cwd } = await oneRelease({ hooks }, {}, { 'crd.json': json(crd), 'echo/templates/g.yaml': json(gadget) });
  expect((await succeeds(ours(cwd, ['apply']))).stdout).toContain('Gadget');
  await ends(0, ours(cwd, ['diff', '--detailed-exitcode']));
});
