// What was added by hand is still known as such after writes that wipe its owner, and is not lost with its object.
import { describe, expect, test } from 'vitest';
import type { ReleaseChangeSet } from '../../../src/plan/types.js';
import { configMap, deployment, secret, service, statefulSet } from '../../fixtures/objects.js';
import { job } from '../../fixtures/workloads.js';
import { actionsOf, apply, errorsOf, hook, pathsOf, TestRelease } from '../../support/release.js';

const keptIn = (changeSet: ReleaseChangeSet) =>
  changeSet.problems.filter(({ code }) => code === 'drift-kept').map(({ path }) => path);
const settings = { drift: 'keep-added' } as const;

describe.concurrent.each([
  ['spec.template.spec.nodeSelector', (nodeSelector) => deployment({ pod: { nodeSelector } })],
  ['spec.selector', (selector) => service({ selector })],
])('a key in the atomic map %s', (path, withMap) => {
  const mapOf = (live) => path.split('.').reduce((value, key) => value[key], live);

  test.each([undefined, {}, { zone: 'b' }])('added by hand is known after the chart goes to %j', async (next) => {
    const app = await TestRelease.create();
    await app.deploy([withMap({ zone: 'a' })]);
    await app.patch(withMap({}), withMap({ disk: 'ssd' }));
    await app.deploy([withMap(next)], { settings });
    expect(keptIn(await app.plan([withMap(next)], { settings }))).toEqual([`${path}.disk`]);
    expect(pathsOf(await app.plan([withMap(next)]))).toEqual([expect.stringContaining(path)]);

    await app.deploy([withMap({ zone: 'c' })], { settings });
    expect(mapOf(await app.get(withMap({})))).toEqual({ zone: 'c', disk: 'ssd' });
    await app.deploy([withMap(next)]);
    expect(mapOf(await app.get(withMap({})))?.disk).toBeUndefined();
  });

  test('keeps its real owner, whoever wrote the map last', async () => {
    const app = await TestRelease.create();
    await app.deploy([withMap({ zone: 'a' })]);
    await app.patch(withMap({}), withMap({ pool: 'a' }), 'operator');
    await app.deploy([withMap({})]);
    await app.patch(withMap({}), withMap({ disk: 'ssd' }));
    expect(keptIn(await app.deploy([withMap({ zone: 'b' })], { settings }))).toEqual([`${path}.disk`]);
    await app.patch(withMap({}), withMap({ pool: 'b' }), 'operator');
    await app.deploy([withMap({ zone: 'b' })]);
    expect(mapOf(await app.get(withMap({})))).toEqual({ zone: 'b', pool: 'b' });
  });
});

test.concurrent('kept fields are known after a replace', async () => {
  const app = await TestRelease.create();
  await app.deploy([deployment()]);
  const pod = { nodeSelector: { disk: 'ssd' }, tolerations: [{ operator: 'Exists' }] };
  await app.patch(deployment(), deployment({ pod }));
  const paths = ['spec.template.spec.nodeSelector.disk', 'spec.template.spec.tolerations'];
  await app.deploy([deployment({ app: 'other' })], { settings, consents: { allowReplace: true } });
  const next = [deployment({ app: 'other', pod: { nodeSelector: { zone: 'a' } } })];
  expect(keptIn(await app.deploy(next, { settings }))).toEqual(paths);
  expect(pathsOf(await app.deploy(next))).toEqual(paths);
});

test.concurrent('a keep policy that was added by hand stays under revert, and keeps its object', async () => {
  const app = await TestRelease.create();
  await app.deploy([configMap('web')]);
  await app.patch(configMap('web'), { metadata: { annotations: { 'helm.sh/resource-policy': 'keep' } } });
  const changeSet = await app.deploy([configMap('web', { a: '2' })], { settings: { drift: 'revert' } });
  expect([pathsOf(changeSet), keptIn(changeSet)]).toEqual([
    ['data.a'],
    ['metadata.annotations["helm.sh/resource-policy"]'],
  ]);
  expect((await apply(await app.planUninstall())).kept).toMatchObject([{ name: 'web' }]);
  expect((await app.get(configMap('web'))).data).toEqual({ a: '2' });
});

