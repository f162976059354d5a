import https from 'node:https';
import { json } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listenOnLoopback } from '../../../src/sandbox/control-plane.js';
import { autoscaler, CONTAINER, deployment, env, object, service, withEnv } from '../../fixtures/objects.js';
import { cluster, eventually, kubectlApply, uniqueName, until } from '../../support/cluster.js';
import { actionsOf, admin, codesOf, pathsOf, TestRelease } from '../../support/release.js';
import { sandboxCertificate } from '../../support/users.js';

describe('what controllers own is kept and not shown', () => {
  test.concurrent("a restart, a sidecar, a finalizer, a key in a Service's selector", async () => {
    const app = await TestRelease.create();
    await app.deploy([service(), withEnv('A')]);
    await app.kubectl('rollout restart deployment/web');
    await app.kubectl(
      'patch deployment/web --field-manager=injector -p',
      '{"spec":{"template":{"spec":{"containers":[{"name":"proxy","image":"proxy:1"}]}}}}',
    );
    await app.patch(deployment(), { metadata: { finalizers: ['example.com/hold'] } });
    await app.patch(service(), { spec: { selector: { hash: 'abc' } } }, 'rollouts');
    expect(await app.plan([service(), withEnv('A')])).toMatchObject({ action: 'none', problems: [] });

    await app.kubectl('set env deployment/web -c web EXTRA=1');
    const changeSet = await app.deploy([service({ sessionAffinity: 'None' }), withEnv()]);
    expect(pathsOf(changeSet)).toEqual([`${CONTAINER}.env[name=A]`, `${CONTAINER}.env[name=EXTRA]`]);
    const { metadata, spec } = await app.get(deployment());
    expect(Object.keys(spec.template.metadata.annotations)).toEqual(['kubectl.kubernetes.io/restartedAt']);
    expect([metadata.finalizers, spec.template.spec.containers.length]).toEqual([['example.com/hold'], 2]);
    expect((await app.get(service())).spec.selector).toEqual({ app: 'web', hash: 'abc' });
  });

  test.concurrent("a key in a Service's selector, after the chart changed the selector", async () => {
    const app = await TestRelease.create();
    await app.deploy([service()]);
    await app.patch(service(), { spec: { selector: { hash: 'abc' } } }, 'rollouts-controller');
    for (const tier of ['front', 'back']) {
      const changeSet = await app.deploy([service({ selector: { app: 'web', tier } })]);
      expect([pathsOf(changeSet), codesOf(changeSet)]).toEqual([['spec.selector.tier'], []]);
    }
    expect((await app.get(service())).spec.selector).toEqual({ app: 'web', tier: 'back', hash: 'abc' });
  });

  test.concurrent('an injected caBundle and aggregated rules, whatever placeholder the chart has', async () => {
    const app = await TestRelease.create();
    const name = uniqueName('plan');
    const objects = (timeoutSeconds: number) => {
      const clientConfig = { url: 'https://127.0.0.1:1', caBundle: 'Cg==' };
      const webhooks = [
        { name: 'a.example.com', clientConfig, sideEffects: 'None', admissionReviewVersions: ['v1'], timeoutSeconds },
      ];
      const rbac = 'rbac.authorization.k8s.io/v1';
      const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
      return [
        object('ValidatingWebhookConfiguration', name, { webhooks }, 'admissionregistration.k8s.io/v1'),
        object(
          'ClusterRole',
          name,
          { rules: [], aggregationRule: { clusterRoleSelectors: [{ matchLabels: { part: name } }] } },
          rbac,
        ),
        object('ClusterRole', `${name}-part`, { metadata: { labels: { part: name } }, rules }, rbac),
      ];
    };
    const [hooks, role] = objects(5);
    await app.helm(4, objects(5));
    const caBundle = Buffer.from(cluster.ca).toString('base64');
    await app.kubectl(
      `patch validatingwebhookconfiguration/${name} -p`,
      JSON.stringify({ webhooks: [{ name: 'a.example.com', clientConfig: { caBundle } }] }),
    );
    await until(async () => expect((await app.get(role)).rules).toHaveLength(1));

    const changeSet = await app.deploy(objects(6), { settings: { drift: 'revert' } });
    expect([pathsOf(changeSet), changeSet.problems]).toEqual([['webhooks[name=a.example.com].timeoutSeconds'], []]);
    expect((await app.get(hooks)).webhooks[0].clientConfig.caBundle).toBe(caBundle);
    expect((await app.get(role)).rules).toHaveLength(1);
  });

  test("a mutating webhook's fields; a change in what it does shows only when all is verified", async () => {
    const app = await TestRelease.create();
    let zone = 'a';
    const server = https.createServer(sandboxCertificate('webhook'), async (incoming, outgoing) => {
      const { request } = (await json(incoming)) as ReturnType<typeof JSON.parse>;
      const { metadata, spec } = request.object.spec.template;
      const others = spec.containers.filter(({ name }) => name !== 'proxy');
      const patch = [
        { op: 'add', path: '/spec/template/metadata/annotations', value: { ...metadata.annotations, zone } },
        { op: 'add', path: '/spec/template/spec/containers', value: [...others, { name: 'proxy', image: 'proxy:1' }] },
      ];
      const response = { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) };
      outgoing.setHeader('content-type', 'application/json');
      outgoing.end(JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response }));
    });
    const webhook = {
      name: 'inject.example.com',
      clientConfig: { url: `https://127.0.0.1:${await listenOnLoopback(server)}`, caBundle: btoa(cluster.ca) },
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': app.namespace } },
      rules: [
        { apiGroups: ['apps'], apiVersions: ['v1'], resources: ['deployments'], operations: ['CREATE', 'UPDATE'] },
      ],
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    };
    const registration = object(
      'MutatingWebhookConfiguration',
      app.namespace,
      { webhooks: [webhook] },
      'admissionregistration.k8s.io/v1',
    );
    await admin.create(registration);
    const stop = () => server.close().closeAllConnections();
    onTestFinished(async () => {
      stop();
      await admin.delete({ ...registration, name: app.namespace });
    });
    await eventually(async () => JSON.stringify((await app.plan([withEnv('A')])).objectChanges[0].predicted)).toContain(
      'proxy',
    );

    await app.deploy([withEnv('A')]);
    await app.kubectl('set env deployment/web -c web EXTRA=1');
    const changeSet = await app.deploy([withEnv('B')]);
    expect(pathsOf(changeSet)).toEqual(['A', 'EXTRA', 'B'].map((name) => `${CONTAINER}.env[name=${name}]`));
    expect((await app.get(deployment())).spec).toEqual(changeSet.objectChanges[0].predicted?.spec);
    expect(JSON.stringify(changeSet.objectChanges[0].predicted)).toContain('proxy:1');

    zone = 'b';
    expect((await app.plan([withEnv('B')])).action).toBe('none');
    expect(pathsOf(await app.plan([withEnv('B')], { verifyAll: true }))).toEqual([
      'spec.template.metadata.annotations.zone',
    ]);

    stop();
    expect(await app.plan([withEnv('C')])).toMatchObject({
      objectChanges: [{ action: 'update', verification: 'unavailable' }],
      problems: [{ severity: 'warning', code: 'webhook-unavailable' }],
    });
  });
});

