import https from 'node:https';
import { json } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { checkAcrossReleases } from '../../../src/plan/compare/cross-release.js';
import { listenOnLoopback } from '../../../src/sandbox/control-plane.js';
import { configMap, object, plainJob, pvc, service, widget, widgetCrd } from '../../fixtures/objects.js';
import { install, policy, quota, quotaCounted, removeAfterwards, setQuota, webhook } from '../../support/admission.js';
import { base64 } from '../../support/base64.js';
import { api, cluster, uniqueName, until } from '../../support/cluster.js';
import { actionsOf, admin, clientFor, codesOf, errorsOf, TestRelease } from '../../support/release.js';
import { createUser, READ_RIGHTS, sandboxCertificate } from '../../support/users.js';

const consents = { allowReplace: true, allowDataLoss: true };
const refusal = (text: string, code = 'replacement-refused') => [{ code, message: expect.stringContaining(text) }];
const frozen = (a: string) => ({ ...configMap('web', { a }), immutable: true });

async function releaseWith(objects) {
  const app = await TestRelease.create();
  await app.deploy(objects, { settings: { wait: objects.some(({ kind }) => kind === 'PersistentVolumeClaim') } });
  return app;
}

const errorsFor = async (app: TestRelease, objects, options = {}) =>
  errorsOf(await app.plan(objects, { consents, ...options }));

describe.concurrent('a successor and its quotas', () => {
  const fast = (name: string, size: string) => pvc(name, {}, size, 'fast');

  test('one that is too large blocks, and one that fits without the old PVC is created', async () => {
    const app = await releaseWith([pvc('data', {}, '2Gi')]);
    await setQuota(app, { 'requests.storage': '3Gi' });
    const tooLarge = refusal('requests.storage would be 9Gi, and is limited to 3Gi');
    expect(await errorsFor(app, [fast('data', '9Gi')])).toMatchObject(tooLarge);
    await app.deploy([fast('data', '2Gi')], { consents });
    expect((await app.get(pvc('data'))).spec.storageClassName).toBe('fast');
  });

  test("the old PVC frees nothing in another class's quota", async () => {
    const app = await releaseWith([pvc('data', {}, '2Gi')]);
    await setQuota(app, { 'fast.storageclass.storage.k8s.io/requests.storage': '1Gi' });
    expect(await errorsFor(app, [fast('data', '2Gi')])).toMatchObject(refusal('would be 2Gi, and is limited to 1Gi'));
  });

  test('a Job fits a count of one, also for a user who may not read quotas', async () => {
    const app = await releaseWith([plainJob('web')]);
    await setQuota(app, { 'count/jobs.batch': '1' });
    const rules = [{ apiGroups: ['', 'batch'], resources: ['jobs', 'secrets'], verbs: ['*'] }];
    const client = clientFor(await createUser(rules, app));
    expect(actionsOf(await app.deploy([plainJob('web', 'busybox:2')], { consents, client }))).toEqual([
      'replace Job/web',
    ]);
    await setQuota(app, { 'count/jobs.batch': '0' });
    await until(async () =>
      expect(await errorsFor(app, [plainJob('web')], { client })).toMatchObject(refusal('limited to 0')),
    );
  });

  test('a Pod is credited with what the old one used, in a quota with scopes too', async () => {
    const pod = (cpu: string) =>
      object('Pod', 'web', {
        spec: { containers: [{ name: 'web', image: 'nginx:1', resources: { requests: { cpu } } }] },
      });
    const app = await releaseWith([pod('600m')]);
    await setQuota(app, { 'requests.cpu': '1' }, { scopes: ['NotTerminating'] });
    expect(await errorsFor(app, [pod('1100m')])).toMatchObject(refusal('would be 1100m, and is limited to 1'));
    expect(actionsOf(await app.deploy([pod('900m')], { consents }))).toEqual(['replace Pod/web']);
  });

  test('several must fit together, and one may use the room that another frees', async () => {
    const app = await releaseWith([pvc('a', {}, '1Gi'), pvc('b', {}, '2Gi')]);
    await setQuota(app, { 'requests.storage': '4Gi' });
    expect(await errorsFor(app, [fast('a', '2Gi'), fast('b', '3Gi')])).toMatchObject([
      ...refusal(`together with PersistentVolumeClaim ${app.namespace}/b`),
      ...refusal('would be 5Gi'),
    ]);
    expect(await errorsFor(app, [fast('a', '2Gi'), pvc('b', {}, '2Gi'), pvc('c')])).toMatchObject(refusal('5Gi'));
    await app.deploy([fast('a', '3Gi'), fast('b', '1Gi')], { consents });
  });

  test('so must those of two releases', async () => {
    const app = await releaseWith([pvc('a')]);
    const other = new TestRelease(app.namespace, 'other');
    await other.deploy([pvc('b')]);
    await setQuota(app, { 'requests.storage': '3Gi' });
    const changeSets = [
      await app.plan([fast('a', '2Gi')], { consents }),
      await other.plan([fast('b', '2Gi')], { consents }),
    ];
    expect(changeSets.map(errorsOf)).toEqual([[], []]);
    expect(checkAcrossReleases(changeSets, consents).map(errorsOf)).toMatchObject([
      [{ code: 'replacement-refused' }],
      [{ code: 'replacement-refused' }],
    ]);
  });

  test('a release may raise its own quota for it', async () => {
    const app = await TestRelease.create();
    await app.deploy([pvc('data')]);
    await app.deploy([quota({ 'requests.storage': '1Gi' }), pvc('data')]);
    await quotaCounted(app, { 'requests.storage': '1Gi' });
    const raised = quota({ 'requests.storage': '5Gi' });
    expect(await errorsFor(app, [raised, fast('data', '6Gi')])).toMatchObject(refusal('limited to 5Gi'));
    await app.deploy([raised, fast('data', '5Gi')], { consents });
  });
});

