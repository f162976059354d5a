import { describe, expect, test } from 'vitest';
import * as k from '../../../src/definition/authoring.js';
import { runTransforms } from '../../../src/render/transform.js';
import { containers, crdOf, FIELDS, list, MONITOR, map, scheduling } from './operator-crds.js';

const { image, env, resources, tolerations, nodeSelector, open, text } = FIELDS;
const context = { release: { name: 'web', namespace: 'shop' }, environment: 'prod' };
const mirror = k.rewriteRegistry({ 'quay.io': 'mirror.test/quay', 'docker.io': 'mirror.test/hub' });
const spot = [{ key: 'spot', operator: 'Exists' }];
const tolerate = k.addTolerations(spot);

/** Transforms a resource whose CRD has `fields`, or is not known. */
async function transform(fields: object | undefined, spec: object, ...transforms) {
  const resource = { apiVersion: 'example.com/v1', kind: 'Thing', metadata: { name: 'web' }, spec };
  const all = [resource, ...(fields ? [crdOf('Thing', fields)] : [])];
  const { objects, problems } = await runTransforms(all, transforms, context);
  const incomplete = problems.filter(({ code }) => code === 'incomplete-transform');
  return { spec: objects[0].spec, warnings: incomplete.map(({ message }) => message.replace('Thing web ', '')) };
}

test('a resource with settings beside its image gets them all', async () => {
  const spec = { image: 'quay.io/a:1', sidecar: { image: 'b' }, containers: [{ name: 'proxy', image: 'quay.io/c' }] };
  const limits = { cpu: '1' };
  const transforms = [k.addNodeSelector({ pool: 'a' }), k.addImagePullSecrets(['pull']), k.setResources({ limits })];
  expect(await transform(MONITOR, spec, mirror, tolerate, ...transforms)).toEqual({
    spec: {
      image: 'mirror.test/quay/a:1',
      sidecar: { image: 'mirror.test/hub/library/b', resources: { limits } },
      containers: [{ name: 'proxy', image: 'mirror.test/quay/c', resources: { limits } }],
      resources: { limits },
      tolerations: spot,
      nodeSelector: { pool: 'a' },
      imagePullSecrets: [{ name: 'pull' }],
    },
    warnings: [],
  });
});

test("images in an operator's maps and lists are rewritten", async () => {
  const { spec } = await transform(undefined, { images: { a: 'quay.io/a:1' }, sidecarImages: ['quay.io/b:1'] }, mirror);
  expect(spec).toEqual({ images: { a: 'mirror.test/quay/a:1' }, sidecarImages: ['mirror.test/quay/b:1'] });
});

test("an image volume is rewritten, and an image in a ConfigMap's file is named", async () => {
  const volumes = [{ name: 'a', image: { reference: 'quay.io/a:1' } }];
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' }, spec: { containers: [], volumes } };
  const file = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: { pod: '- image: quay.io/b:1' } };
  const { objects, problems } = await runTransforms([pod, file], [mirror], context);
  expect(objects[0].spec.volumes[0].image.reference).toBe('mirror.test/quay/a:1');
  expect(problems).toMatchObject([{ code: 'incomplete-transform', message: expect.stringContaining('quay.io/b:1') }]);
});

test('with no tag, the image of a volume is rewritten, and one in a list is named', async () => {
  const spec = { volumes: [{ name: 'a', image: { reference: 'quay.io/a' } }], images: ['quay.io/b'] };
  const result = await transform(undefined, spec, mirror);
  expect(result.spec).toEqual({ ...spec, volumes: [{ name: 'a', image: { reference: 'mirror.test/quay/a' } }] });
  expect(result.warnings).toEqual([expect.stringContaining('quay.io/b')]);
});

describe('tolerations go', () => {
  const pod = map({ spec: map({ containers, ...scheduling }) });
  const own = [{ key: 'own' }];
  const template = { spec: { containers: [{ name: 'a' }] } };
  test.each([
    ['into a group that is added for them', { affinity: map(scheduling) }, {}, { affinity: { tolerations: spot } }],
    ['into each item of a list', { pools: list(map(scheduling)) }, { pools: [{}] }, { pools: [{ tolerations: spot }] }],
    [
      'into a pod template at any depth',
      { groups: list(map({ template: pod })) },
      { groups: [{ template }] },
      { groups: [{ template: { spec: { ...template.spec, tolerations: spot } } }] },
    ],
    [
      'not into a part that is turned off',
      { ...scheduling, backup: map({ image, ...scheduling }) },
      {},
      { tolerations: spot },
    ],
    [
      'into a part with its own image, but not where they would hide inherited ones',
      { ...scheduling, backup: map({ image, ...scheduling }), steps: list(map(scheduling)) },
      { backup: {}, steps: [{}, { tolerations: own }] },
      { tolerations: spot, backup: { tolerations: spot }, steps: [{}, { tolerations: [...own, ...spot] }] },
    ],
    ['not where they are not about pods', { tolerations, clusters: list(text) }, {}, {}],
    ["not into a policy's pattern", { pattern: open }, { pattern: { template } }, { pattern: { template } }],
  ])('%s', async (_name, fields, spec, expected) => {
    expect(await transform(fields, spec, tolerate)).toEqual({ spec: expected, warnings: [] });
  });
});

