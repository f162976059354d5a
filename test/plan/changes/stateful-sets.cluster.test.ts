import { describe, expect, test } from 'vitest';
import { toReleasePlan } from '../../../src/plan/release/to-public.js';
import { object, pvc, statefulSet } from '../../fixtures/objects.js';
import { install } from '../../support/admission.js';
import { carryOut } from '../../support/apply-runs.js';
import { until } from '../../support/cluster.js';
import { actionsOf, apply, codesOf, TestRelease } from '../../support/release.js';

const consents = { allowReplace: true };
const pod = (ordinal: number) => object('Pod', `web-${ordinal}`);
const sizeOf = async (app: TestRelease, ordinal: number) =>
  (await app.get(pvc(`data-web-${ordinal}`))).spec.resources.requests.storage;

function sized(size: string, replicas: number, storageClassName?: string) {
  const set = statefulSet(size, { spec: { replicas } });
  set.spec.volumeClaimTemplates[0].spec.storageClassName = storageClassName;
  return set;
}

async function withBoundClaims(set) {
  const app = await TestRelease.create();
  await app.deploy([set], { settings: { wait: true } });
  for (let ordinal = 0; ordinal < set.spec.replicas; ordinal++) {
    await until(async () => expect((await app.get(pvc(`data-web-${ordinal}`))).status.phase).toBe('Bound'));
  }
  return app;
}

describe.concurrent('when a volumeClaimTemplate changes', () => {
  test('its PVCs grow, also those without a pod, and keep their size in a rollback', async () => {
    const app = await withBoundClaims(sized('1Gi', 3));
    await app.deploy([sized('1Gi', 1)]);
    await app.patch(pvc('data-web-1'), { spec: { resources: { requests: { storage: '9Gi' } } } });
    const changeSet = await app.deploy([sized('5Gi', 1)], { consents });
    const grown = { action: 'update', verification: 'server', changes: [{ before: '1Gi', after: '5Gi' }] };
    expect(toReleasePlan(changeSet).objects).toMatchObject([
      { name: 'data-web-0', ...grown },
      { name: 'data-web-2', ...grown },
      { name: 'web', action: 'replace' },
    ]);
    expect(codesOf(changeSet)).toEqual(['claim-size-kept']);
    const back = await apply(await app.planOperation({ type: 'rollback', to: changeSet.records.last }, { consents }));
    expect([actionsOf(back), codesOf(back)]).toEqual([['replace StatefulSet/web'], Array(3).fill('claim-size-kept')]);
    expect(await Promise.all([0, 1, 2].map((ordinal) => sizeOf(app, ordinal)))).toEqual(['5Gi', '9Gi', '5Gi']);
  });

  test('a PVC stays, with a warning, if its class cannot grow or is another', async ({ onTestFinished }) => {
    const name = `fixed-${Date.now()}`;
    await install(
      [object('StorageClass', name, { provisioner: 'example.com/a' }, 'storage.k8s.io/v1')],
      onTestFinished,
    );
    const app = await withBoundClaims(sized('1Gi', 1, name));
    const changeSet = await app.deploy([sized('5Gi', 1, 'standard')], { consents });
    expect(changeSet.problems).toMatchObject([
      { code: 'claim-stays', message: expect.stringMatching(/data-web-0.*stays at 1Gi.*support resize/) },
      { code: 'claim-stays', path: 'spec.storageClassName' },
    ]);
    expect([actionsOf(changeSet), await sizeOf(app, 0)]).toEqual([['replace StatefulSet/web'], '1Gi']);
  });
});

const running = (image: string, spec = {}) =>
  statefulSet('1Gi', { container: { image }, spec: { replicas: 2, volumeClaimTemplates: [], ...spec } });

function runs(app: TestRelease, ordinal: number, image: string) {
  return until(async () => {
    const [live, { status }] = [await app.get(pod(ordinal)), await app.get(running(image))];
    expect([live?.spec.containers[0].image, status.replicas > ordinal]).toEqual([image, true]);
    expect(status.readyReplicas ?? 0).toBe(image.startsWith('simulate/') ? ordinal : 2);
  });
}

