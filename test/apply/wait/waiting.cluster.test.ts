import { describe, test } from 'vitest';
import { readStatus } from '../../../src/apply/release/status.js';
import { refOf } from '../../../src/core/model/object.js';
import { readRecords } from '../../../src/records/history.js';
import { pvc } from '../../fixtures/objects.js';
import { definition, job, map, workload } from '../../fixtures/workloads.js';
import { deploy, statuses } from '../../support/apply-runs.js';
import { uniqueName } from '../../support/cluster.js';
import { admin, clientFor, TestRelease } from '../../support/release.js';
import { createUser } from '../../support/users.js';

const settings = { wait: true, timeout: 60 };

describe.concurrent('waiting', () => {
  test('ends when every kind is ready, and status says the same', async ({ expect }) => {
    const release = await TestRelease.create();
    const servers = ['a', 'b', 'c', 'd', 'e'].map((name) => workload(name));
    const others = [workload('db', 'app:1', 'StatefulSet'), workload('agent', 'app:1', 'DaemonSet'), job('once')];
    const objects = [map('config'), pvc('data'), ...servers, ...others];
    const { outcome, events } = await deploy(release, objects, { settings: { ...settings, waitForJobs: true } });
    expect(outcome).toBe('applied');
    expect(events.findLast(({ type }) => type === 'waiting')).toEqual({
      type: 'waiting',
      ready: 9,
      total: 9,
      unready: [],
    });

    await admin.delete({ ...refOf(map('config')), namespace: release.namespace });
    const status = await readStatus((await readRecords(admin, release)).last, admin.reader);
    expect(status.map(({ state }) => state)).toEqual(['missing', ...Array(9).fill('ready')]);
  });

  test.for([
    [
      'Deployment',
      'image-pull-error',
      /container main: (ErrImagePull|ImagePullBackOff)[\s\S]*event Failed: Failed to pull image/,
    ],
    [
      'Deployment',
      'crash-loop',
      /CrashLoopBackOff, last exited with code 1[\s\S]*last lines of its log:\n {6}web says hello$/,
    ],
    ['StatefulSet', 'crash-loop', /web-0: container main is in CrashLoopBackOff/],
    ['DaemonSet', 'image-pull-error', /container main: (ErrImagePull|ImagePullBackOff)/],
  ] as const)('a %s with %s fails early and says why', async ([kind, behaviour, why], { expect }) => {
    const release = await TestRelease.create();
    const { error } = await deploy(release, [workload('web', `simulate/${behaviour}`, kind)], {
      settings,
      failAfter: 2,
    });
    expect(error).toMatchObject({ code: 'not-ready', message: expect.stringMatching(why) });
    expect(error?.message.split('\n')[0]).toBe(`${kind} ${release.namespace}/web failed to become ready`);
    const { last } = await readRecords(admin, release);
    expect(last).toMatchObject({
      status: 'failed',
      description: `Release "app" failed: ${error?.message.split('\n')[0]}`,
    });
    expect(await readStatus(last, admin.reader)).toMatchObject([
      { state: 'failed', reason: expect.stringContaining('container main') },
    ]);
  });

  test('the broken pods of the last revision do not fail the upgrade that fixes them', async ({ expect }) => {
    const release = await TestRelease.create();
    await deploy(release, [workload('web', 'simulate/image-pull-error')], { settings });
    expect(await deploy(release, [workload('web', 'simulate/slow')], { settings })).toMatchObject({
      outcome: 'applied',
    });
    expect(await statuses(release)).toBe('1 failed, 2 deployed');
  });

  test('an unschedulable pod is waited for, and explained', async ({ expect }) => {
    const release = await TestRelease.create();
    const objects = [workload('web', 'simulate/unschedulable')];
    const abort = new AbortController();
    const onEvent = (event) => /Unschedulable/.test(event.unready?.[0]?.reason) && abort.abort();
    expect((await deploy(release, objects, { settings, onEvent, signal: abort.signal })).error?.code).toBe(
      'interrupted',
    );

    const { error } = await deploy(release, objects, { settings: { wait: true, timeout: 1 } });
    expect(error?.code).toBe('wait-timeout');
    expect(error?.message).toMatch(
      /^timed out after 1 s .*\n.*0 of 1 pods ready\n.*Unschedulable: .*\n.*event FailedScheduling/,
    );
  });

  test('a passed progress deadline and a failed Job fail it', async ({ expect }) => {
    const slow = workload('web', 'simulate/never-ready', 'Deployment', { progressDeadlineSeconds: 1 });
    const [first, second] = await Promise.all([
      deploy(await TestRelease.create(), [slow], { settings }),
      deploy(await TestRelease.create(), [job('once', 'simulate/fail')], {
        settings: { ...settings, waitForJobs: true },
      }),
    ]);
    expect(first.error?.message).toMatch(/failed to become ready\n.*web: ProgressDeadlineExceeded/);
    expect(second.error?.message).toMatch(/BackoffLimitExceeded[\s\S]*exited with code 1[\s\S]*once says hello/);
  });

  test('a custom resource is written once its CRD is served, and followed by its conditions', async ({
    expect,
    onTestFinished,
  }) => {
    const release = await TestRelease.create();
    const group = `${uniqueName()}.example`;
    onTestFinished(async () => void (await admin.delete(refOf(definition(group)))));
    const ready = (status: string) => ({ status: { conditions: [{ type: 'Ready', status, reason: 'Baking' }] } });
    const widget = { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name: 'w' }, ...ready('False') };
    const reasons: string[] = [];
    const onEvent = (event) => {
      if (!event.unready?.length) return;
      reasons.push(event.unready[0].reason);
      void release.patch(widget, ready('True'), 'operator');
    };
    expect(await deploy(release, [widget], { crds: [definition(group)], settings, onEvent })).toMatchObject({
      outcome: 'applied',
    });
    expect(reasons).toEqual(['Baking']);

    const clash = definition(group, 'gadgets');
    onTestFinished(async () => void (await admin.delete(refOf(clash))));
    const { error } = await deploy(new TestRelease(release.namespace, 'other'), [], { crds: [clash] });
    expect(error?.message).toMatch(/gadgets.* is not established: .*already in use/);
  });

  test('a user with rights in one namespace, who may not watch, can deploy and wait', async ({ expect }) => {
    const release = await TestRelease.create();
    const rights = [
      { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'create', 'update', 'patch', 'delete'] },
    ];
    const client = clientFor(await createUser(rights, release));
    expect(await deploy(release, [workload('web')], { settings, client })).toMatchObject({ outcome: 'applied' });
    expect((await release.get(workload('web'))).status.readyReplicas).toBe(1);
  });
});