describe.concurrent('a replace is blocked', () => {
  test('by a LimitRange', async () => {
    const app = await releaseWith([pvc('data')]);
    const limits = [{ type: 'PersistentVolumeClaim', max: { storage: '3Gi' } }];
    await admin.create(object('LimitRange', 'sizes', { metadata: { namespace: app.namespace }, spec: { limits } }));
    const next = [pvc('data', {}, '9Gi', 'fast')];
    await until(async () => expect((await errorsFor(app, next))[0]?.message).toContain('maximum storage usage'));
  });

  test('by Pod Security', async () => {
    const pod = (hostNetwork: boolean) =>
      object('Pod', 'web', { spec: { hostNetwork, containers: [{ name: 'web', image: 'nginx:1' }] } });
    const app = await releaseWith([pod(false)]);
    const labels = { 'pod-security.kubernetes.io/enforce': 'baseline' };
    await api('PATCH', `/api/v1/namespaces/${app.namespace}`, { metadata: { labels } });
    await until(async () => expect(await errorsFor(app, [pod(true)])).toMatchObject(refusal('violates PodSecurity')));
  });

  test.for(['create', 'delete'])('without the right to %s', async (verb) => {
    const app = await releaseWith([plainJob('web')]);
    const verbs = ['create', 'delete', 'patch'].filter((other) => other !== verb);
    const user = await createUser([...READ_RIGHTS, { apiGroups: ['batch'], resources: ['jobs'], verbs }], app);
    const errors = await errorsFor(app, [plainJob('web', 'busybox:2')], { client: clientFor(user) });
    expect(errors).toMatchObject(refusal(`cannot ${verb} resource "jobs"`));
  });

  test('but not in a read-only plan, which says that it could not check', async () => {
    const app = await releaseWith([plainJob('web')]);
    const changeSet = await app.plan([plainJob('web', 'busybox:2')], {
      client: clientFor(await createUser(READ_RIGHTS, app)),
    });
    expect(changeSet.problems).toMatchObject([{ severity: 'notice', code: 'unverified' }]);
  });

  test.for(['CREATE', 'DELETE'])('by a policy on %s', async (operation, { onTestFinished }) => {
    const app = await releaseWith([frozen('1')]);
    await install(
      policy(app, { resource: 'configmaps', operations: [operation] }, 'false', 'not today'),
      onTestFinished,
    );
    await until(async () => expect(await errorsFor(app, [frozen('2')])).toMatchObject(refusal('not today')));
  });

  test('by a webhook that is down', async ({ onTestFinished }) => {
    const app = await releaseWith([frozen('1')]);
    await install([webhook(app, { resource: 'configmaps', operations: ['CREATE'] })], onTestFinished);
    await until(async () =>
      expect(await errorsFor(app, [frozen('2')])).toMatchObject(refusal('failed calling webhook')),
    );
  });

  test("by another Service's port or address, and not by the Service's own", async () => {
    const balanced = (name: string, spec = {}) =>
      service({ type: 'LoadBalancer', loadBalancerClass: `example.com/${name}`, ...spec });
    const other = { ...service({ type: 'NodePort' }), metadata: { name: 'other' } };
    const app = await releaseWith([balanced('a'), other]);
    const [own, taken] = await Promise.all([service(), other].map(async (one) => (await app.get(one)).spec));
    const at = ({ ports: [{ nodePort }] }) => ({ ports: [{ name: 'http', port: 80, nodePort }] });
    for (const spec of [at(taken), { clusterIP: taken.clusterIP }]) {
      expect(await errorsFor(app, [balanced('b', spec), other])).toMatchObject(
        refusal('already allocated', 'invalid-object'),
      );
    }
    await app.deploy([balanced('b', { ...at(own), clusterIP: own.clusterIP }), other], { consents });
  });

  test('for a volume that is bound', async ({ onTestFinished }) => {
    const name = uniqueName('volume');
    const spec = { accessModes: ['ReadWriteOnce'], storageClassName: name };
    const volume = (path: string) =>
      object('PersistentVolume', name, {
        spec: { ...spec, capacity: { storage: '1Gi' }, nfs: { server: 'nfs.example.com', path } },
      });
    const bound = object('PersistentVolumeClaim', 'data', {
      spec: { ...(pvc('data').spec as object), ...spec, volumeName: name },
    });
    removeAfterwards([volume('/a')], onTestFinished);
    const app = await releaseWith([volume('/a'), bound]);
    await until(async () => expect((await app.get(volume('/a'))).status.phase).toBe('Bound'));
    expect(await errorsFor(app, [volume('/b'), bound])).toMatchObject(
      refusal(`${app.namespace}/data`, 'volume-in-use'),
    );
  });
});

