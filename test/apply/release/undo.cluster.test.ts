import { describe, test } from 'vitest';
import { once } from '../../../src/core/memo.js';
import { planRollback } from '../../../src/index.js';
import { readRecords } from '../../../src/records/history.js';
import { pvc } from '../../fixtures/objects.js';
import { chartHook, definition, job, map, workload } from '../../fixtures/workloads.js';
import { carryOut, deploy, names, statuses } from '../../support/apply-runs.js';
import { freshNamespace, helm3, helm4, kubectl, uniqueName, until } from '../../support/cluster.js';
import { startProxy } from '../../support/proxy.js';
import { admin, clientFor, TestRelease } from '../../support/release.js';
import * as stacks from '../../support/stacks.js';

const BAD_IMAGE = 'simulate/image-pull-error';
const broken = workload('web', BAD_IMAGE);
const settings = { atomic: true, timeout: 60 };
const imageOf = (object) => object.spec.template.spec.containers[0].image;
const withData = (data: object) => ({ ...map('settings'), data });

describe.concurrent('an atomic undo', () => {
  test('keeps a password that was rotated by hand, and that the chart looks up', async ({ expect }) => {
    const namespace = await freshNamespace('undo');
    const secret = `{{- $old := lookup "v1" "Secret" .Release.Namespace "db" }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 16 | b64enc }}{{ end }}
  mode: {{ .Values.mode | b64enc }}`;
    const failing = {
      ...job('check', 'simulate/fail'),
      metadata: { name: 'check', annotations: { 'helm.sh/hook': 'post-upgrade' } },
    };
    const spec = (mode: string) => ({
      namespace,
      releases: [
        { name: 'app', objects: [secret, ...(mode === 'new' ? [failing] : [])], values: { mode }, atomic: true },
      ],
    });
    await stacks.deploy(spec('old'));
    await kubectl(['-n', namespace, 'patch', 'secret', 'db', '-p', '{"stringData":{"password":"rotated-by-hand"}}']);

    const { outcomes, problems } = await stacks.tryDeploy(spec('new'));
    expect(outcomes).toEqual({ app: 'rolled-back' });
    expect(problems[0].message).toContain(`Secret ${namespace}/db: keeps what was set outside this run: data.password`);
    expect((await stacks.read(namespace, 'secrets/db')).data).toEqual({
      password: btoa('rotated-by-hand'),
      mode: btoa('old'),
    });
    await stacks.deploy(spec('old'));
    expect((await stacks.read(namespace, 'secrets/db')).data.password).toBe(btoa('rotated-by-hand'));
  });

  test('puts back the hand edits that the run wrote over, and keeps those made while it waited', async ({ expect }) => {
    const release = await TestRelease.create();
    const old = withData({ changed: '1', edited: '1', both: '1', removed: '1', meanwhile: '1' });
    await deploy(release, [old, workload('web')]);
    await release.patch(old, { data: { edited: 'hand', both: 'hand', removed: null, added: 'hand' } });

    const next = withData({ ...old.data, changed: '2', both: '2', new: '2' });
    const proxy = await startProxy(async ({ isWrite, path, body }) => {
      if (isWrite && path.includes('/deployments/') && body.includes(BAD_IMAGE))
        await release.patch(old, { data: { meanwhile: 'hand' } });
    });
    const { outcome } = await deploy(release, [next, broken], { settings, client: clientFor(proxy) });
    await proxy.close();
    expect([outcome, imageOf(await release.get(broken))]).toEqual(['rolled-back', 'app:1']);
    expect((await release.get(old)).data).toEqual({
      changed: '1',
      edited: 'hand',
      both: 'hand',
      added: 'hand',
      meanwhile: 'hand',
    });
  });

  test('takes back what its hooks and an earlier failure changed, and creates nothing that was deleted by hand', async ({
    expect,
  }) => {
    const release = await TestRelease.create();
    const web = (image?: string) => workload('web', image, 'Deployment', { replicas: 1 });
    await deploy(release, [map('gone'), web()]);
    await deploy(release, [map('gone'), web(BAD_IMAGE)], { settings: { wait: true } });
    await admin.delete({ apiVersion: 'v1', kind: 'ConfigMap', name: 'gone', namespace: release.namespace });

    const proxy = await startProxy(async ({ method, path, isWrite }) => {
      if (isWrite && method !== 'DELETE' && path.includes('/jobs'))
        await release.patch(web(), { spec: { replicas: 0 } });
    });
    const hooks = [chartHook(job('migrate', 'simulate/fail'), ['pre-upgrade'])];
    const { outcome } = await deploy(release, [map('gone'), web('app:3')], {
      settings,
      hooks,
      client: clientFor(proxy),
    });
    await proxy.close();
    const live = await release.get(web());
    expect([outcome, imageOf(live), live.spec.replicas]).toEqual(['rolled-back', 'app:1', 1]);
    expect(await names(release, 'ConfigMap')).toEqual([]);
  });
});

