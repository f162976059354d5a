import { describe, expect, test } from 'vitest';
import { writeObject } from '../../../src/apply/write/object.js';
import { contentOf } from '../../../src/objects/content.js';
import { exceedsApproved } from '../../../src/plan/compare/approved.js';
import { readRecords } from '../../../src/records/history.js';
import { configMap, deployment, env, secret } from '../../fixtures/objects.js';
import { cluster } from '../../support/cluster.js';
import { startProxy } from '../../support/proxy.js';
import { actionsOf, admin, changesOf, clientFor, TestRelease } from '../../support/release.js';

const web = (name: string, app?: string) => deployment({ app, container: { env: env(name) } });

describe.concurrent('a write after the object changed', () => {
  async function planned(objects) {
    const app = await TestRelease.create();
    await app.deploy([configMap('web', { a: '1', b: '1' })]);
    return { app, change: (await app.plan(objects)).objectChanges[0] };
  }

  test('goes on if the change is still the approved one', async () => {
    const { app, change } = await planned([configMap('web', { a: '2', b: '1' })]);
    await app.patch(configMap('web'), { data: { c: '1' } }, 'controller');
    expect((await writeObject(change, admin))?.data).toEqual({ a: '2', b: '1', c: '1' });
  });

  test.each([['a'], ['b'], ['c']])('stops if data.%s was edited by hand', async (key) => {
    const { app, change } = await planned([configMap('web', { a: '2', b: '1' })]);
    const { data } = await app.patch(configMap('web'), { data: { [key]: 'by hand' } });
    await expect(writeObject(change, admin)).rejects.toMatchObject({
      code: 'plan-outdated',
      message: expect.stringContaining(`data.${key}`),
    });
    expect((await app.get(configMap('web'))).data).toEqual(data);
  });

  test('does not bring back what was deleted, nor overwrite what was created', async () => {
    const { app, change } = await planned([configMap('web', { a: '2' })]);
    await admin.delete(change.ref);
    await expect(writeObject(change, admin)).rejects.toMatchObject({ code: 'plan-outdated' });
    const [create] = (await app.plan([configMap('web')])).objectChanges;
    await admin.create({ ...configMap('web', { theirs: '1' }), metadata: { name: 'web', namespace: app.namespace } });
    await expect(writeObject(create, admin)).rejects.toMatchObject({ code: 'plan-outdated' });
    expect((await app.get(configMap('web'))).data).toEqual({ theirs: '1' });
  });

  test.each([{ 'meta.helm.sh/release-name': 'other' }, { 'helm.sh/resource-policy': 'keep' }])(
    'does not delete what got %j',
    async (annotations) => {
      const { app, change } = await planned([]);
      await app.patch(configMap('web'), { metadata: { annotations } });
      await writeObject(change, admin);
      expect([change.action, (await app.get(configMap('web')))?.kind]).toEqual(['delete', 'ConfigMap']);
    },
  );

  test('does not delete another object of the same name', async () => {
    const { app, change } = await planned([]);
    await admin.delete(change.ref);
    await app.deploy([configMap('web')]);
    await expect(writeObject(change, admin)).rejects.toMatchObject({ code: 'plan-outdated' });
  });
});