test.concurrent('a keep policy does not stop an atomic upgrade from replacing a StatefulSet back', async () => {
  const app = await TestRelease.create();
  const set = (size: string) => statefulSet(size, { annotations: { 'helm.sh/resource-policy': 'keep' } });
  await app.deploy([set('1Gi')]);
  const changeSet = await app.plan([set('2Gi')], {
    hooks: [hook(job('fails', 'simulate/fail'), ['post-upgrade'])],
    settings: { atomic: true },
    consents: { allowReplace: true, allowDataLoss: true },
  });
  await expect(apply(changeSet)).rejects.toThrow('Job');
  expect((await app.get(set('1Gi'))).spec.volumeClaimTemplates[0].spec.resources.requests.storage).toBe('1Gi');
  expect((await app.plan([set('1Gi')])).records.last).toMatchObject({ number: 3, status: 'deployed' });
});

describe.concurrent('a Secret with a value that was written by hand needs the consent to lose data', () => {
  const losing = (text: string) => [{ code: 'data-loss', message: expect.stringContaining(text) }];

  test('to be deleted, also after a replace, which takes the key along', async () => {
    const app = await TestRelease.create();
    await app.deploy([secret({ a: '1' })]);
    await app.patch(secret({}), { stringData: { extra: '2' } });
    const next = [secret({ a: '1' }, { type: 'example.com/other' })];
    await app.deploy(next, { consents: { allowReplace: true } });
    expect(await app.get(secret({}))).toMatchObject({ type: 'example.com/other', data: { a: 'MQ==', extra: 'Mg==' } });

    expect(keptIn(await app.plan(next))).toEqual(['data.extra']);
    expect(errorsOf(await app.plan([]))).toMatchObject(losing('its key extra'));
    expect(errorsOf(await app.planUninstall({ settings: { cascade: 'orphan' } }))).toMatchObject(
      losing('its key extra'),
    );
  });

  test("if that takes the place of the chart's value, and so does one with a controller's key", async () => {
    const app = await TestRelease.create();
    await app.deploy([secret({ password: 'change me' })]);
    const changeSet = await app.plan([]);
    expect([actionsOf(changeSet), errorsOf(changeSet)]).toEqual([['delete Secret/web'], []]);
    await app.patch(secret({}), { stringData: { password: 'real' } });
    await app.patch(secret({}), { stringData: { token: '1' } }, 'operator');
    expect(errorsOf(await app.plan([]))).toMatchObject(losing('its keys password, token'));
  });

  test('but not to be replaced back when an atomic upgrade is undone', async () => {
    const app = await TestRelease.create();
    await app.deploy([secret({ a: '1' })]);
    await app.patch(secret({}), { stringData: { extra: '2' } });
    const changeSet = await app.plan([secret({ a: '1' }, { type: 'example.com/other' })], {
      hooks: [hook(job('fails', 'simulate/fail'), ['post-upgrade'])],
      settings: { atomic: true },
      consents: { allowReplace: true, allowDataLoss: true },
    });
    await expect(apply(changeSet)).rejects.toThrow('Job');
    expect(await app.get(secret({}))).toMatchObject({ type: 'Opaque', data: { a: 'MQ==', extra: 'Mg==' } });
    expect((await app.plan([secret({ a: '1' })])).records.last).toMatchObject({ number: 3, status: 'deployed' });
  });

  test('to be created again by its hook', async () => {
    const app = await TestRelease.create();
    const options = { hooks: [hook(secret({ a: '1' }), ['pre-install', 'pre-upgrade'])], force: true };
    await app.deploy([], options);
    expect(errorsOf(await app.plan([], options))).toEqual([]);
    await app.patch(secret({}), { stringData: { extra: '2' } });
    expect(errorsOf(await app.plan([], options))).toMatchObject(losing('pre-upgrade hook'));
  });
});
