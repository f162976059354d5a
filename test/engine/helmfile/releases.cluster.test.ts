import { describe, expect, test } from 'vitest';
import { wrapped } from '../../support/both-ways.js';
import { api, freshNamespace, uniqueName } from '../../support/cluster.js';
import { configMap } from '../../support/stack.js';
import { read, revisionsIn } from '../../support/stacks.js';
import { type FileTree, writeFiles } from '../../support/temp.js';
import { ends, json, ours, project, succeeds, theirs, yaml } from './tools.js';

/** A helmfile whose releases go to a fresh namespace. `declare` rewrites it. */
async function site(releases: object[], files: FileTree = {}) {
  const namespace = await freshNamespace('migration');
  const cwd = project(files);
  const declare = (some: object[]) =>
    writeFiles(cwd, {
      'helmfile.yaml': yaml({ releases: some.map((one) => ({ namespace, chart: './echo', ...one })) }),
    });
  declare(releases);
  const valuesOf = async (name: string) => JSON.parse((await read(namespace, `configmaps/${name}`)).data.values);
  return { namespace, cwd, declare, valuesOf };
}

describe('the way over and the way back', () => {
  const everyKind = () =>
    site(
      [
        { name: 'plain', values: [{ size: 1, ratio: 0.5, list: [] }], set: [{ name: 'count', value: 1000000 }] },
        { name: 'merged', strategicMergePatches: [configMap('merged', { patched: 'yes' })] },
        {
          name: 'patched',
          jsonPatches: [
            {
              target: { version: 'v1', kind: 'ConfigMap', name: 'patched' },
              patch: [{ op: 'add', path: '/data/patched', value: 'yes' }],
            },
          ],
        },
        { name: 'folder', chart: './folder' },
        { name: 'overlay', chart: './overlay' },
      ],
      {
        'folder/settings.yaml': json(configMap('folder', { a: '1' })),
        'overlay/settings.yaml': json(configMap('settings', { a: '1' })),
        'overlay/kustomization.yaml': 'namePrefix: overlay-\nresources: [settings.yaml]\n',
      },
    );
  const actions = async (cwd: string, tool = ours) => {
    const { releases } = JSON.parse((await succeeds(tool(cwd, ['diff', '--output', 'json']))).stdout);
    return releases.map(({ name, action, reasons, objects }) => ({ name, action, reasons, objects }));
  };
  const UNCHANGED = ['plain', 'merged', 'patched', 'folder', 'overlay'].map((name) => ({
    name,
    action: 'none',
    reasons: [],
    objects: [],
  }));

  test('what helmfile synced plans as unchanged', async () => {
    const { cwd } = await everyKind();
    await succeeds(theirs(cwd, ['sync', '--skip-deps']));
    expect(await actions(cwd)).toEqual(UNCHANGED);
    expect(await actions(cwd, wrapped)).toEqual(UNCHANGED);
  });

  test('helmfile changes and destroys what keelson applied', async () => {
    const { cwd, namespace, valuesOf } = await everyKind();
    await succeeds(ours(cwd, ['apply']));
    writeFiles(cwd, { 'folder/settings.yaml': json(configMap('folder', { a: '2' })) });
    await succeeds(theirs(cwd, ['sync', '--skip-deps']));
    expect((await read(namespace, 'configmaps/folder')).data).toEqual({ a: '2' });
    expect((await revisionsIn(namespace)).overlay).toEqual(['superseded', 'deployed']);
    expect(await actions(cwd)).toEqual(UNCHANGED);
    expect(await valuesOf('plain')).toMatchObject({ count: 1000000 });

    await succeeds(theirs(cwd, ['destroy', '--skip-charts']));
    expect(await revisionsIn(namespace)).toEqual({});
    expect(await read(namespace, 'configmaps/overlay-settings')).toBeUndefined();
  });
});

