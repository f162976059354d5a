import { describe, expect, test } from 'vitest';
import { checkAcrossReleases } from '../../../src/plan/compare/cross-release.js';
import { configMap, object, pvc, service } from '../../fixtures/objects.js';
import { install, policy, quota, quotaCounted, removeAfterwards, setQuota, webhook } from '../../support/admission.js';
import { until } from '../../support/cluster.js';
import { actionsOf, admin, apply, codesOf, errorsOf, TestRelease } from '../../support/release.js';

const named = (name: string, one) => ({ ...one, metadata: { name } });
const onPort = (name: string, nodePort?: number, spec = {}) =>
  named(name, service({ type: 'NodePort', ports: [{ port: 80, nodePort }], ...spec }));
const guarded = { resource: 'configmaps', operations: ['UPDATE'] };

/** A Service `old`, with the port and the address that the server gave it. */
async function withService(...others) {
  const app = await TestRelease.create();
  await app.deploy([...others, onPort('old')]);
  const { clusterIP, ports } = (await app.get(onPort('old'))).spec;
  return { app, clusterIP, nodePort: ports[0].nodePort };
}

describe.concurrent('a Service that is deleted anyway goes first', () => {
  test('for one that takes its node port, also in a rollback', async () => {
    const { app, nodePort } = await withService(configMap('gone'));
    await app.deploy([configMap('gone'), onPort('old', nodePort)], { force: true });
    const changeSet = await app.deploy([configMap('web'), onPort('new', nodePort)]);
    expect(actionsOf(changeSet)).toEqual([
      'create ConfigMap/web',
      'delete Service/old',
      'create Service/new',
      'delete ConfigMap/gone',
    ]);
    expect(changeSet.problems).toMatchObject([
      { code: 'deleted-first', message: expect.stringMatching(/old.*first.*new/) },
    ]);
    await apply(await app.planOperation({ type: 'rollback', to: changeSet.records.last }));
    expect((await app.get(onPort('old'))).spec.ports[0].nodePort).toBe(nodePort);
  });

  test('for one that takes its address', async () => {
    const { app, clusterIP } = await withService();
    await app.deploy([named('new', service({ clusterIP }))]);
    expect((await app.get(onPort('new'))).spec.clusterIP).toBe(clusterIP);
  });

  test('for one that exists and changes to its node port', async () => {
    const { app, nodePort } = await withService(onPort('new'));
    expect(actionsOf(await app.deploy([onPort('new', nodePort)]))).toEqual([
      'delete Service/old',
      'update Service/new',
    ]);
  });

  test('for one that needs its room in a quota, if that is enough', async () => {
    const { app } = await withService();
    await setQuota(app, { 'services.nodeports': '1' });
    await until(async () => expect((await app.get(quota({}))).status.used).toEqual({ 'services.nodeports': '1' }));
    const ports = [80, 81].map((port) => ({ name: `p${port}`, port }));
    expect(errorsOf(await app.plan([onPort('new', undefined, { ports })]))).toMatchObject([{ code: 'object-refused' }]);
    expect(errorsOf(await app.plan([onPort('a'), onPort('b')]))).toMatchObject([{ code: 'object-refused' }]);
    expect(actionsOf(await app.deploy([onPort('new')]))).toEqual(['delete Service/old', 'create Service/new']);
  });

  test('and is put back if the new one fails all the same', async () => {
    const { app, nodePort } = await withService();
    const changeSet = await app.plan([onPort('new', nodePort)]);
    await admin.create({ ...service(), metadata: { name: 'new', namespace: app.namespace } });
    await expect(apply(changeSet)).rejects.toThrow('was put back');
    expect((await app.get(onPort('old'))).spec.ports[0].nodePort).toBe(nodePort);
  });

  test('but not for one that may not fit, nor if another release takes it over', async ({ onTestFinished }) => {
    const [{ app, nodePort }, other] = await Promise.all([withService(), withService()]);
    const errors = async (spec) => errorsOf(await app.plan([onPort('new', nodePort, spec)])).map(({ code }) => code);
    expect(await errors({ sessionAffinity: 'Sticky' })).toEqual(['invalid-object']);
    expect(await errors({ clusterIP: other.clusterIP })).toEqual(['invalid-object']);
    const changeSets = [
      await app.plan([onPort('new', nodePort)]),
      await new TestRelease(app.namespace, 'taker').plan([onPort('old')]),
    ];
    expect(checkAcrossReleases(changeSets, {}).flatMap(errorsOf)).toMatchObject([{ code: 'object-refused' }]);
    await install([webhook(app, { resource: 'services', operations: ['CREATE'] })], onTestFinished);
    await until(async () => expect(await errors({})).toEqual(['replacement-refused']));
  });
});

describe.concurrent('what the release drops goes before the writes that it would refuse', () => {
  const deadWebhooks = (app) => [
    webhook(app, guarded),
    { ...webhook(app, guarded), kind: 'MutatingWebhookConfiguration' },
  ];
  test.for([
    ['webhooks that are down', deadWebhooks],
    ['a policy', (app) => policy(app, guarded, 'false', 'frozen')],
  ])('%s', async ([, guardsOf], { onTestFinished }) => {
    const app = await TestRelease.create();
    const guards = guardsOf(app);
    removeAfterwards(guards, onTestFinished);
    await apply(await app.plan([configMap('web'), ...guards]));
    const next = [configMap('web', { a: '2' })];
    await until(async () => expect(codesOf(await app.plan(next))).toEqual(['deleted-first', 'deleted-first']));
    expect(actionsOf(await app.deploy(next)).at(-1)).toBe('update ConfigMap/web');
  });

  test('a quota or a LimitRange', async () => {
    const limits = object('LimitRange', 'limits', {
      spec: { limits: [{ type: 'PersistentVolumeClaim', max: { storage: '1Gi' } }] },
    });
    const hard = { 'requests.storage': '1Gi' };
    for (const guard of [limits, quota(hard)]) {
      const app = await TestRelease.create();
      await app.deploy([guard]);
      if (guard !== limits) await quotaCounted(app, hard);
      const changeSet = await app.deploy([pvc('data', {}, '2Gi')]);
      expect(actionsOf(changeSet)).toEqual([`delete ${guard.kind}/limits`, 'create PersistentVolumeClaim/data']);
    }
  });

  test('an object that the refusal names, if the new one is fine otherwise', async ({ onTestFinished }) => {
    const app = await TestRelease.create();
    await app.deploy([configMap('old')]);
    const creates = { resource: 'configmaps', operations: ['CREATE', 'UPDATE'] };
    const rule = "object.metadata.name != 'new' && !(has(object.data) && 'bad' in object.data)";
    await install(policy(app, creates, rule, 'the host is already defined in old'), onTestFinished);
    await until(async () => expect(codesOf(await app.plan([configMap('new')]))).toEqual(['deleted-first']));
    expect(codesOf(await app.plan([configMap('new', { bad: '1' })]))).toEqual(['object-refused']);
  });

  test('but never a PVC', async () => {
    const app = await TestRelease.create();
    await app.deploy([pvc('old')]);
    await setQuota(app, { persistentvolumeclaims: '1' });
    const changeSet = await app.plan([pvc('new')], { consents: { allowDataLoss: true } });
    expect(codesOf(changeSet)).toEqual(['object-refused']);
  });
});
