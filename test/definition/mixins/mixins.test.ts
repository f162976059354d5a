import { describe, expect, test } from 'vitest';
import * as k from '../../../src/definition/authoring.js';
import { runTransforms } from '../../../src/render/transform.js';
import { failureOf } from '../../support/failure.js';
import { configMap } from '../../support/stack.js';

const context = { release: { name: 'web', namespace: 'shop' }, environment: 'prod' };
const run = (objects, ...transforms) =>
  runTransforms(
    objects,
    transforms.map((t) => (typeof t === 'function' ? { type: 'each', run: t } : t)),
    context,
  );
const one = async (object, ...transforms) => (await run([object], ...transforms)).objects[0];

const object = (apiVersion, kind, more) => ({ apiVersion, kind, metadata: { name: 'web' }, ...more });
const template = (spec = {}) => ({
  metadata: { labels: { app: 'web' } },
  spec: { containers: [{ name: 'main', image: 'nginx' }], ...spec },
});
const deployment = (spec = {}) =>
  object('apps/v1', 'Deployment', { spec: { selector: { matchLabels: { app: 'web' } }, template: template(spec) } });
const podOf = async (spec, ...transforms) => (await one(deployment(spec), ...transforms)).spec.template.spec;

test('mixins reach every kind with a pod template, and leave the rest untouched', async () => {
  const workloads = [
    deployment(),
    object('v1', 'Pod', { spec: template().spec }),
    object('v1', 'PodTemplate', { template: template() }),
    object('batch/v1', 'CronJob', { spec: { jobTemplate: { spec: { template: template() } } } }),
    object('argoproj.io/v1alpha1', 'Rollout', { spec: { template: template() } }),
    object('batch/v1', 'Job', { metadata: { name: '', generateName: 'hook-' }, spec: { template: template() } }),
  ];
  const policy = object('kyverno.io/v1', 'Policy', { spec: { rules: [{ pattern: template() }] } });
  const { objects } = await run([policy, ...workloads], k.addNodeSelector({ pool: 'a' }));
  expect(objects[0]).toBe(policy);
  for (const changed of objects.slice(1)) expect(JSON.stringify(changed)).toContain('}],"nodeSelector":{"pool":"a"}');
  expect(JSON.stringify(workloads)).not.toContain('nodeSelector');
});

test('pod mixins add to what is there', async () => {
  const before = { tolerations: [{ key: 'a' }], nodeSelector: { os: 'linux' }, imagePullSecrets: [{ name: 'a' }] };
  const mixins = [
    k.addTolerations([{ key: 'a' }, { key: 'b' }]),
    k.addNodeSelector({ pool: 'x' }),
    k.addImagePullSecrets(['a', 'b']),
  ];
  expect(
    await podOf(
      before,
      ...mixins,
      k.forPods(({ spec }) => void Object.assign(spec, { hostPID: true })),
    ),
  ).toMatchObject({
    tolerations: [{ key: 'a' }, { key: 'b' }],
    nodeSelector: { os: 'linux', pool: 'x' },
    imagePullSecrets: [{ name: 'a' }, { name: 'b' }],
    hostPID: true,
  });
});

test('container mixins add to what is there, in the containers chosen', async () => {
  const valueFrom = { fieldRef: { fieldPath: 'metadata.name' } };
  const main = {
    name: 'main',
    env: [
      { name: 'A', valueFrom },
      { name: 'B', value: '$(A)' },
    ],
    resources: { limits: { memory: '1Gi' } },
  };
  const { containers, initContainers } = await podOf(
    { containers: [main], initContainers: [{ name: 'init' }] },
    k.addEnv({ A: '1', C: valueFrom }, { container: 'main' }),
    k.setResources({ limits: { cpu: 1 } }),
  );
  expect(containers[0].env).toEqual([
    { name: 'A', value: '1' },
    { name: 'B', value: '$(A)' },
    { name: 'C', valueFrom },
  ]);
  expect(containers[0].resources).toEqual({ limits: { memory: '1Gi', cpu: 1 } });
  expect(initContainers).toEqual([{ name: 'init', resources: { limits: { cpu: 1 } } }]);
});

const mirror = k.rewriteRegistry({ 'docker.io': 'm.io/hub', 'quay.io': 'm.io/quay/', 'quay.io/team': 'm.io/team' });
test.each([
  ['nginx:1', 'm.io/hub/library/nginx:1', mirror],
  ['bitnami/redis@sha256:ab', 'm.io/hub/bitnami/redis@sha256:ab', mirror],
  ['quay.io/team/app:1', 'm.io/team/app:1', mirror],
  ['quay.io/teams/app', 'm.io/quay/teams/app', mirror],
  ['localhost:5000/app', 'localhost:5000/app', mirror],
  ['docker.io/library/nginx:1@sha256:ab', 'docker.io/library/nginx:2', k.setImage('nginx', { tag: '2' })],
  ['host:5000/app:1', 'other/app:1', k.setImage('host:5000/app', { name: 'other/app' })],
  ['nginx-exporter:1', 'nginx-exporter:1', k.setImage('nginx', { tag: '2' })],
  ['app:1', 'app:1-fips', k.rewriteImages((image) => `${image}-fips`)],
])('the image %s becomes %s', async (image, expected, transform) => {
  expect((await podOf({ containers: [{ name: 'a', image }] }, transform)).containers[0].image).toBe(expected);
});

