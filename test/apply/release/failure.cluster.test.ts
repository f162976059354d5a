import { describe, test } from 'vitest';
import { ensureNamespace } from '../../../src/apply/write/namespace.js';
import { refOf } from '../../../src/core/model/object.js';
import { readRecords, readRevision } from '../../../src/records/history.js';
import { acquireLease } from '../../../src/records/lease.js';
import { pvc } from '../../fixtures/objects.js';
import { chartHook, job, map, workload } from '../../fixtures/workloads.js';
import { carryOut, deploy, names, statuses, written } from '../../support/apply-runs.js';
import { helm3, helm4, uniqueName } from '../../support/cluster.js';
import { startProxy } from '../../support/proxy.js';
import { admin, clientFor, TestRelease } from '../../support/release.js';

const broken = workload('web', 'simulate/image-pull-error');
const atomic = { atomic: true, timeout: 60 };

describe.concurrent('atomic', () => {
  test('an upgrade is rolled back exactly, in a history that both Helms read', async ({ expect }) => {
    const release = await TestRelease.create();
    await deploy(release, [map('changed'), map('dropped'), workload('web')]);
    const { outcome, error } = await deploy(release, [map('changed', '2'), map('added'), pvc('new'), broken], {
      settings: atomic,
    });
    expect(outcome).toBe('rolled-back');
    expect(error?.message).toMatch(/failed to become ready[\s\S]*\nit was rolled back to revision 1$/);
    expect((await release.plan([map('changed'), map('dropped'), workload('web')])).action).toBe('none');
    expect([await names(release, 'ConfigMap'), await names(release, 'PersistentVolumeClaim')]).toEqual([
      ['changed', 'dropped'],
      [],
    ]);
    for (const helm of [helm3, helm4]) {
      expect(JSON.parse(await helm(['history', 'app', '-n', release.namespace, '-o', 'json']))).toMatchObject([
        { status: 'superseded', description: 'Install complete' },
        { status: 'failed', description: expect.stringMatching(/^Upgrade "app" failed: Deployment/) },
        { status: 'deployed', description: 'Rollback to 1' },
      ]);
    }
  });

  test('the undo loses nothing older than the run: no dropped PVC, adopted object or named volume', async ({
    expect,
  }) => {
    const release = await TestRelease.create();
    await deploy(release, [pvc('old')]);
    const { uid } = (await release.get(pvc('old'))).metadata;
    await admin.create({ ...map('adopted'), metadata: { name: 'adopted', namespace: release.namespace } });
    const consents = { allowDataLoss: true, takeOwnership: true };
    const objects = [
      map('adopted'),
      { ...pvc('rebound'), spec: { ...pvc('rebound').spec, volumeName: uniqueName('volume') } },
      broken,
    ];
    const { outcome, error } = await deploy(release, objects, { settings: atomic, consents });
    expect(outcome).toBe('rolled-back');
    expect(error?.message).toMatch(/left in place.*\/adopted.*\/rebound$/);
    expect([await names(release, 'ConfigMap'), await names(release, 'PersistentVolumeClaim')]).toEqual([
      ['adopted'],
      ['old', 'rebound'],
    ]);
    expect((await release.get(pvc('old'))).metadata.uid).toBe(uid);

    expect(written((await deploy(release, [], { settings: atomic, consents })).events)).toEqual(['delete old']);
  });

  test('a first install is uninstalled, but not one that an earlier run began', async ({ expect }) => {
    const release = await TestRelease.create();
    expect((await deploy(release, [pvc('data'), broken], { settings: atomic })).outcome).toBe('rolled-back');
    const all = () => Promise.all([names(release, 'Secret'), names(release, 'PersistentVolumeClaim')]);
    expect(await all()).toEqual([[], []]);

    await deploy(release, [pvc('older'), broken], { settings: { wait: true } });
    const { outcome, error } = await deploy(release, [pvc('older'), broken], { settings: atomic });
    expect([outcome, error?.message.split('\n').at(-1)]).toEqual([
      'failed',
      'it was not undone: no earlier revision succeeded',
    ]);
    expect(await names(release, 'PersistentVolumeClaim')).toEqual(['older']);
  });
});

