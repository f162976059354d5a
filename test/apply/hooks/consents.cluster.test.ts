import { describe, test } from 'vitest';
import type { KubeObject } from '../../../src/core/model/object.js';
import type { ChartHook } from '../../../src/core/model/release.js';
import { runChartTests } from '../../../src/index.js';
import { pvc } from '../../fixtures/objects.js';
import { chartHook, job, map, pod, workload } from '../../fixtures/workloads.js';
import { carryOut, deploy } from '../../support/apply-runs.js';
import { helm4, until } from '../../support/cluster.js';
import { admin, errorsOf, TestRelease } from '../../support/release.js';
import { carryOut as applyPlan, deploy as deploySpec, loadSpec, planSpec } from '../../support/stacks.js';
import { tempFolder } from '../../support/temp.js';

const secret = (name: string, stringData = {}): KubeObject => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData,
});
const codes = (changeSet) => errorsOf(changeSet).map(({ code }) => code);
const rendered = ({ manifest }: ChartHook) => JSON.parse(manifest);
const always: ChartHook['events'] = ['pre-install', 'pre-upgrade'];

function createIn({ namespace }: TestRelease, object: KubeObject) {
  return admin.create({ ...object, metadata: { ...object.metadata, namespace } }, { fieldManager: 'kubectl-create' });
}

function helmInstall({ namespace, name }: TestRelease, hooks: ChartHook[]) {
  const chart = tempFolder({
    'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 0.1.0',
    'templates/all.yaml': hooks.map(({ manifest }) => manifest).join('\n---\n'),
  });
  return helm4(['install', name, chart, '-n', namespace]);
}

describe.concurrent("a hook with the name of someone else's object", () => {
  test.for([
    ['before-hook-creation', ['data-loss', 'not-owned']],
    ['hook-succeeded', ['data-loss', 'not-owned']],
    // A PVC or a Secret cannot fail, so it is only overwritten.
    ['hook-failed', ['not-owned']],
  ] as const)('needs the consents under the policy %s', async ([policy, wanted], { expect }) => {
    const app = await TestRelease.create();
    await Promise.all([createIn(app, pvc('data')), createIn(app, secret('login', { password: 'only-copy' }))]);
    for (const object of [pvc('data'), secret('login', { user: 'app' })]) {
      const hooks = [chartHook(object, ['post-install'], { deletePolicies: [policy] })];
      expect(codes(await app.plan([], { hooks }))).toEqual(wanted);
    }
  });

  test('goes ahead with them, and the plan still says what is lost', async ({ expect }) => {
    const app = await TestRelease.create();
    await createIn(app, secret('login', { password: 'only-copy' }));
    const hooks = [chartHook(secret('login'), ['pre-install'], { deletePolicies: ['hook-succeeded'] })];
    const scope = ['app/Secret/login'];
    const changeSet = await app.plan([], { hooks, consents: { takeOwnership: scope, allowDataLoss: scope } });
    expect(changeSet.problems.map(({ severity, code }) => `${severity} ${code}`)).toEqual([
      'warning data-loss',
      'warning not-owned',
    ]);
    expect((await carryOut(changeSet)).outcome).toBe('applied');
    expect(await app.get(secret('login'))).toBeUndefined();
  });

  test('stops the run if that appears after the plan', async ({ expect }) => {
    const app = await TestRelease.create();
    const hooks = [chartHook(map('shared'), ['pre-install'], { deletePolicies: ['hook-succeeded'] })];
    const changeSet = await app.plan([], { hooks, consents: { takeOwnership: true } });
    await createIn(app, map('shared', 'precious'));
    expect((await carryOut(changeSet)).error?.message).toContain("became someone else's after the plan was made");
    expect((await app.get(map('shared'))).data).toEqual({ value: 'precious' });
  });

  test('is not covered by a saved plan that was made before it appeared', async ({ expect }) => {
    const app = await TestRelease.create();
    const objects = [rendered(chartHook(map('shared'), ['pre-install']))];
    const spec = { namespace: app.namespace, releases: [{ name: 'app', objects, takeOwnership: true }] };
    const reviewed = JSON.parse(JSON.stringify((await planSpec(spec)).plan));
    await createIn(app, map('shared', 'precious'));
    await expect(applyPlan(await planSpec(spec), { reviewed })).rejects.toMatchObject({ code: 'plan-outdated' });
  });

  test('is found in the plan where a release that it needs is about to create it', async ({ expect }) => {
    const { namespace } = await TestRelease.create();
    const releases = [
      { name: 'base', objects: [map('shared')] },
      { name: 'app', needs: ['base'], objects: [rendered(chartHook(map('shared'), ['pre-install']))] },
    ];
    const { plan } = await planSpec({ namespace, releases });
    expect(plan.problems).toMatchObject([{ code: 'not-owned', message: expect.stringContaining(`${namespace}/base`) }]);
  });

  test('blocks the undo of an atomic upgrade', async ({ expect }) => {
    const app = await TestRelease.create();
    const rollback = chartHook(map('shared'), ['pre-rollback']);
    await app.deploy([map('main')], { hooks: [rollback] });
    await createIn(app, map('shared', 'precious'));
    const hooks = [chartHook(job('check', 'simulate/fail'), ['post-upgrade'])];
    await deploy(app, [map('main', '2')], { hooks, settings: { atomic: true }, consents: { takeOwnership: true } });
    expect((await app.get(map('shared'))).data).toEqual({ value: 'precious' });
  });

  test('blocks a chart test until it has the consent', async ({ expect }) => {
    const app = await TestRelease.create();
    const objects = [rendered(chartHook(pod('probe'), ['test']))];
    const spec = { namespace: app.namespace, releases: [{ name: 'app', objects }] };
    await deploySpec(spec);
    const { metadata } = await createIn(app, pod('probe'));
    expect(await runChartTests(await loadSpec(spec))).toMatchObject([{ problems: [{ code: 'not-owned' }] }]);
    expect((await app.get(pod('probe'))).metadata.uid).toBe(metadata.uid);
    const passed = [{ tests: [{ outcome: 'passed' }], problems: [] }];
    expect(await runChartTests(await loadSpec(spec), { takeOwnership: true })).toMatchObject(passed);
    expect(await runChartTests(await loadSpec(spec))).toMatchObject(passed);
  });
});

