import { describe, expect, test } from 'vitest';
import type { KubeObject } from '../../../src/core/model/object.js';
import type { ChartHook } from '../../../src/core/model/release.js';
import { pvc } from '../../fixtures/objects.js';
import { account, chartHook, job, map, workload } from '../../fixtures/workloads.js';
import { carryOut, deploy } from '../../support/apply-runs.js';
import { helm3, tryHelm4, until } from '../../support/cluster.js';
import { admin, changesOf, errorsOf, type Options, pathsOf, TestRelease } from '../../support/release.js';
import { tempFolder } from '../../support/temp.js';

/** A hook that lasts until the test ends it, since the sandbox runs no containers. */
const gate = (event: ChartHook['events'][number]) => chartHook(job('gate', 'app:1', { suspend: true }), [event]);

/** Does the work of the gate's Job while `running` waits for it. */
async function asHook<T>(app: TestRelease, running: Promise<T>, changeSet: () => Promise<unknown>): Promise<T> {
  await until(async () => expect((await app.get(job('gate')))?.spec.suspend).toBe(true));
  await changeSet();
  await app.patch(job('gate'), { spec: { suspend: false } });
  return running;
}

async function deployWith(
  app: TestRelease,
  objects: KubeObject[],
  options: Options,
  changeSet: () => Promise<unknown>,
) {
  return asHook(app, carryOut(await app.plan(objects, options)), changeSet);
}

function chartOf(objects: KubeObject[], hooks: ChartHook[] = []): string {
  const texts = [...objects.map((object) => JSON.stringify(object)), ...hooks.map(({ manifest }) => manifest)];
  return tempFolder({
    'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 0.1.0',
    'templates/all.yaml': texts.join('\n---\n'),
  });
}

const inside = ({ namespace }: TestRelease, object: KubeObject) => ({
  ...object,
  metadata: { ...object.metadata, namespace },
});
const create = (app: TestRelease, object: KubeObject) =>
  admin.create(inside(app, object), { fieldManager: 'kubectl-create' });
const remove = ({ namespace }: TestRelease, { apiVersion, kind, metadata }: KubeObject) =>
  admin.delete({ apiVersion, kind, name: metadata.name, namespace });
const web = (image = 'app:1') => workload('web', image, 'Deployment', { replicas: 2 });
const secret = (stringData = {}) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData });

