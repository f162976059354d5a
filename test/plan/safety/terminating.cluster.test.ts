import { describe, expect, test } from 'vitest';
import { refOf } from '../../../src/core/model/object.js';
import { configMap, deployment, object, pvc, service } from '../../fixtures/objects.js';
import { until } from '../../support/cluster.js';
import { actionsOf, admin, apply, codesOf, errorsOf, TestRelease } from '../../support/release.js';

const finalize = (app: TestRelease, one, finalizers: string[]) => app.patch(one, { metadata: { finalizers } });
const remove = async (app: TestRelease, one) => admin.delete(refOf(await app.get(one)));

describe.concurrent('an object that is Terminating', () => {
  test.for([
    ['ConfigMap', configMap('web')],
    ['Service', service({ type: 'NodePort', ports: [{ port: 80, nodePort: 30071 }] })],
  ])('is waited for and created again: %s', async ([kind, one], { onTestFinished }) => {
    const app = await TestRelease.create();
    onTestFinished(async () => void (await remove(app, one)));
    await app.deploy([one]);
    const { metadata } = await finalize(app, one, ['example.com/hold']);
    await remove(app, one);
    const changeSet = await app.plan([one], { settings: { timeout: 1 } });
    expect([actionsOf(changeSet), codesOf(changeSet)]).toEqual([[`create ${kind}/web`], ['object-terminating']]);
    await expect(apply(changeSet)).rejects.toThrow('example.com/hold');

    await Promise.all([apply(await app.plan([one])), finalize(app, one, [])]);
    expect((await app.get(one)).metadata.uid).not.toBe(metadata.uid);
    expect((await app.plan([one])).action).toBe('none');
  });

  test('blocks if it is a PVC that a pod mounts', async () => {
    const app = await TestRelease.create();
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    const objects = [pvc('data'), deployment({ pod: { volumes }, spec: { replicas: 1 } })];
    await app.deploy(objects);
    await until(async () => expect((await app.get(deployment())).status.readyReplicas).toBe(1));
    await remove(app, pvc('data'));
    expect(errorsOf(await app.plan(objects))).toMatchObject([
      { code: 'object-terminating', message: expect.stringContaining('mounted by Pod') },
    ]);
  });

  test('blocks if it is a Namespace', async ({ onTestFinished }) => {
    const app = await TestRelease.create();
    const other = object('Namespace', `${app.namespace}-other`);
    await app.deploy([other]);
    const hold = (finalizers) => admin.patch(refOf(other), { type: 'merge', body: { metadata: { finalizers } } });
    await hold(['example.com/hold']);
    onTestFinished(async () => void (await hold([])));
    await admin.delete(refOf(other));
    expect(errorsOf(await app.plan([other]))).toMatchObject([{ code: 'object-terminating' }]);
  });
});