test('the CRDs of a patched chart are where helmfile has them, so neither tool deletes them or takes them over', async () => {
  const group = `${uniqueName()}.example.com`;
  const crd = (plural: string) =>
    json({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}` },
      spec: {
        group,
        scope: 'Namespaced',
        names: { plural, kind: plural.toUpperCase() },
        versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
      },
    });
  const patched = (name: string) => ({
    name,
    chart: `./${name}`,
    strategicMergePatches: [configMap(name, { a: '2' })],
  });
  const chartOf = (name: string, templatedCrd: string) => ({
    [`${name}/Chart.yaml`]: `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n`,
    [`${name}/templates/settings.yaml`]: json(configMap(name, { a: '1' })),
    [`${name}/crds/plain.yaml`]: crd(`${name}plains`),
    [`${name}/templates/${templatedCrd}`]: crd(`${name}templates`),
  });
  const files = { ...chartOf('flat', 'crd.yaml'), ...chartOf('nested', 'crds/crd.yaml') };
  const { cwd, declare } = await site([patched('flat'), patched('nested')], files);
  const uids = () =>
    Promise.all(
      ['flatplains', 'flattemplates', 'nestedplains', 'nestedtemplates'].map(async (plural) => {
        const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${plural}.${group}`;
        const { uid, deletionTimestamp } = (await api('GET', path)).metadata;
        return deletionTimestamp ?? uid;
      }),
    );

  await succeeds(theirs(cwd, ['sync', '--skip-deps']));
  const before = await uids();
  for (const tool of [ours, wrapped]) await ends(0, tool(cwd, ['diff', '--detailed-exitcode']));
  await succeeds(ours(cwd, ['sync']));
  await succeeds(theirs(cwd, ['sync', '--skip-deps']));
  // Dropping a patch moves the CRDs back, and must not delete them either.
  declare([{ name: 'nested', chart: './nested' }]);
  await succeeds(ours(cwd, ['apply']));
  expect(await uids()).toEqual(before);
});

test("destroy waits for a release's deleteTimeout", async () => {
  const held = { ...configMap('held'), metadata: { name: 'held', finalizers: ['example.com/hold'] } };
  const release = { name: 'web', deleteWait: true, deleteTimeout: 1, timeout: 3600 };
  const { cwd } = await site([release], { 'echo/templates/held.yaml': json(held) });
  await succeeds(ours(cwd, ['apply']));
  expect((await ends(1, ours(cwd, ['destroy', '--yes']))).stderr).toContain('held');
});

test("a script's life: diff, apply, status, sync and destroy, with helmfile's exit codes", async () => {
  const { cwd, namespace, valuesOf } = await site([{ name: 'web' }], { 'extra.yaml': 'a: 1' });
  const run = (exitCode: number, line: string, env = {}) => ends(exitCode, ours(cwd, line.split(' '), env));
  const flags = '--set b=2 --values extra.yaml --context 3 --suppress-secrets --skip-deps --detailed-exitcode';

  await run(1, 'status');
  await ends(1, theirs(cwd, ['status']));
  expect((await run(2, `diff ${flags}`)).stdout).toContain('ConfigMap');
  // Asked, and nobody answers.
  await run(1, 'apply -i');
  await run(1, 'sync', { HELMFILE_INTERACTIVE: 'true' });
  expect(await revisionsIn(namespace)).toEqual({});

  await run(2, `apply ${flags} -q`);
  expect(await valuesOf('web')).toEqual({ a: 1, b: 2 });
  await run(0, `apply ${flags}`);
  expect((await run(0, 'status')).stdout).toMatch(/web .* deployed/);
  await run(3, 'apply -l name=none');
  await run(0, 'sync --wait --timeout 60 --sync-release-labels');
  expect(await revisionsIn(namespace)).toEqual({ web: ['superseded', 'deployed'] });

  expect((await run(1, 'destroy')).stderr).toContain('--yes');
  await run(0, 'destroy --yes --deleteWait');
  expect(await revisionsIn(namespace)).toEqual({});
});

test.each([
  [0, 'busybox'],
  [1, 'simulate/fail'],
])('test exits with %i for a pod of %s, as helmfile does', async (exitCode, image) => {
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'check', annotations: { 'helm.sh/hook': 'test', 'sandbox.keelson.dev/log': 'checked' } },
    spec: { restartPolicy: 'Never', containers: [{ name: 'check', image }] },
  };
  const { cwd } = await site([{ name: 'web' }], { 'echo/templates/test.yaml': json(pod) });
  await succeeds(ours(cwd, ['apply']));
  await ends(exitCode, theirs(cwd, ['test', '--timeout', '60']));
  const { stdout, stderr } = await ends(exitCode, ours(cwd, ['test', '--logs', '--timeout', '60']));
  expect(stdout).toContain(exitCode === 0 ? 'passed' : 'failed');
  expect(stderr).toContain('checked');
});