describe.concurrent('after the pre- hooks', () => {
  const hooks = [gate('pre-upgrade')];

  test.for(['app:1', 'app:2'])('the manifest is written as Helm 3 writes it, with the image %s', async (image) => {
    const [ours, theirs] = await Promise.all([TestRelease.create(), TestRelease.create()]);
    const [first, next] = [web(), web(image)].map((one) => [one, map('edited'), map('deleted')]);
    const migrate = (app: TestRelease) => () =>
      Promise.all([
        app.patch(web(), { spec: { replicas: 0 } }),
        app.patch(map('edited'), { data: { value: 'other', added: 'by the hook' } }),
        remove(app, map('deleted')),
      ]);
    await Promise.all([ours.deploy(first), theirs.helm(3, first)]);
    const [{ error }] = await Promise.all([
      deployWith(ours, next, { hooks }, migrate(ours)),
      asHook(theirs, helm3(['upgrade', 'app', chartOf(next, hooks), '-n', theirs.namespace]), migrate(theirs)),
    ]);
    expect(error).toBeUndefined();
    const contents = (app: TestRelease) =>
      Promise.all(next.map((object) => app.get(object).then(({ data, spec }) => data ?? spec)));
    expect(await contents(ours)).toEqual(await contents(theirs));
    expect((await ours.get(web())).spec.replicas).toBe(2);
    expect((await ours.plan(next, { hooks })).action).toBe('none');
  });

  test('a workload with an autoscaler is not left at 0, where that would never scale it again', async () => {
    const app = await TestRelease.create();
    const spec = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 5 };
    const objects = [
      web(),
      { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', metadata: { name: 'web' }, spec },
    ];
    await app.deploy(objects);
    await deployWith(app, objects, { hooks }, () => app.patch(web(), { spec: { replicas: 0 } }));
    expect((await app.get(web())).spec.replicas).toBe(2);
  });

  test.for([
    ['the same values', '1', {}, undefined],
    ['another value', 'precious', {}, 'not-owned'],
    ['another value, and the consent', 'precious', { takeOwnership: true }, undefined],
  ] as const)('an object that appeared with %s', async ([, value, consents, code]) => {
    const app = await TestRelease.create();
    await app.deploy([]);
    const { error } = await deployWith(app, [map('new')], { hooks, consents }, () => create(app, map('new', value)));
    expect(error?.code).toBe(code);
    expect((await app.get(map('new'))).data.value).toBe(code ? value : '1');
  });

  test('an object is not replaced without the consent', async () => {
    const app = await TestRelease.create();
    await app.deploy([map('frozen')]);
    const freeze = () => app.patch(map('frozen'), { immutable: true });
    expect((await deployWith(app, [map('frozen', '2')], { hooks }, freeze)).error?.code).toBe('immutable-field');
  });

  test('a Secret that was to go is not deleted with a new key', async () => {
    const app = await TestRelease.create();
    await app.deploy([secret({ a: '1' })]);
    const fill = () => app.patch(secret(), { stringData: { key: 'only-copy' } });
    expect((await deployWith(app, [], { hooks }, fill)).error?.code).toBe('data-loss');
    expect(await app.get(secret())).toBeDefined();
  });

  test('an object that is a hook and in the manifest too is written', async () => {
    const app = await TestRelease.create();
    await app.deploy([map('both', 'final')], { hooks: [chartHook(map('both', 'early'), ['pre-install'])] });
    expect((await app.get(map('both'))).data.value).toBe('final');
  });
});

describe.concurrent('what changes while the post- hooks run', () => {
  const hooks = [gate('post-install')];
  const objects = [web(), map('settings'), map('seed'), secret({ a: '1' })];

  async function installed() {
    const app = await TestRelease.create();
    const env = [{ name: 'PEER', value: 'db' }];
    await deployWith(app, objects, { hooks }, () =>
      Promise.all([
        app.patch(map('settings'), { data: { value: 'tuned', added: 'yes' }, metadata: { labels: { seen: 'yes' } } }),
        app.patch(web(), { spec: { template: { spec: { containers: [{ name: 'main', image: 'app:1', env }] } } } }),
        app.patch(secret(), { stringData: { token: 'issued' } }),
        remove(app, map('seed')),
      ]),
    );
    return app;
  }

  test('is no drift, and outlives an upgrade', async () => {
    const app = await installed();
    for (const changeSet of [await app.plan(objects, { hooks }), await app.drift()]) {
      expect([changeSet.action, changeSet.problems]).toEqual(['none', []]);
    }
    await app.deploy([web('app:2'), ...objects.slice(1)], { hooks });
    expect((await app.get(map('settings'))).data).toEqual({ value: 'tuned', added: 'yes' });
    expect((await app.get(web())).spec.template.spec.containers).toMatchObject([
      { image: 'app:2', env: [{ name: 'PEER' }] },
    ]);
  });

  test('does not hide a later edit by hand, or a change in the chart', async () => {
    const app = await installed();
    const changed = objects.with(1, map('settings', '2'));
    expect(changesOf(await app.plan(changed, { hooks }))).toMatchObject([{ before: 'tuned', after: '2' }]);
    expect(pathsOf(await app.plan(objects))).toEqual(['data.value']);
    await app.patch(map('settings'), { data: { value: 'typo', added: 'no' } });
    expect(pathsOf(await app.drift())).toEqual(['data.added', 'data.value']);
  });

  test('is still theirs when they change it again', async () => {
    const app = await TestRelease.create();
    const options = { hooks: [chartHook(job('gate', 'app:1', { suspend: true }), ['post-install', 'post-upgrade'])] };
    for (const run of ['1', '2']) {
      const stamp = () => app.patch(map('settings'), { metadata: { annotations: { run } } });
      await deployWith(app, [map('settings')], { ...options, force: true }, stamp);
      expect((await app.plan([map('settings')], options)).action).toBe('none');
    }
  });

  test("in a hook's own Secret is no data that the next run loses", async () => {
    const app = await TestRelease.create();
    const events: ChartHook['events'] = ['pre-install', 'pre-upgrade'];
    const fill = chartHook(job('gate', 'simulate/slow', { suspend: true }), events, { weight: 1 });
    const options = { hooks: [chartHook(secret(), events), fill], force: true };
    await deployWith(app, [], options, () => app.patch(secret(), { stringData: { cert: 'made by the Job' } }));
    expect(errorsOf(await app.plan([], options))).toEqual([]);
    await app.patch(secret(), { stringData: { extra: 'by hand' } }, 'kubectl-edit');
    expect(errorsOf(await app.plan([], options))).toMatchObject([{ message: expect.stringContaining('key extra') }]);
  });
});

