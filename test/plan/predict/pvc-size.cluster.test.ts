import { describe, expect, test } from 'vitest';
import { configMap, pvc } from '../../fixtures/objects.js';
import { until } from '../../support/cluster.js';
import { actionsOf, apply, codesOf, pathsOf, TestRelease } from '../../support/release.js';

const sizeOf = async (app: TestRelease, name: string) => (await app.get(pvc(name))).spec.resources.requests.storage;
const bound = (app: TestRelease, name: string) =>
  until(async () => expect((await app.get(pvc(name)))?.status.phase).toBe('Bound'));

describe.concurrent('a PVC that is larger than its manifest', () => {
  test.for(['kubectl-patch', 'pvc-autoresizer'])('keeps the size that %s gave it', async (manager) => {
    const app = await TestRelease.create();
    await app.deploy([configMap('web'), pvc('data')]);
    await bound(app, 'data');
    await app.patch(pvc('data'), { spec: { resources: { requests: { storage: '5Gi' } } } }, manager);
    const idle = await app.plan([configMap('web'), pvc('data')]);
    expect([idle.action, codesOf(idle), (await app.drift()).action]).toEqual(['none', ['claim-size-kept'], 'none']);
    await until(async () => expect((await app.get(pvc('data'))).status.capacity.storage).toBe('5Gi'));

    const changeSet = await app.deploy([configMap('web', { a: '2' }), pvc('data', { labels: { a: 'b' } }, '2Gi')]);
    expect(pathsOf(changeSet)).toEqual(['data.a', 'metadata.labels.a']);
    expect(changeSet.problems).toMatchObject([{ severity: 'warning', message: expect.stringMatching(/5Gi.*2Gi/) }]);
    expect(await sizeOf(app, 'data')).toBe('5Gi');
    expect(codesOf(await app.deploy([pvc('data', {}, '6Gi')]))).toEqual([]);
    expect(await sizeOf(app, 'data')).toBe('6Gi');
  });

  test('keeps it in a rollback, whatever the consents, but not when it is replaced for its class', async () => {
    const app = await TestRelease.create();
    const consents = { allowReplace: true, allowDataLoss: true };
    await app.deploy([configMap('web'), pvc('data')]);
    await bound(app, 'data');
    const { records } = await app.deploy([configMap('web', { a: '2' }), pvc('data', {}, '5Gi')]);
    const back = await apply(await app.planOperation({ type: 'rollback', to: records.last }, { consents }));
    expect([actionsOf(back), codesOf(back)]).toEqual([['update ConfigMap/web'], ['claim-size-kept']]);
    expect(await sizeOf(app, 'data')).toBe('5Gi');
    expect(codesOf(await app.deploy([pvc('data', {}, '1Gi', 'fast')], { consents }))).toEqual(['unknown-class']);
    expect(await sizeOf(app, 'data')).toBe('1Gi');
  });
});