describe.concurrent.each([
  ['a create', undefined, web('A')],
  ['an apply', web('A'), web('B')],
  ['a patch', web('A'), web('B')],
  ['a replace', web('A'), web('B', 'other')],
])('%s', (name, before, after) => {
  test.each(['is cut at', 'loses the answer to'])(
    'that %s any of its writes ends as an undisturbed one',
    async (fault) => {
      const app = await TestRelease.create();
      const proxy = await startProxy();
      const client = clientFor(proxy);
      const options = { consents: { allowReplace: true } };
      let undisturbed: unknown;
      for (let cutAt = 0, writes = 1; cutAt <= writes; cutAt++) {
        await app.deploy(before ? [before] : [], options);
        if (name === 'a patch') await app.patch(after, { metadata: { labels: { by: 'hand' } } });
        const [change] = (await app.plan([after], options)).objectChanges;
        let seen = 0;
        proxy.intercept = ({ isWrite }) => {
          if (!isWrite || ++seen !== cutAt) return undefined;
          return fault === 'is cut at' ? { status: 500 } : 'drop-response';
        };
        const written = writeObject(change, client);
        await (fault === 'is cut at' ? written.catch(() => {}) : written);
        if (cutAt === 0) writes = seen;
        if (fault !== 'is cut at') expect(changesOf(await app.plan([after], options))).toEqual([]);

        await app.deploy([after], { ...options, force: true });
        const live = await app.get(after);
        const owners = live.metadata.managedFields
          .filter(({ subresource }) => !subresource)
          .map(({ manager, operation }) => `${manager} ${operation}`);
        undisturbed ??= contentOf(live);
        expect([contentOf(live), owners]).toEqual([undisturbed, ['helm Apply']]);
      }
      await proxy.close();
    },
  );
});

test('a replace that is cut after its create keeps the keys that were added to a Secret by hand', async () => {
  const app = await TestRelease.create();
  const next = [secret({ a: '1' }, { type: 'example.com/other' })];
  await app.deploy([secret({ a: '1' })]);
  await app.patch(next[0], { stringData: { extra: '2' } });
  const [change] = (await app.plan(next)).objectChanges;
  const proxy = await startProxy(({ method, path }) =>
    method === 'PATCH' && path.includes('/web?') ? { status: 500 } : undefined,
  );
  await expect(writeObject(change, clientFor(proxy))).rejects.toMatchObject({ status: 500 });
  await proxy.close();
  await app.deploy(next);
  expect(await app.get(next[0])).toMatchObject({ type: 'example.com/other', data: { a: 'MQ==', extra: 'Mg==' } });
});

describe('requests', () => {
  const many = (count: number, a = '1') =>
    Array.from({ length: count }, (_, index) => configMap(`map-${index}`, { a }));

  test('do not grow with the objects that stay, and a second plan reuses the dry runs', async () => {
    const app = await TestRelease.create();
    const client = clientFor(cluster);
    await client.discover();
    const counted = async (objects, options = {}) => {
      const records = await readRecords(admin.reader, app);
      const before = { ...client.requests };
      const changeSet = await app.plan(objects, { client, records, ...options });
      return {
        changeSet,
        reads: client.requests.reads - before.reads,
        dryRuns: client.requests.dryRuns - before.dryRuns,
      };
    };
    // The namespace, and one list of names.
    expect(await counted(many(30))).toMatchObject({ reads: 2, dryRuns: 30 });
    await app.deploy(many(30));
    expect(await counted(many(30))).toMatchObject({ reads: 1, dryRuns: 0 });
    expect(await counted(many(30), { verifyAll: true })).toMatchObject({ reads: 1, dryRuns: 30 });

    const { changeSet: earlier } = await counted(many(29, '2'));
    const same = await counted(many(29, '2'), { earlier });
    expect([same.dryRuns, actionsOf(same.changeSet), exceedsApproved(same.changeSet, earlier)]).toEqual([
      0,
      actionsOf(earlier),
      false,
    ]);
    await app.patch(configMap('map-3'), { data: { b: 'by hand' } });
    const edited = await counted(many(29, '2'), { earlier });
    expect([edited.dryRuns, exceedsApproved(edited.changeSet, earlier)]).toEqual([1, true]);
  });

  test("fetch few of other people's objects", async () => {
    const app = await TestRelease.create();
    await new TestRelease(app.namespace, 'crowd').deploy(many(40));
    const ours = ['x', 'y', 'z'].map((name) => configMap(name));
    await app.deploy(ours);
    const proxy = await startProxy();
    expect((await app.plan(ours, { client: clientFor(proxy) })).action).toBe('none');
    const lists = proxy.requests.filter(({ path }) => path.includes('/configmaps?'));
    expect(lists.map(({ path }) => new URL(path, proxy.server).searchParams.get('limit'))).toEqual(['9']);
    await proxy.close();
  });
});