describe.concurrent('what cannot be undone stays and is listed, and the rest is undone', () => {
  const sized = (storage: string) => pvc('data', {}, storage);

  test.for(['atomic', 'rollback'])('by %s: a PVC that grew', async (how, { expect }) => {
    const release = await TestRelease.create();
    const { namespace } = release;
    const spec = (objects: object[]) => ({ namespace, releases: [{ name: 'app', objects }] });
    await deploy(release, [sized('1Gi'), workload('web')]);
    await until(async () => expect((await release.get(sized('1Gi'))).status.phase).toBe('Bound'));
    const upgrade = [sized('5Gi'), pvc('extra'), broken];
    const { outcome, error } = await deploy(release, upgrade, { settings: how === 'atomic' ? settings : {} });
    if (how === 'atomic') {
      expect([outcome, error?.message]).toEqual(['rolled-back', expect.stringContaining(`${namespace}/data`)]);
    } else {
      const { succeeded, plan } = await stacks.carryOut(
        await planRollback(await stacks.loadSpec(spec([])), { release: 'app' }),
      );
      const warned = plan.problems.filter(({ severity }) => severity === 'warning').map(({ object }) => object);
      expect([succeeded, warned.sort()]).toEqual([
        true,
        ['data', 'extra'].map((name) => `PersistentVolumeClaim ${namespace}/${name}`),
      ]);
    }
    expect(imageOf(await release.get(broken))).toBe('app:1');
    expect((await release.get(sized('1Gi'))).spec.resources.requests.storage).toBe('5Gi');
    expect(await names(release, 'PersistentVolumeClaim')).toEqual(how === 'atomic' ? ['data'] : ['data', 'extra']);
  });

  test("a field that a CRD's rule does not let go back", async ({ expect, onTestFinished }) => {
    const release = await TestRelease.create();
    const group = `${uniqueName('undo')}.example.com`;
    const crd = definition(group);
    const rules = [{ rule: 'self.size >= oldSelf.size', message: 'cannot scale down' }];
    const properties = { size: { type: 'integer' }, image: { type: 'string' } };
    const spec = { type: 'object', properties, 'x-kubernetes-validations': rules };
    crd.spec.versions[0].schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
    onTestFinished(() => admin.delete({ ...crd, name: crd.metadata.name }).then(() => {}));
    const widget = (size: number, image: string) => ({
      apiVersion: `${group}/v1`,
      kind: 'Widget',
      metadata: { name: 'db' },
      spec: { size, image },
    });
    await deploy(release, [widget(1, 'good')], { crds: [crd] });
    await deploy(release, [widget(3, 'bad')]);
    const rollBack = async () =>
      planRollback(await stacks.loadSpec({ namespace: release.namespace, releases: [{ name: 'app' }] }), {
        release: 'app',
        revision: 1,
      });

    const { succeeded, plan } = await stacks.carryOut(await rollBack());
    expect(plan.problems).toMatchObject([
      { code: 'not-undone', message: expect.stringMatching(/spec.size cannot be rolled back .*cannot scale down/) },
    ]);
    expect([succeeded, (await release.get(widget(1, ''))).spec]).toEqual([true, { size: 3, image: 'good' }]);
    // With nothing else left to undo, the refusal stands.
    expect((await rollBack()).blocked).toBe(true);
  });
});

