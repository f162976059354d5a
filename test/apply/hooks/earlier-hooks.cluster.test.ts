import { describe, expect, test } from 'vitest';
import { account, chartHook, job } from '../../fixtures/workloads.js';
import { deploy, names } from '../../support/apply-runs.js';
import { until } from '../../support/cluster.js';
import { admin, TestRelease } from '../../support/release.js';

const hooksOf = (migration: object) => [
  chartHook(account('runner'), ['pre-upgrade'], { weight: -1 }),
  chartHook(migration, ['pre-upgrade']),
];
const named = (metadata: object, image: string) => ({ ...job('migrate', image), metadata });

/** A release whose upgrade was cut short while its migration ran. */
async function cutShort(migration: object) {
  const app = await TestRelease.create();
  await app.deploy([]);
  const stop = new AbortController();
  const running = deploy(app, [], { hooks: hooksOf(migration), signal: stop.signal });
  const query = { apiVersion: 'batch/v1', kind: 'Job', namespace: app.namespace };
  const jobs = async () => (await admin.list(query)).items;
  await until(async () => {
    const { items } = await admin.list({ ...query, apiVersion: 'v1', kind: 'Pod' });
    expect(items[0]?.status.containerStatuses[0].state).not.toHaveProperty('waiting.reason', 'ContainerCreating');
  });
  stop.abort();
  await running;
  return { app, jobs };
}

describe.concurrent('the try after a run that was cut short in a migration', () => {
  test.for([
    ['the same name', { name: 'migrate' }, { name: 'migrate' }],
    ['another name', { name: 'migrate-abc' }, { name: 'migrate-xyz' }],
    ['a name from the server', { generateName: 'migrate-' }, { generateName: 'migrate-' }],
  ] as const)('leaves a Job with %s and its account alone until it has ended', async ([, before, after]) => {
    const { app, jobs } = await cutShort(named(before, 'simulate/never-ready'));
    const uids = async () => [...(await jobs()), await app.get(account('runner'))].map(({ metadata }) => metadata.uid);
    const left = await uids();
    const hooks = hooksOf(named(after, 'app:1'));
    expect((await deploy(app, [], { hooks, settings: { timeout: 1 } })).error?.code).toBe('hook-running');
    expect(await uids()).toEqual(left);

    const [old] = await jobs();
    const retry = deploy(app, [], { hooks });
    await app.patch(old, { spec: { activeDeadlineSeconds: 1 } });
    expect((await retry).error).toBeUndefined();
    expect((await jobs()).filter(({ status }) => status.succeeded === 1)).toHaveLength(1);
  });

  test('does not wait for a Job that cannot start', async () => {
    const { app } = await cutShort(job('migrate', 'simulate/image-pull-error'));
    expect((await deploy(app, [], { hooks: hooksOf(job('migrate')) })).error).toBeUndefined();
    expect(await names(app, 'Job', 'batch/v1')).toEqual(['migrate']);
  });
});