test('labels never change a selector, nor a pod label that one uses', async () => {
  const service = object('v1', 'Service', { spec: { selector: { app: 'web' } } });
  const labels = { app: 'other', team: 'a' };
  const { objects } = await run(
    [deployment(), service],
    k.addLabels(labels),
    k.addAnnotations({ note: 'n' }, { pods: false }),
  );
  expect(objects.map(({ metadata }) => metadata)).toEqual(
    Array(2).fill({ name: 'web', labels, annotations: { note: 'n' } }),
  );
  expect(objects.map(({ spec }) => spec.selector)).toEqual([{ matchLabels: { app: 'web' } }, { app: 'web' }]);
  expect(objects[0].spec.template.metadata).toEqual({ labels: { app: 'web', team: 'a' } });
});

test('the checksum follows the data of what the pod uses, and nothing else', async () => {
  const user = deployment({ volumes: [{ name: 'v', projected: { sources: [{ configMap: { name: 'used' } }] } }] });
  const checksum = async (...others) =>
    (await run([user, ...others], k.restartOnConfigChange())).objects[0].spec.template.metadata.annotations?.[
      'keelson.dev/config-checksum'
    ];
  const first = await checksum(configMap('used', { a: '1', b: '2' }));
  const relabelled = {
    ...configMap('used', { b: '2', a: '1' }),
    metadata: { name: 'used', namespace: 'shop', labels: { v: '2' } },
  };
  expect(first).toMatch(/^[0-9a-f]{64}$/);
  expect(await checksum(relabelled, configMap('unused'))).toBe(first);
  expect(await checksum(configMap('used', { a: '1', b: '3' }))).not.toBe(first);
  expect(await checksum(configMap('unused'))).toBeUndefined();
});

test("a built-in kind's name does not match a custom resource of the same name", async () => {
  const services = [object('v1', 'Service'), object('serving.knative.dev/v1', 'Service')];
  expect(
    (
      await run(
        services,
        k.forKind('Service', () => null),
      )
    ).origins,
  ).toEqual([1]);
  expect(
    (
      await run(
        services,
        k.forKind('Service.serving.knative.dev', () => null),
      )
    ).origins,
  ).toEqual([0]);
});

test('patches and removal act on their targets, and warn when there is none', async () => {
  const { objects, problems } = await run(
    [configMap('a'), configMap('b'), configMap('old-1')],
    k.strategicMergePatch({ kind: 'ConfigMap', metadata: { name: 'a' }, data: { x: '1' } }),
    k.jsonPatch([{ op: 'add', path: '/data/y', value: '2' }], { name: 'b' }),
    k.removeObjects({ name: 'old-.*' }),
    k.setImage('redis', { tag: '7' }),
  );
  expect(objects).toEqual([configMap('a', { x: '1' }), configMap('b', { y: '2' })]);
  expect(problems).toMatchObject([
    { message: 'the transform for image redis (setImage) matches no object', line: expect.any(Number) },
  ]);
});

test('context.objects shows the objects as they were before the transform', async () => {
  const count = (each, { objects }) => {
    each.data.seen = objects.map(({ data }) => data.seen ?? '-').join('');
  };
  expect((await run([configMap('a'), configMap('b')], count)).objects.map(({ data }) => data.seen)).toEqual([
    '--',
    '--',
  ]);
});

describe('mistakes are refused', () => {
  test.each([
    [async () => {}, 'it returned a promise'],
    [(o) => Object.keys(o).push('x'), 'it returned a number'],
    [(o) => o.metadata, 'has no apiVersion, no kind'],
    [(o) => void Object.assign(o.data, { n: Number.NaN }), 'holds NaN at data.n'],
    [(o) => void Object.assign(o.data, { self: o }), 'holds a circular reference'],
  ])('in what a transform returns: %#', async (transform, message) => {
    const error = await failureOf(() => run([configMap('a')], transform));
    expect(error.message).toMatch(/^release shop\/web: a transform failed on ConfigMap a: /);
    expect(error.message).toContain(message);
  });

  test.each([k.forPods, k.forContainers])('in an async edit, which would be lost: %#', async (forEach) => {
    expect(
      (
        await failureOf(() =>
          run(
            [deployment()],
            forEach(async () => {}),
          ),
        )
      ).message,
    ).toContain('returned a promise');
  });

  test.each([
    [() => k.removeObjects({}), 'would remove every object'],
    [() => k.removeObjects({ knd: 'Job' }), 'unknown option target.knd'],
    [() => k.removeObjects({ name: '*' }), 'cannot be read'],
    [() => k.addTolerations({ key: 'a' }), 'tolerations must be a list'],
    [() => k.addEnv({ PORT: 80 }), 'variables.PORT must be a string'],
    [() => k.strategicMergePatch({ spec: {} }), 'does not say what it is for'],
    [() => k.mergeBy('name', [{ nam: 'a' }]), 'an item with no "name"'],
  ])('in arguments: %#', (call, message) => {
    expect(call).toThrow(message);
  });
});