test('chart hooks run despite --no-hooks and --diff-args, as under helmfile; --args skips them', async () => {
  const hook = configMap('{{ .Release.Name }}-hook');
  hook.metadata.annotations = { 'helm.sh/hook': 'pre-install' };
  const names = ['real', 'mine', 'wrapped', 'skipped'];
  const { cwd, namespace } = await site(
    names.map((name) => ({ name })),
    { 'echo/templates/hook.yaml': json(hook) },
  );
  const flags = ['sync', '--skip-deps', '--no-hooks', '--diff-args=--no-hooks'];
  const [, mine, inStack] = await Promise.all([
    succeeds(theirs(cwd, [...flags, '-l', 'name=real'])),
    succeeds(ours(cwd, [...flags, '-l', 'name=mine'])),
    succeeds(wrapped(cwd, [...flags, '-l', 'name=wrapped'])),
    succeeds(ours(cwd, ['sync', '--args=--no-hooks', '-l', 'name=skipped'])),
  ]);
  const ran = await Promise.all(names.map(async (name) => Boolean(await read(namespace, `configmaps/${name}-hook`))));
  expect(ran).toEqual([true, true, true, false]);
  for (const { stderr } of [mine, inStack]) expect(stderr).toContain('--no-hooks has no effect');
});

test("--wait=false leaves a release's wait on, as under helmfile", async () => {
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: '{{ .Release.Name }}' },
    spec: { containers: [{ name: 'main', image: 'simulate/never-ready' }] },
  };
  const releases = ['real', 'mine', 'wrapped'].map((name) => ({ name, wait: true, timeout: 1 }));
  const { cwd } = await site(releases, { 'echo/templates/pod.yaml': json(pod) });
  const [, mine, inStack] = await Promise.all([
    ends(1, theirs(cwd, ['sync', '--skip-deps', '--wait=false', '-l', 'name=real'])),
    ends(1, ours(cwd, ['sync', '--wait=false', '-l', 'name=mine'])),
    ends(1, wrapped(cwd, ['sync', '--wait=false', '-l', 'name=wrapped'])),
  ]);
  for (const { stdout } of [mine, inStack]) expect(stdout).toContain('Failed');
});

test('takeOwnership and force are consents', async () => {
  const frozen = { ...configMap('frozen', { size: '{{ .Values.size }}' }), immutable: true };
  const { cwd, namespace, declare } = await site([{ name: 'web' }], { 'echo/templates/frozen.yaml': json(frozen) });
  await api('POST', `/api/v1/namespaces/${namespace}/configmaps`, configMap('web'));
  const steps = [
    { size: 1, flag: '--take-ownership', consent: { takeOwnership: true } },
    { size: 2, flag: '--allow-replace', consent: { force: true } },
  ];
  for (const { size, flag, consent } of steps) {
    declare([{ name: 'web', values: [{ size }] }]);
    expect((await ends(1, ours(cwd, ['apply']))).stdout).toContain(flag);
    declare([{ name: 'web', values: [{ size }], ...consent }]);
    await succeeds(ours(cwd, ['apply']));
    expect((await read(namespace, 'configmaps/frozen')).data).toEqual({ size: String(size) });
  }
});

test('reuseValues keeps what helmfile keeps, and --reset-values drops it', async () => {
  const [mine, real, inStack] = await Promise.all(
    [ours, theirs, wrapped].map(async (tool) => {
      const { cwd, valuesOf } = await site([{ name: 'web', reuseValues: true, values: [{ map: { a: 1 } }] }]);
      const seen = [];
      for (const flag of ['--set=map.b=2,tag=v1', '--set=tag=v2', '--reset-values']) {
        await succeeds(tool(cwd, ['sync', '--skip-deps', flag]));
        seen.push(await valuesOf('web'));
      }
      return seen;
    }),
  );
  expect(mine[1]).toEqual({ map: { a: 1, b: 2 }, tag: 'v2' });
  expect([mine, inStack]).toEqual([real, real]);
});

test('--stack tracks releases, even those that helmfile installed, and --prune removes the undeclared', async () => {
  const { cwd, namespace, declare } = await site([{ name: 'web' }, { name: 'old' }]);
  const tracked = (...args: string[]) => succeeds(ours(cwd, ['--stack', namespace, ...args]));
  await succeeds(theirs(cwd, ['sync', '--skip-deps']));
  await tracked('apply');
  declare([{ name: 'web' }]);

  expect((await tracked('apply')).stdout).toContain(`--prune=${namespace}/old`);
  await tracked('apply', '--prune', '-l', 'name=web');
  await succeeds(ours(cwd, ['apply', '--prune']));
  expect(await revisionsIn(namespace)).toEqual({ web: ['deployed'], old: ['deployed'] });
  await tracked('apply', '--prune');
  expect(await revisionsIn(namespace)).toEqual({ web: ['deployed'] });
});