describe.concurrent('only an immutable field suggests a replace', () => {
  const guarded = { resource: 'configmaps', operations: ['UPDATE'] };
  const expectRefusal = (app: TestRelease, text: string) =>
    until(async () => {
      const changeSet = await app.plan([configMap('web', { a: '2' })]);
      expect([actionsOf(changeSet), errorsOf(changeSet)]).toMatchObject([
        ['update ConfigMap/web'],
        refusal(text, 'object-refused'),
      ]);
    });

  test('not a policy', async ({ onTestFinished }) => {
    const app = await releaseWith([configMap('web')]);
    await install(policy(app, guarded, 'object.data == oldObject.data', 'field is immutable'), onTestFinished);
    await expectRefusal(app, 'denied request: field is immutable');
  });

  test('not a webhook, even if it answers as validation does', async ({ onTestFinished }) => {
    const app = await releaseWith([configMap('web')]);
    const causes = [{ reason: 'FieldValueForbidden', field: 'data', message: 'Forbidden: field is immutable' }];
    const status = { code: 422, reason: 'Invalid', message: 'data: field is immutable', details: { causes } };
    const server = https.createServer(sandboxCertificate('webhook'), async (request, response) => {
      const { apiVersion, kind, request: asked } = await json(request);
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ apiVersion, kind, response: { uid: asked.uid, allowed: false, status } }));
    });
    onTestFinished(() => void server.close().closeAllConnections());
    const clientConfig = { url: `https://127.0.0.1:${await listenOnLoopback(server)}`, caBundle: base64(cluster.ca) };
    await install([webhook(app, guarded, clientConfig)], onTestFinished);
    await expectRefusal(app, 'denied the request: data: field is immutable');
  });

  test("a CRD's rule, by what it checks and not by what it says", async ({ onTestFinished }) => {
    const group = `${uniqueName()}.example.com`;
    const ruled = (type: string, rule: object) => ({ type, 'x-kubernetes-validations': [rule] });
    const crd = widgetCrd(group, {
      engine: ruled('string', { rule: 'self == oldSelf', message: 'pick once' }),
      zone: ruled('string', { rule: 'self == oldSelf' }),
      size: ruled('integer', { rule: 'self >= oldSelf', message: 'field is immutable' }),
      disk: {
        ...ruled('object', { rule: 'self.kind == oldSelf.kind', fieldPath: '.kind', messageExpression: '"no" + "pe"' }),
        properties: { kind: { type: 'string' } },
      },
    });
    removeAfterwards([crd], onTestFinished);
    const spec = { engine: 'a', zone: 'a', size: 2, disk: { kind: 'a' } };
    const app = await TestRelease.create();
    await app.deploy([widget(group, spec)], { crds: [crd] });
    // This user may not read the CRD.
    for (const client of [admin, clientFor(await createUser(undefined, app))]) {
      const codes = async (change: object) =>
        codesOf(await app.plan([widget(group, { ...spec, ...change })], { client }));
      await until(async () => expect(await codes({ engine: 'b' })).toEqual(['immutable-field']));
      expect(await codes({ zone: 'b' })).toEqual(['immutable-field']);
      expect(await codes({ disk: { kind: 'b' } })).toEqual(['immutable-field']);
      expect(await codes({ size: 1 })).toEqual(['object-refused']);
      expect(await codes({ size: 1, engine: 'b' })).toEqual(['object-refused']);
    }
    expect(actionsOf(await app.deploy([widget(group, { ...spec, engine: 'b' })], { consents }))).toEqual([
      'replace Widget/web',
    ]);
  });
});
