import { afterAll, beforeAll, describe, test } from 'vitest';
import { type KubeObject, refOf } from '../../../src/core/model/object.js';
import { configMap, deployment, object, pvc, secret, statefulSet, widget, widgetCrd } from '../../fixtures/objects.js';
import { freshNamespace, uniqueName, until } from '../../support/cluster.js';
import { actionsOf, admin, apply, clientFor, errorsOf, hook, TestRelease } from '../../support/release.js';
import { RESTORES, restore } from '../../support/restore.js';
import { createUser } from '../../support/users.js';

const encoded = (text: string) => Buffer.from(text).toString('base64');
const lossesOf = (changeSet) =>
  errorsOf(changeSet).map(({ code, message }) => `${code}: ${message.replace(/^\S+ \S+ /, '')}`);
const consents = { allowDataLoss: true };
const filler = configMap('filler');

const group = `${uniqueName('loss')}.example.com`;
beforeAll(async () => {
  await admin.create(widgetCrd(group));
  await until(async () => {
    await admin.list({ apiVersion: `${group}/v1`, kind: 'Widget' });
  });
});
afterAll(() => admin.delete(refOf(widgetCrd(group))));

describe.concurrent("a Secret's value that no revision has", () => {
  const chart = secret({ user: 'admin' });
  const lost = (verb: string, key = 'token') =>
    `data-loss: ${verb} it loses the only copy of its key ${key}, which no revision has`;

  test.for(RESTORES)('is data after a restore %s', async (way, { expect }) => {
    const release = await TestRelease.create();
    await release.deploy([filler, chart]);
    await release.patch(chart, { stringData: { token: 'only here' } });
    await restore(release, chart, way);

    expect(lossesOf(await release.plan([filler]))).toEqual([lost('deleting')]);
    expect(lossesOf(await release.planUninstall())).toEqual([lost('deleting')]);
    const retyped = { ...chart, type: 'example.com/other' };
    const replacing = await release.plan([filler, retyped], { consents: { allowReplace: true } });
    expect(lossesOf(replacing)).toEqual([]);
    expect(replacing.objectChanges.find(({ action }) => action === 'replace').write.body.data.token).toBe(
      encoded('only here'),
    );

    await release.deploy([filler, secret({ user: 'root' })]);
    await release.deploy([filler, object('Secret', 'web')]);
    expect((await release.get(chart)).data).toEqual({ token: encoded('only here') });
    await apply(await release.plan([filler], { consents }));
    expect(await release.get(chart)).toBeUndefined();
  });

  test('is data when a controller wrote it, under a key of the chart too', async ({ expect }) => {
    const release = await TestRelease.create();
    await release.deploy([chart]);
    await release.patch(chart, { stringData: { user: 'rotated' } }, 'rotator');
    expect(lossesOf(await release.planUninstall())).toEqual([lost('deleting', 'user')]);
  });

  test('is data when an update drops its key, or first renders it', async ({ expect }) => {
    const release = await TestRelease.create();
    await release.deploy([secret({ user: 'admin', token: 'first' })]);
    await release.patch(chart, { stringData: { token: 'rotated', extra: 'mine' } });
    expect(lossesOf(await release.plan([chart]))).toEqual([lost('changing')]);
    const overwriting = await release.plan([secret({ user: 'admin', token: 'rotated', extra: 'theirs' })]);
    expect(lossesOf(overwriting)).toEqual([lost('changing', 'extra')]);
    await release.deploy([secret({ user: 'admin', token: 'rotated', extra: 'mine' })]);
    await release.deploy([chart]);
  });

  test('is none where an older revision or a hook has it, or where it is empty', async ({ expect }) => {
    const release = await TestRelease.create();
    await release.deploy([filler], { hooks: [hook(secret({ token: 'hooked' }), ['test'])] });
    await release.deploy([chart]);
    await release.deploy([secret({ user: 'root' })]);
    await release.patch(chart, { stringData: { user: 'admin', token: 'hooked', blank: '' } });
    await restore(release, chart, 'with no managedFields');
    expect(lossesOf(await release.planUninstall())).toEqual([]);
  });

  test("is none in a service account's token, which the cluster fills", async ({ expect }) => {
    const release = await TestRelease.create();
    const token = object('Secret', 'token', {
      type: 'kubernetes.io/service-account-token',
      metadata: { annotations: { 'kubernetes.io/service-account.name': 'robot' } },
    });
    await apply(await release.plan([object('ServiceAccount', 'robot'), token]));
    await until(async () => expect((await release.get(token)).data).toHaveProperty('token'));
    expect(lossesOf(await release.planUninstall())).toEqual([]);
    await release.patch(token, { stringData: { note: 'mine' } });
    expect(lossesOf(await release.planUninstall())).toEqual([lost('deleting', 'note')]);
  });
});

