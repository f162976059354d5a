import { expect, test } from 'vitest';
import { drift, history, planDestroy } from '../../../src/index.js';
import { autoscaler, configMap, object, pvc, statefulSet, WIDGET_FIELDS, widgetCrd } from '../../fixtures/objects.js';
import { job } from '../../fixtures/workloads.js';
import { api, freshNamespace, uniqueName } from '../../support/cluster.js';
import { expectFinding, findingsOf } from '../../support/findings.js';
import { keelson } from '../../support/keelson.js';
import { asHook, freshGroup, proxyForTest, stackOf, withMetadata } from '../../support/one-release.js';
import { failingJob } from '../../support/outcomes.js';
import { TestRelease } from '../../support/release.js';
import { deploy, loadSpec, planSpec, read, stackFiles, tryDeploy } from '../../support/stacks.js';
import { tempFolder } from '../../support/temp.js';
import { createUser } from '../../support/users.js';

const problemsOf = (spec, options?) => findingsOf(async () => (await planSpec(spec, options)).plan);

/** The namespace of a release `app` that was installed with these objects. */
async function installed(objects, more?): Promise<string> {
  const namespace = await freshNamespace('problems');
  await deploy(stackOf(namespace, objects, more));
  return namespace;
}

/** Options for a user who may do anything with these resources, and with keelson's records. */
async function asUserOf(...resources: string[]) {
  const rules = [{ apiGroups: ['*'], resources: [...resources, 'namespaces', 'secrets', 'leases'], verbs: ['*'] }];
  return { kubeconfig: (await createUser(rules)).kubeconfig };
}

test('a release is not planned if one that it needs does not render', async () => {
  const releases = [
    { name: 'db', objects: ['{{ fail "broken" }}'] },
    { name: 'web', needs: ['db'] },
  ];
  expectFinding(await problemsOf({ namespace: uniqueName(), releases }), 'needs-not-planned', '/web', '/db');
});

test('an autoscaler that moves to autoscaling/v2 without metrics keeps its old target', async () => {
  const { spec, ...current } = autoscaler(1);
  const namespace = await installed([
    { ...current, apiVersion: 'autoscaling/v1', spec: { ...spec, targetCPUUtilizationPercentage: 50 } },
  ]);
  expectFinding(
    await problemsOf(stackOf(namespace, [autoscaler(1)])),
    'api-version-change',
    'HorizontalPodAutoscaler',
    'spec.metrics',
  );
});

test("a StatefulSet's new selector does not match the pods that stay", async () => {
  const namespace = await installed([statefulSet('1Gi')]);
  const problems = await problemsOf(stackOf(namespace, [statefulSet('1Gi', { app: 'other' })]), { allowReplace: true });
  expectFinding(problems, 'pods-not-selected', `StatefulSet ${namespace}/web`, 'selector');
});

test('a PVC is replaced by a user who may not list pods', async () => {
  const namespace = await installed([pvc('data')]);
  const spec = stackOf(namespace, [pvc('data', {}, '1Gi', 'other-class')]);
  const problems = await problemsOf(spec, await asUserOf('persistentvolumeclaims'));
  expectFinding(problems, 'mounts-unchecked', `${namespace}/data`, 'list pods');
});

test('a CRD loses a field, and the user may not list its instances', async () => {
  const group = freshGroup();
  const namespace = await installed([widgetCrd(group)]);
  const spec = stackOf(namespace, [widgetCrd(group, { size: WIDGET_FIELDS.size })]);
  expectFinding(
    await problemsOf(spec, await asUserOf('customresourcedefinitions')),
    'crd-unchecked',
    `widgets.${group}`,
  );
});

test('an object changes before each of its dry runs', async () => {
  const namespace = await installed([configMap('web')]);
  const { kubeconfig } = await proxyForTest(async ({ method, path }) => {
    if (method === 'GET' || !path.includes('/configmaps/web')) return;
    await api('PATCH', `/api/v1/namespaces/${namespace}/configmaps/web`, { data: { other: uniqueName() } });
  });
  const problems = await problemsOf(stackOf(namespace, [configMap('web', { a: '2' })]), { kubeconfig });
  expectFinding(problems, 'object-unsettled', `ConfigMap ${namespace}/web`);
});