test('a node selector that names the nodes to configure stays', async () => {
  expect(await transform({ nodeSelector }, {}, k.addNodeSelector({ pool: 'a' }))).toEqual({ spec: {}, warnings: [] });
});

describe('an image', () => {
  test.each([
    ['under another name', { imageName: text, env }, { imageName: 'quay.io/a' }, { imageName: 'mirror.test/quay/a' }],
    ['that is the default', { image: { ...image, default: 'quay.io/a:1' } }, {}, { image: 'mirror.test/quay/a:1' }],
    ['whose CRD is not known', undefined, { image: 'quay.io/a:1' }, { image: 'mirror.test/quay/a:1' }],
    [
      'in parts',
      { image: open },
      { image: { registry: 'quay.io', repository: 'org/a', tag: '1' } },
      { image: { registry: 'mirror.test', repository: 'quay/org/a', tag: '1' } },
    ],
  ])('%s is moved', async (_name, fields, spec, expected) => {
    expect(await transform(fields, spec, mirror)).toEqual({ spec: expected, warnings: [] });
  });

  test.each([
    ['of a machine', { image, zone: text }, { image: 'ubuntu-2404' }],
    ['of a disk', { rbd: map({ image }) }, { rbd: { image: 'pool/disk' } }],
    ['in a pattern', { pattern: open }, { pattern: { containers: [{ name: '*', image: '!*:latest' }] } }],
  ])('%s stays', async (_name, fields, spec) => {
    expect(await transform(fields, spec, mirror)).toEqual({ spec, warnings: [] });
  });

  test('is found by setImage, which gives no tag to a field that takes none', async () => {
    const spec = { image: 'quay.io/a:1', baseImage: 'quay.io/a' };
    const change = k.setImage('quay.io/a', { name: 'quay.io/b', tag: '2' });
    expect((await transform({ ...MONITOR, baseImage: text }, spec, change)).spec).toEqual({
      image: 'quay.io/b:2',
      baseImage: 'quay.io/b',
    });
  });
});

describe('a warning names a resource', () => {
  const tagged = { image: 'quay.io/a:1' };
  test.each([
    [MONITOR, { sidecar: tagged }, mirror, 'sets no image in spec, so its operator chooses one (rewriteRegistry)'],
    [{ provider: map({ pod: map(scheduling) }) }, {}, mirror, 'may run pods, but sets no image, so its operator'],
    [{ image }, { image: 'quay.io/a' }, mirror, "names quay.io/a elsewhere than as a container's image"],
    [{ image, resources }, tagged, tolerate, 'may run pods, but no place for its tolerations was found'],
    [undefined, tagged, tolerate, 'may run pods, but no place for its tolerations was found'],
    [MONITOR, tagged, k.addEnv({ A: 'b' }), 'may run pods, but no place for its env was found (addEnv)'],
    [MONITOR, tagged, k.forPods(() => {}), 'may run pods, but has no pod template (forPods)'],
  ])('that may run pods and was not changed, case %#', async (fields, spec, mixin, warning) => {
    expect((await transform(fields, spec, mixin)).warnings).toEqual([expect.stringContaining(warning)]);
  });

  test('but not outside the target', async () => {
    expect((await transform(MONITOR, {}, k.rewriteImages(String, { kind: 'Deployment' }))).warnings).toEqual([]);
  });
});

describe('an image that an operator is given in an argument or a variable', () => {
  const given = (image: string) => ({
    args: [`--reloader=${image}`, '--sidecar', image, '--url=https://quay.io/a:1', '--other=ghcr.io/a:1'],
    env: [{ name: 'RELATED', value: image }],
  });
  const spec = { containers: [{ name: 'operator', image: 'quay.io/a', ...given('quay.io/reloader:1') }] };
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'operator' }, spec };

  test('moves with its registry', async () => {
    const { objects, problems } = await runTransforms([pod], [k.rewriteRegistry({ 'quay.io': 'own.test' })], context);
    expect([objects[0].spec.containers[0], problems]).toMatchObject([given('own.test/reloader:1'), []]);
  });

  test('is named in a warning by rewriteImages, which cannot tell it from an address', async () => {
    expect((await runTransforms([pod], [k.rewriteImages(String)], context)).problems).toMatchObject([
      { message: expect.stringContaining("names quay.io/reloader:1, ghcr.io/a:1 elsewhere than as a container's") },
    ]);
  });
});