async function stuckOn(image: string, spec = {}) {
  const app = await TestRelease.create();
  await app.deploy([running('app:1', spec)], { settings: { wait: true } });
  const { records } = await app.deploy([running(image, spec)]);
  await runs(app, 1, image);
  return { app, good: records.last };
}

describe.concurrent("a StatefulSet's pod that is stuck on an abandoned template", () => {
  test.for(['image-pull-error', 'never-ready'])('is deleted by a fix: %s', async (how) => {
    const { app } = await stuckOn(`simulate/${how}`);
    const changeSet = await app.deploy([running('app:2')], { settings: { wait: true, timeout: 60 } });
    expect([actionsOf(changeSet), codesOf(changeSet)]).toEqual([
      ['update StatefulSet/web', 'delete Pod/web-1'],
      ['pod-stuck'],
    ]);
    await runs(app, 0, 'app:2');
  });

  test('is deleted by a rollback, which leaves the healthy pod alone', async () => {
    const { app, good } = await stuckOn('simulate/image-pull-error');
    const { uid } = (await app.get(pod(0))).metadata;
    await apply(await app.planOperation({ type: 'rollback', to: good }));
    await runs(app, 1, 'app:1');
    expect((await app.get(pod(0))).metadata.uid).toBe(uid);
  });

  test('is deleted by the undo of an atomic upgrade', async () => {
    const app = await TestRelease.create();
    await app.deploy([running('app:1')], { settings: { wait: true } });
    const { error } = await carryOut(await app.plan([running('simulate/crash-loop')], { settings: { atomic: true } }));
    expect(error).toBeDefined();
    expect((await app.plan([running('app:1')])).records.last).toMatchObject({ number: 3, status: 'deployed' });
    await runs(app, 1, 'app:1');
  });

  test('is deleted after a first install, along with a replace', async () => {
    const app = await TestRelease.create();
    const spec = { updateStrategy: { type: 'RollingUpdate' } };
    await app.deploy([running('simulate/crash-loop', spec)]);
    await runs(app, 0, 'simulate/crash-loop');
    await app.deploy([running('app:2', { ...spec, serviceName: 'other' })], { consents });
    await runs(app, 0, 'app:2');
  });

  // Without `rollingUpdate`, the controller creates a pod from the old template while its status still counts one.
  test.for(['unschedulable', 'crash-loop'])('does not come back after a first install: %s', async (how) => {
    const app = await TestRelease.create();
    const spec = { updateStrategy: { type: 'RollingUpdate' } };
    await app.deploy([running(`simulate/${how}`, spec)]);
    await runs(app, 0, `simulate/${how}`);
    await app.deploy([running('app:2', spec)]);
    await runs(app, 0, 'app:2');
  });

  test('is deleted if the template was fixed before, as by a run that was cut', async () => {
    const { app } = await stuckOn('simulate/image-pull-error');
    const { generation } = (await app.patch(running(''), { spec: running('app:2').spec })).metadata;
    await until(async () => expect((await app.get(running(''))).status.observedGeneration).toBe(generation));
    expect(actionsOf(await app.deploy([running('app:2')]))).toEqual(['delete Pod/web-1']);
    await runs(app, 0, 'app:2');
  });

  test('stays where the rollout does not wait for it, or does not reach it', async () => {
    const { app } = await stuckOn('simulate/image-pull-error');
    for (const updateStrategy of [{ type: 'OnDelete' }, { rollingUpdate: { partition: 2 } }]) {
      expect(actionsOf(await app.plan([running('app:2', { updateStrategy })]))).toEqual(['update StatefulSet/web']);
    }
    const parallel = await stuckOn('simulate/image-pull-error', { podManagementPolicy: 'Parallel' });
    const changeSet = await parallel.app.deploy([running('app:2', { podManagementPolicy: 'Parallel' })]);
    expect(actionsOf(changeSet)).toEqual(['update StatefulSet/web']);
    await runs(parallel.app, 0, 'app:2');
  });
});