describe.concurrent('replicas', () => {
  const scaled = (replicas?: number, name = 'A') => deployment({ spec: { replicas }, container: { env: env(name) } });
  const countOf = async (app: TestRelease) => (await app.get(deployment())).spec.replicas;

  test.each([3, 4, undefined] as const)('stay when the chart drops them (installed by Helm %s)', async (helm) => {
    const app = await TestRelease.create();
    await (helm ? app.helm(helm, [scaled(0)]) : app.deploy([scaled(0)]));
    for (const name of ['B', 'C'])
      expect(pathsOf(await app.deploy([scaled(undefined, name)]))).not.toContain('spec.replicas');
    expect(await countOf(app)).toBe(0);
  });

  test('stay, with a warning, while an autoscaler outside the release targets the workload', async () => {
    const app = await TestRelease.create();
    await app.deploy([scaled(1)]);
    await kubectlApply([autoscaler(2)], ['-n', app.namespace]);
    await until(async () => expect(await countOf(app)).toBe(2));
    expect(await app.plan([scaled(1)])).toMatchObject({ action: 'none', problems: [{ code: 'replicas-autoscaled' }] });
    await app.deploy([scaled(1, 'B')]);
    expect(await countOf(app)).toBe(2);
  });

  test("return to the chart's count in the plan that removes the autoscaler", async () => {
    const app = await TestRelease.create();
    await app.deploy([scaled(0), autoscaler(1)]);
    expect(actionsOf(await app.plan([scaled(1), autoscaler(1)]))).toEqual([]);
    expect(actionsOf(await app.deploy([scaled(1)]))).toEqual([
      'update Deployment/web',
      'delete HorizontalPodAutoscaler/web',
    ]);
  });
});