test("a release's state is damaged", async () => {
  const namespace = await freshNamespace('problems');
  const spec = { ...stackOf(namespace, [configMap('web')]), name: namespace };
  await deploy(spec);
  await api('PATCH', `/api/v1/namespaces/${namespace}/secrets/keelson.state.app`, { data: { state: btoa('damaged') } });
  const problems = await problemsOf(spec);
  await api('DELETE', `/api/v1/namespaces/${namespace}/secrets/keelson.state.app`);
  expectFinding(problems, 'bad-state', `Secret ${namespace}/keelson.state.app`, 'delete it');
  expect((await planSpec(spec)).blocked).toBe(false);
});

test('the second try of an install names the hooks that it does not run again', async () => {
  const objects = [asHook(job('migrate'), 'pre-install'), ...failingJob.objects];
  const spec = stackOf(await freshNamespace('problems'), [], { ...failingJob, objects });
  expect((await tryDeploy(spec)).outcomes).toEqual({ app: 'failed' });
  expectFinding(await problemsOf(spec), 'hooks-finished', 'Job migrate');
});

test("a hook's object is left from its last run, and cannot be changed", async () => {
  const hookWith = (a: string) =>
    asHook({ ...configMap('setup', { a }), immutable: true }, 'pre-install,pre-upgrade', {
      'helm.sh/hook-delete-policy': 'hook-failed',
    });
  const namespace = await installed([hookWith('1')]);
  const findings = await findingsOf(() => tryDeploy(stackOf(namespace, [hookWith('2'), configMap('web')])));
  expectFinding(findings, 'hook-failed', `ConfigMap ${namespace}/setup`, 'before-hook-creation');
});

test('generated values have no place to stay when an uninstall deletes their namespace', async () => {
  const [namespace, elsewhere] = [uniqueName('problems'), await freshNamespace('problems')];
  const spec = stackOf(namespace, [
    object('Namespace', namespace),
    'apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: {{ randAlpha 16 }} }',
    withMetadata(pvc('data'), { namespace: elsewhere, annotations: { 'helm.sh/resource-policy': 'keep' } }),
  ]);
  await deploy(spec);
  const { plan } = await planDestroy(await loadSpec(spec), { allowDataLoss: true });
  expectFinding(plan.problems, 'values-not-kept', `${elsewhere}/data`, 'namespace');
});

test('the values of a release that Helm installed cannot be read, so their secrets are unknown', async () => {
  const app = await TestRelease.create();
  await app.helm(4, [configMap('web')]);
  await app.patch(configMap('web'), { data: { a: 'edited' } });
  const stack = await loadSpec(stackOf(app.namespace, [], { values: ['./absent.yaml'] }));
  expectFinding((await drift(stack)).plan.problems, 'masking-limited', 'absent.yaml');
});

test('a failed release skips those that need it, and drift warns of both', async () => {
  const releases = [
    { name: 'db', ...failingJob },
    { name: 'web', objects: [configMap('web')], needs: ['db'] },
  ];
  const spec = { namespace: await freshNamespace('problems'), releases };
  expectFinding((await tryDeploy(spec)).problems, 'skipped', '/web', '/db');
  const stack = await loadSpec(spec);
  const { problems } = (await drift(stack)).plan;
  expectFinding(problems, 'last-revision', '/db', 'failed');
  expectFinding(problems, 'not-installed', '/web');
  expectFinding(await findingsOf(() => history(stack, { release: 'web' })), 'not-installed', '/web', 'apply it');
});

test('destroy without a terminal to ask on uninstalls nothing', async () => {
  const namespace = await installed([configMap('web')]);
  const { exitCode, stderr } = await keelson(['destroy'], { cwd: tempFolder(stackFiles(stackOf(namespace, []))) });
  expect(stderr).toMatch(/\[needs-confirmation\].*--yes/s);
  expect(exitCode).toBe(1);
  expect(await read(namespace, 'configmaps/web')).toBeDefined();
});