describe.concurrent('what a hook left', () => {
  const hooks = [chartHook(job('migrate'), always)];

  test.for(['keelson', 'helm'])("is not another release's to delete, where %s ran it", async (tool, { expect }) => {
    const app = await TestRelease.create();
    const other = new TestRelease(app.namespace, 'other');
    await app.deploy([], { hooks: [chartHook(job('migrate'), ['pre-upgrade'])] });
    await (tool === 'helm' ? helmInstall(other, hooks) : other.deploy([], { hooks }));
    expect(errorsOf(await app.plan([], { hooks, force: true }))).toMatchObject([
      { code: 'not-owned', message: expect.stringContaining(`belongs to the release ${app.namespace}/other`) },
    ]);
    expect(codes(await other.plan([], { hooks, force: true }))).toEqual([]);
    expect((await carryOut(await app.planUninstall())).outcome).toBe('applied');
    expect(await app.get(job('migrate'))).toBeDefined();
  });

  test('needs no consent after helm uninstall', async ({ expect }) => {
    const app = await TestRelease.create();
    await helmInstall(app, hooks);
    await helm4(['uninstall', 'app', '-n', app.namespace]);
    expect((await app.deploy([], { hooks })).problems).toEqual([]);
  });

  test('needs the consent to lose data where it is a StatefulSet that deletes its PVCs', async ({ expect }) => {
    const set = (whenDeleted: string) =>
      workload('db', 'app:1', 'StatefulSet', {
        replicas: 0,
        persistentVolumeClaimRetentionPolicy: { whenDeleted },
        volumeClaimTemplates: [pvc('data')],
      });
    const outcomes = ['Delete', 'Retain'].map(async (policy) => {
      const app = await TestRelease.create();
      const options = { hooks: [chartHook(set(policy), always)], force: true };
      await app.deploy([], options);
      return codes(await app.plan([], options));
    });
    expect(await Promise.all(outcomes)).toEqual([['data-loss'], []]);
  });

  test('needs none where it lasts for one run, is never deleted, or is marked keep by its chart', async ({
    expect,
  }) => {
    const app = await TestRelease.create();
    const marked = {
      ...map('marked'),
      metadata: { name: 'marked', annotations: { 'helm.sh/resource-policy': 'keep' } },
    };
    const hooksWith = (token: string) => [
      chartHook(pvc('scratch'), [...always, 'post-upgrade'], { deletePolicies: ['hook-succeeded'] }),
      chartHook(pvc('lasting'), always, { deletePolicies: ['hook-failed'] }),
      chartHook(secret('token', { token }), [...always, 'post-upgrade']),
      chartHook(marked, always),
    ];
    await app.deploy([], { hooks: hooksWith('first') });
    expect((await app.deploy([], { hooks: hooksWith('second') })).problems).toEqual([]);
  });

  test('is not deleted where the new PVC would exceed a quota', async ({ expect }) => {
    const app = await TestRelease.create();
    const spec = { hard: { 'requests.storage': '3Gi' } };
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'disk' }, spec };
    const sized = (storage: string) => [chartHook(pvc('data', {}, storage), always)];
    await app.deploy([], { hooks: sized('2Gi') });
    await createIn(app, quota);
    await until(async () => expect((await app.get(quota)).status?.used).toEqual({ 'requests.storage': '2Gi' }));
    const consents = { allowDataLoss: true };
    expect(errorsOf(await app.plan([], { hooks: sized('9Gi'), consents }))).toMatchObject([
      { message: expect.stringContaining('disk') },
    ]);
    expect(codes(await app.plan([], { hooks: sized('3Gi'), consents }))).toEqual([]);
  });

  test('is not deleted where it is a PVC that a pod mounts', async ({ expect }) => {
    const app = await TestRelease.create();
    const options = { hooks: [chartHook(pvc('data'), always)], force: true, consents: { allowDataLoss: true } };
    await app.deploy([], options);
    const user = pod('user', 'simulate/never-ready');
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    await createIn(app, { ...user, spec: { ...user.spec, volumes } });
    await until(async () => expect((await app.get(user)).spec.nodeName).toBeDefined());
    expect((await deploy(app, [], options)).error?.message).toContain('is mounted by Pod');
    expect((await app.get(pvc('data'))).metadata.deletionTimestamp).toBeUndefined();
  });

  test('is waited for while it still runs', async ({ expect }) => {
    const app = await TestRelease.create();
    const slow = [chartHook(job('migrate', 'simulate/slow'), always)];
    const interrupt = new AbortController();
    const cut = deploy(app, [], { hooks: slow, signal: interrupt.signal });
    await until(async () => {
      const { items } = await admin.list({ apiVersion: 'v1', kind: 'Pod', namespace: app.namespace });
      expect(items).toMatchObject([{ status: { phase: 'Running' } }]);
    });
    interrupt.abort();
    await cut;

    const watching = new AbortController();
    const query = { apiVersion: 'batch/v1', kind: 'Job', namespace: app.namespace };
    const retry = deploy(app, [], { hooks });
    for await (const event of admin.watch(query, { signal: watching.signal })) {
      if (event.type !== 'deleted') continue;
      expect(event.object.status).toMatchObject({ succeeded: 1 });
      break;
    }
    watching.abort();
    expect((await retry).outcome).toBe('applied');
  });

  test('is not deleted while it hangs, but is where it cannot start', async ({ expect }) => {
    const outcomes = ['simulate/never-ready', 'simulate/unschedulable'].map(async (image) => {
      const app = await TestRelease.create();
      await deploy(app, [], { hooks: [chartHook(job('migrate', image), always)], settings: { timeout: 0.1 } });
      await until(async () => {
        const { items } = await admin.list({ apiVersion: 'v1', kind: 'Pod', namespace: app.namespace });
        expect(items[0]?.status).toMatchObject(image.endsWith('ready') ? { phase: 'Running' } : { phase: 'Pending' });
      });
      const timeout = image.endsWith('ready') ? 1 : 60;
      return (await deploy(app, [], { hooks, settings: { timeout } })).error?.message;
    });
    expect(await Promise.all(outcomes)).toEqual([expect.stringContaining('is still running after 1 s'), undefined]);
  });
});