describe.concurrent('Helm during an apply', () => {
  async function installed() {
    const release = await TestRelease.create();
    await deploy(release, [map('a')]);
    return { release, rollBack: (helm = helm4) => helm(['rollback', 'app', '1', '-n', release.namespace]) };
  }

  test.for([3, 4])('Helm %i rolls back during the wait: it stops, and undoes nothing', async (version, { expect }) => {
    const { release, rollBack } = await installed();
    let helm: Promise<unknown> | undefined;
    const onEvent = ({ type }) => {
      if (type === 'waiting') helm ??= rollBack(version === 3 ? helm3 : helm4);
    };
    const { outcome, error } = await deploy(release, [map('a', '2'), workload('web', 'simulate/never-ready')], {
      settings,
      onEvent,
    });
    await helm;
    expect([outcome, error?.code, error?.message]).toEqual([
      'failed',
      'release-changed',
      expect.stringContaining('created revision 3'),
    ]);
    expect([await statuses(release), (await release.get(map('a'))).data.value]).toEqual([
      '1 superseded, 2 failed, 3 deployed',
      '1',
    ]);
  });

  test('a rollback during a hook that never ends is noticed, and no object is written', async ({ expect }) => {
    const { release, rollBack } = await installed();
    const helm = once(() => rollBack());
    const hooks = [chartHook(job('endless', 'simulate/never-ready'), ['pre-upgrade'])];
    const onEvent = ({ type }) => type === 'hook-started' && helm();
    const { error } = await deploy(release, [map('a'), map('new')], { settings, hooks, onEvent });
    await helm();
    expect([error?.code, await names(release, 'ConfigMap')]).toEqual(['release-changed', ['a']]);
    expect(await statuses(release)).toBe('1 superseded, 2 failed, 3 deployed');
  });

  test.for([
    ['an object is written', '/configmaps/a'],
    ['the revision is marked as deployed', '/secrets/sh.helm.release.v1.app.v2'],
  ])('a rollback just before %s leaves one deployed revision', async ([, moment], { expect }) => {
    const { release, rollBack } = await installed();
    const changeSet = await release.plan([map('a', '2')]);
    const helm = once(() => rollBack());
    const proxy = await startProxy(async ({ isWrite, path }) => {
      if (isWrite && path.includes(moment)) await helm();
    });
    const { error } = await carryOut(changeSet, { client: clientFor(proxy) });
    await helm();
    await proxy.close();
    expect([error?.code, await statuses(release)]).toEqual(['release-changed', '1 superseded, 2 failed, 3 deployed']);
  });

  test('an upgrade between the failure and its undo is not undone', async ({ expect }) => {
    const { release } = await installed();
    const helm = once(() => release.helm(3, [map('a', 'helm')]));
    let isUndoing = false;
    const proxy = await startProxy(async () => {
      if (isUndoing) await helm();
    });
    const onEvent = ({ type }) => {
      isUndoing ||= type === 'undoing';
    };
    const { outcome, error } = await deploy(release, [map('a', '2'), broken], {
      settings,
      onEvent,
      client: clientFor(proxy),
    });
    await proxy.close();
    expect([outcome, error?.message]).toEqual(['failed', expect.stringMatching(/not undone: .* created revision 3/)]);
    expect([(await readRecords(admin, release)).deployed?.number, (await release.get(map('a'))).data.value]).toEqual([
      3,
      'helm',
    ]);
  });
});