describe.concurrent('after a failed first install', () => {
  const started = ({ events }) => events.flatMap((event) => (event.type === 'hook-started' ? [event.name] : []));

  test('the hooks that succeeded run again only where they do under Helm', async () => {
    const [ours, theirs] = await Promise.all([TestRelease.create(), TestRelease.create()]);
    const jobs = [job('seed'), job('migrate')];
    const hooksWith = (image: string) => [
      chartHook(pvc('data'), ['pre-install']),
      chartHook(jobs[0], ['pre-install']),
      chartHook(jobs[1], ['pre-install', 'pre-upgrade']),
      chartHook(job('check', image), ['post-install', 'post-upgrade']),
    ];
    const renewedBy = async (app: TestRelease, run: (hooks: ChartHook[]) => Promise<unknown>) => {
      const uids = () => Promise.all([pvc('data'), ...jobs].map(async (one) => (await app.get(one)).metadata.uid));
      await run(hooksWith('simulate/fail'));
      const before = await uids();
      await run(hooksWith('app:1'));
      return (await uids()).map((uid, at) => uid !== before[at]);
    };
    const [ourRuns, theirRuns] = await Promise.all([
      renewedBy(ours, (hooks) => deploy(ours, [], { hooks })),
      renewedBy(theirs, (hooks) =>
        tryHelm4(['upgrade', '--install', 'app', chartOf([], hooks), '-n', theirs.namespace]),
      ),
    ]);
    expect(ourRuns).toEqual(theirRuns);
    expect(ourRuns).toEqual([false, false, true]);
  });

  test('the hook that failed runs again, with the objects that it needs', async () => {
    const app = await TestRelease.create();
    const hooksWith = (image: string, value: string) => [
      chartHook(account('a-runner'), ['pre-install'], { deletePolicies: ['hook-succeeded'] }),
      chartHook(map('b-settings', value), ['pre-install']),
      chartHook(job('c-seed'), ['pre-install'], { deletePolicies: ['hook-succeeded'] }),
      chartHook(job('d-index', image), ['pre-install']),
    ];
    await deploy(app, [], { hooks: hooksWith('simulate/fail', 'wrong') });
    const second = await deploy(app, [], { hooks: hooksWith('simulate/fail', 'right') });
    expect(started(second)).toEqual(['a-runner', 'b-settings', 'd-index']);
    expect(started(await deploy(app, [], { hooks: hooksWith('app:1', 'right') }))).toEqual(['a-runner', 'd-index']);
  });

  test('a hook that succeeded is on record before the next one starts, in case the run is killed', async () => {
    const app = await TestRelease.create();
    const hooks = [chartHook(job('a-seed'), ['pre-install']), gate('pre-install')];
    await deployWith(app, [], { hooks }, async () => {
      expect((await app.plan([], { hooks })).hooks.map(({ hook }) => hook.name)).toEqual(['gate']);
    });
  });
});