describe.concurrent('PVCs that go with their owner', () => {
  const rights = (...resources: string[]) => [
    { apiGroups: ['*'], resources: ['secrets', 'configmaps', 'leases', 'widgets', ...resources], verbs: ['*'] },
  ];
  async function createOwned(release: TestRelease, dependent: KubeObject, owner: KubeObject) {
    const { apiVersion, kind, metadata } = await release.get(owner);
    const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
    const { namespace } = release;
    await admin.create({ ...dependent, metadata: { ...dependent.metadata, namespace, ownerReferences } });
  }

  test('need the consent where they cannot be listed, but only for what may own some', async ({ expect }) => {
    const release = await TestRelease.create();
    await release.deploy([filler, deployment(), statefulSet('1Gi'), widget(group, {})]);
    const client = clientFor(await createUser(rights('deployments', 'statefulsets'), release));
    const changeSet = await release.planUninstall({ client });
    expect(actionsOf(changeSet)).toHaveLength(4);
    expect(errorsOf(changeSet).map(({ message }) => message.replace(` ${release.namespace}/web`, ''))).toEqual(
      ['Widget', 'StatefulSet'].map(
        (kind) =>
          `${kind}: deleting it loses any PVCs that it owns, which are not known without the right to list the kind PersistentVolumeClaim`,
      ),
    );
  });

  test('are found through other objects, and need the consent where those cannot be listed', async ({ expect }) => {
    const release = await TestRelease.create();
    await release.deploy([filler, widget(group, {})]);
    await createOwned(release, deployment(), widget(group, {}));
    await createOwned(release, statefulSet('1Gi'), deployment());
    await createOwned(release, pvc('data'), statefulSet('1Gi'));
    expect(lossesOf(await release.planUninstall())).toEqual([
      'data-loss: deleting it loses the PVCs that it owns: data',
    ]);
    const client = clientFor(await createUser(rights('persistentvolumeclaims'), release));
    expect(lossesOf(await release.planUninstall({ client }))).toEqual([
      expect.stringMatching(/without the right to list the kind StatefulSet$/),
    ]);
  });
});

describe.concurrent('a custom resource', () => {
  const old = widget(group, { size: 1 });
  const renamed = { ...old, metadata: { name: 'renamed' } };

  test('with a finalizer needs the consent in an upgrade or a rollback, and none in an uninstall', async ({
    expect,
  }) => {
    const release = await TestRelease.create();
    await release.deploy([filler]);
    const { records } = await release.deploy([old]);
    expect(lossesOf(await release.plan([renamed]))).toEqual([]);

    await release.patch(old, { metadata: { finalizers: ['example.com/bucket'] } }, 'operator');
    const loss = [
      'data-loss: deleting it loses whatever its controller removes with it (finalizer example.com/bucket)',
    ];
    expect(lossesOf(await release.plan([renamed]))).toEqual(loss);
    expect(lossesOf(await release.planOperation({ type: 'rollback', to: records.last }))).toEqual(loss);
    expect(lossesOf(await release.planUninstall())).toEqual([]);
    await release.patch(old, { metadata: { finalizers: null } }, 'operator');
  });

  test('of a kind in dataKinds needs the consent, and a misspelt kind is pointed out', async ({ expect }) => {
    const release = await TestRelease.create();
    await release.deploy([old]);
    const planWith = (...dataKinds: string[]) => release.planUninstall({ settings: { dataKinds } });
    const loss = ['data-loss: deleting it loses its data, since dataKinds names its kind'];
    expect(lossesOf(await planWith('Widget'))).toEqual(loss);
    expect(lossesOf(await planWith(`Widget.${group}`))).toEqual(loss);
    expect((await planWith('Bucket', 'ConfigMap')).problems).toEqual([]);
    for (const slip of ['Widgets', 'Widget.example.org']) {
      expect((await planWith(slip)).problems).toMatchObject([
        { severity: 'warning', code: 'unknown-data-kind', hint: 'did you mean "Widget"?' },
      ]);
    }
  });
});

test.concurrent('deleting a Namespace names the other releases and the PVCs in it', async ({ expect }) => {
  const release = await TestRelease.create();
  const shared = await freshNamespace('shared');
  await release.deploy([filler, object('Namespace', shared), pvc('ours', { namespace: shared })], {
    consents: { takeOwnership: true },
  });
  await new TestRelease(shared, 'db').deploy([pvc('data')]);
  await new TestRelease(release.namespace, 'visitor').deploy([pvc('cache', { namespace: shared })]);

  const contents = `the release ${shared}/db and the PVCs cache (of ${release.namespace}/visitor), data, ours`;
  const message = `Namespace ${shared}: deleting it loses everything in it, including ${contents}`;
  expect(errorsOf(await release.plan([filler])).map((problem) => problem.message)).toContain(message);
  expect((await release.plan([filler], { consents })).problems).toMatchObject([{ severity: 'warning', message }]);
});

test.concurrent('cascade: orphan is for uninstalls, so an upgrade takes dependents along', async ({ expect }) => {
  const release = await TestRelease.create();
  const settings = { cascade: 'orphan' } as const;
  const replicaSets = async () =>
    (await admin.list({ apiVersion: 'apps/v1', kind: 'ReplicaSet', namespace: release.namespace })).items;
  const install = async () => {
    await release.deploy([filler, deployment()], { settings });
    await until(async () => expect(await replicaSets()).toHaveLength(1));
  };
  await install();
  await release.deploy([filler], { settings });
  await until(async () => expect(await replicaSets()).toEqual([]));

  await install();
  await apply(await release.planUninstall({ settings }));
  await until(async () => expect(await release.get(deployment())).toBeUndefined());
  expect(await replicaSets()).toHaveLength(1);
});