describe.concurrent('a release', () => {
  test('with cleanupOnFail loses only what the failed upgrade added', async ({ expect }) => {
    const release = await TestRelease.create();
    await deploy(release, [map('old')]);
    const hooks = [chartHook(job('check', 'simulate/fail'), ['post-upgrade'])];
    const maskText = (text: string) => text.replaceAll('check', '***');
    await deploy(release, [map('old', '2'), map('new')], { hooks, settings: { cleanupOnFail: true }, maskText });
    expect([await names(release, 'ConfigMap'), await statuses(release)]).toEqual([['old'], '1 deployed, 2 failed']);
    expect((await readRevision(admin, release, 2))?.description).toMatch(
      /^Upgrade "app" failed: the post-upgrade hook \*\*\* failed/,
    );
  });

  test.for(['waiting', 'hook-started'])(
    'that is interrupted while %s ends failed, is not undone, and Helm can go on',
    async (moment, { expect }) => {
      const release = await TestRelease.create();
      await deploy(release, [map('a')]);
      const abort = new AbortController();
      const hooks = moment === 'waiting' ? [] : [chartHook(job('endless', 'simulate/never-ready'), ['pre-upgrade'])];
      const options = {
        hooks,
        settings: atomic,
        signal: abort.signal,
        onEvent: ({ type }) => type === moment && abort.abort(),
      };
      const { outcome, error } = await deploy(release, [workload('web', 'simulate/never-ready')], options);
      expect([outcome, error?.code, await statuses(release)]).toEqual([
        'failed',
        'interrupted',
        '1 deployed, 2 failed',
      ]);
      await release.helm(4, [map('a')]);
      expect(await statuses(release)).toBe('1 superseded, 2 failed, 3 deployed');
    },
  );

  test('writes nothing for an empty or a blocked plan, or when Helm got in first', async ({ expect }) => {
    const release = await TestRelease.create();
    await deploy(release, [pvc('data')]);
    expect(await deploy(release, [pvc('data')])).toMatchObject({ outcome: 'unchanged' });
    expect((await deploy(release, [])).error).toMatchObject({
      code: 'plan-blocked',
      problems: [{ code: 'data-loss' }],
    });

    const changeSet = await release.plan([pvc('data'), map('ours')]);
    await release.helm(3, [pvc('data')]);
    expect((await carryOut(changeSet)).error?.code).toBe('release-changed');
    expect([await names(release, 'ConfigMap'), await statuses(release)]).toEqual([[], '1 superseded, 2 deployed']);
  });

  test('is written in four requests beside its objects, the state and the record first', async ({
    expect,
    onTestFinished,
  }) => {
    const release = await TestRelease.create();
    const proxy = await startProxy();
    onTestFinished(() => proxy.close());
    const client = clientFor(proxy);
    const changeSet = await release.plan([map('a'), map('b'), workload('web')], { client });
    proxy.requests.length = 0;
    await carryOut(changeSet, { client });
    expect(
      proxy.requests.map(({ method, path }) => `${method} ${path.match(/\/namespaces\/[^/]+\/(\w+)/)?.[1]}`),
    ).toEqual([
      'PATCH secrets',
      'POST secrets',
      'PATCH configmaps',
      'PATCH configmaps',
      'PATCH deployments',
      'PUT secrets',
      'GET secrets',
    ]);
  });

  test('keeps its history within the limit, with its labels and description', async ({ expect }) => {
    const release = await TestRelease.create();
    await deploy(release, [map('a')], { settings: { recordLabels: { team: 'a', gone: 'soon' } } });
    const settings = { historyMax: 2, recordLabels: { gone: 'null' }, description: 'by CI' };
    for (const value of ['2', '3']) await deploy(release, [map('a', value)], { settings });
    expect(await statuses(release)).toBe('2 superseded, 3 deployed');
    const { last } = await readRecords(admin, release);
    expect([last?.labels, last?.description]).toEqual([{ team: 'a' }, 'by CI']);

    const hooks = [chartHook(job('check', 'simulate/fail'), ['post-upgrade'])];
    for (const value of ['4', '5']) await deploy(release, [map('a', value)], { settings, hooks });
    expect(await statuses(release)).toBe('3 deployed, 5 failed');
  });

  test('applied five times at once has exactly one deployed revision', async ({ expect }) => {
    const release = await TestRelease.create();
    const runs = ['1', '2', '3', '4', '5'].map(async (value) => {
      const lease = await acquireLease(admin, release);
      return (await deploy(release, [map('a', value)], { signal: lease.signal }).finally(lease.release)).outcome;
    });
    expect(await Promise.all(runs)).toEqual(Array(5).fill('applied'));
    expect(await statuses(release)).toBe('1 superseded, 2 superseded, 3 superseded, 4 superseded, 5 deployed');
  });

  test('can be uninstalled again after a finalizer held it up', async ({ expect }) => {
    const release = await TestRelease.create();
    const hooks = [chartHook(map('hook'), ['pre-delete'], { deletePolicies: ['hook-succeeded'] })];
    await deploy(release, [map('held')], { hooks });
    await release.patch(map('held'), { metadata: { finalizers: ['example.com/hold'] } });
    const { error } = await carryOut(
      await release.planUninstall({ settings: { waitForDeletion: true, timeout: 0.5 } }),
    );
    expect([error?.message, await statuses(release)]).toEqual([
      expect.stringContaining('held by the finalizer example.com/hold'),
      '1 uninstalling',
    ]);

    const onEvent = ({ type }) =>
      type === 'waiting' && void release.patch(map('held'), { metadata: { finalizers: null } }).catch(() => {});
    const { outcome, events } = await carryOut(await release.planUninstall({ settings: { waitForDeletion: true } }), {
      onEvent,
    });
    expect([outcome, await names(release, 'Secret')]).toEqual(['applied', []]);
    // The first run's pre-delete hooks have succeeded, and what they need may be gone.
    expect(events.map(({ type }) => type)).not.toContain('hook-started');
  });

  test('that renders its own namespace takes it along last', async ({ expect }) => {
    const release = new TestRelease(uniqueName('own'));
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: release.namespace } };
    await expect(ensureNamespace(admin, release.namespace, { create: false })).rejects.toMatchObject({
      code: 'namespace-missing',
    });
    const options = { hooks: [chartHook(map('bye'), ['post-delete'])], consents: { allowDataLoss: true } };
    expect((await deploy(release, [namespace, map('a')], options)).outcome).toBe('applied');
    await expect(ensureNamespace(admin, release.namespace, { create: false })).resolves.toBeUndefined();

    const { outcome, events } = await carryOut(await release.planUninstall(options));
    expect([outcome, written(events)]).toEqual(['applied', ['delete a', `delete ${release.namespace}`]]);
    expect((await admin.get(refOf(namespace)))?.status?.phase).not.toBe('Active');
  });
});
