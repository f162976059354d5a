import { beforeAll, describe, expect, test } from 'vitest';
import { runProgram, tryProgram } from '../../src/core/system/program.js';
import { applyJsonPatch } from '../../src/transforms/json-patch.js';
import { applyStrategicMerge } from '../../src/transforms/strategic-merge.js';
import { compileTarget } from '../../src/transforms/target.js';
import { parseObjects } from '../../src/yaml/manifest.js';
import { programs } from '../support/programs.js';
import { tempFolder } from '../support/temp.js';

const pod = (spec) => ({ spec: { template: { spec } } });
const container = (more) => pod({ containers: [{ name: 'a', ...more }] });
const tcp = (containerPort, more = {}) => ({ containerPort, protocol: 'TCP', ...more });

const deployment = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { labels: { a: '1', 'x/y': '2' }, finalizers: ['f', 'g'] },
  ...pod({
    containers: [
      {
        name: 'a',
        image: 'a',
        args: ['1', '2'],
        env: [
          { name: 'A', value: '1' },
          { name: 'B', value: '2' },
        ],
        ports: [tcp(53), tcp(80)],
      },
      {
        name: 'b',
        image: 'b',
        ports: [{ containerPort: 1 }, { containerPort: 2 }],
        volumeMounts: [{ name: 'v', mountPath: '/v' }],
      },
    ],
    tolerations: [{ key: 'a' }],
    securityContext: { runAsUser: 1, fsGroup: 2 },
    volumes: [{ name: 'v', emptyDir: {} }],
    imagePullSecrets: [{ name: 'p' }],
  }),
};
const service = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: {},
  spec: {
    ports: [
      { port: 80, protocol: 'TCP' },
      { port: 443, protocol: 'TCP' },
    ],
  },
};
const custom = { ...deployment, apiVersion: 'example.com/v1', kind: 'Widget' };

const MERGES = [
  ['maps merge, and null deletes', deployment, { metadata: { labels: { b: '3' } }, ...pod({ tolerations: null }) }],
  ['containers merge by name', deployment, pod({ containers: [{ name: 'b', image: 'new' }] })],
  ['a new container', deployment, pod({ containers: [{ name: 'c', image: 'c' }] })],
  ['a new list', deployment, pod({ initContainers: [{ name: 'i', image: 'i' }] })],
  ['an empty list', deployment, pod({ containers: [], tolerations: [] })],
  [
    'env merges, args are replaced',
    deployment,
    container({
      args: ['3'],
      env: [
        { name: 'C', value: '3' },
        { name: 'B', value: '4' },
      ],
    }),
  ],
  ['an item is deleted', deployment, container({ env: [{ name: 'A', $patch: 'delete' }] })],
  ['a list is replaced', deployment, container({ env: [{ name: 'C', value: '3' }, { $patch: 'replace' }] })],
  ['a map is replaced', deployment, pod({ securityContext: { $patch: 'replace', runAsGroup: 3 } })],
  ['a map is deleted', deployment, pod({ securityContext: { $patch: 'delete' } })],
  ['a null in a new map', deployment, pod({ affinity: { a: null, b: 1 } })],
  [
    'ports merge by number and protocol',
    deployment,
    container({ ports: [{ containerPort: 53, protocol: 'UDP' }, tcp(80, { name: 'http' })] }),
  ],
  [
    'ports with no protocol',
    deployment,
    pod({ containers: [{ name: 'b', ports: [{ containerPort: 2, name: 'two' }, { containerPort: 3 }] }] }),
  ],
  [
    'mounts merge by path',
    deployment,
    pod({ containers: [{ name: 'b', volumeMounts: [{ name: 'v', mountPath: '/w' }] }] }),
  ],
  ['tolerations are replaced', deployment, pod({ tolerations: [{ key: 'b' }], imagePullSecrets: [{ name: 'q' }] })],
  [
    'a volume changes its source',
    deployment,
    pod({ volumes: [{ name: 'v', emptyDir: null, secret: { secretName: 's' } }] }),
  ],
  ['finalizers are a set', deployment, { metadata: { finalizers: ['h', 'g'] } }],
  ["a Service's ports", service, { spec: { ports: [{ port: 443, protocol: 'TCP', name: 'tls' }] } }],
  ["a custom resource's lists are replaced", custom, pod({ containers: [{ name: 'c' }] })],
  ['the object is deleted', deployment, { $patch: 'delete' }],
];

const CONTAINERS = '/spec/template/spec/containers';
const JSON_PATCHES = [
  [{ op: 'add', path: `${CONTAINERS}/0/args/-`, value: 'z' }],
  [{ op: 'add', path: `${CONTAINERS}/0/args/0`, value: 'z' }],
  [{ op: 'add', path: `${CONTAINERS}/0/args/-1`, value: 'z' }],
  [{ op: 'remove', path: `${CONTAINERS}/-1` }],
  [{ op: 'replace', path: '/metadata/labels/x~1y', value: 'z' }],
  [{ op: 'replace', path: '/spec/replicas', value: 2 }],
  [{ op: 'add', path: '/metadata/labels/constructor', value: 'z' }],
  [{ op: 'move', from: `${CONTAINERS}/0`, path: `${CONTAINERS}/1` }],
  [
    { op: 'test', path: '/metadata/labels/a', value: '1' },
    { op: 'copy', from: `${CONTAINERS}/0/env`, path: `${CONTAINERS}/1/env` },
  ],
];

const named = (object, name) => ({ ...object, metadata: { ...object.metadata, name } });

function kustomization(objects, patches) {
  const all = objects.map((object) => JSON.stringify(object)).join('\n---\n');
  return tempFolder({
    'all.yaml': `---\n${all}`,
    'kustomization.yaml': JSON.stringify({ resources: ['all.yaml'], patches }),
  });
}

describe('as kustomize applies them', () => {
  const cases = [
    ...MERGES.map(([title, base, patch], i) => {
      const object = named(base, `merge-${i}`);
      return {
        title,
        object,
        patch: named({ apiVersion: base.apiVersion, kind: base.kind, ...patch }, 'any'),
        apply: applyStrategicMerge,
      };
    }),
    ...JSON_PATCHES.map((patch, i) => ({
      title: JSON.stringify(patch),
      object: named(deployment, `json-${i}`),
      patch,
      apply: applyJsonPatch,
    })),
  ];
  let built: ReturnType<typeof parseObjects>;
  beforeAll(async () => {
    const patches = cases.map(({ object, patch }) => ({
      target: { name: object.metadata.name },
      patch: JSON.stringify(patch),
    }));
    built = parseObjects(
      await runProgram(programs.kustomize, [
        'build',
        kustomization(
          cases.map(({ object }) => object),
          patches,
        ),
      ]),
    );
  });

  test.each(cases)('$title', ({ object, patch, apply }) => {
    const before = structuredClone({ object, patch });
    expect(apply(object, patch)).toEqual(built.find(({ metadata }) => metadata.name === object.metadata.name) ?? null);
    expect({ object, patch }).toEqual(before);
  });

  test.each([
    [{ op: 'remove', path: '/spec/gone' }, '/spec/gone does not exist'],
    [{ op: 'add', path: '/spec/gone/a', value: 1 }, '/spec/gone does not exist'],
    [{ op: 'add', path: `${CONTAINERS}/3`, value: 1 }, 'containers/3 does not exist'],
    [{ op: 'test', path: '/kind', value: 'Job' }, 'the test of /kind failed'],
  ])('%j fails in both', async (operation, message) => {
    const object = named(deployment, 'a');
    const folder = kustomization([object], [{ target: { name: 'a' }, patch: JSON.stringify([operation]) }]);
    expect((await tryProgram(programs.kustomize, ['build', folder])).exitCode).toBe(1);
    expect(() => applyJsonPatch(object, [operation])).toThrow(message);
  });

  test('targets pick the same objects', async () => {
    const objects = [
      named(deployment, 'web'),
      { ...service, metadata: { name: 'web-1', namespace: 'shop', labels: { a: '2' }, annotations: { n: 'x' } } },
      { ...custom, metadata: { name: 'db', labels: {} } },
    ];
    const targets = [
      { name: 'web' },
      { name: 'web.*', kind: 'Service|Widget' },
      { group: 'apps', version: 'v1' },
      { namespace: 'default' },
      { labelSelector: 'a in (1, 3),x/y' },
      { labelSelector: 'a!=1' },
      { labelSelector: '!a' },
      { annotationSelector: 'n==x' },
    ];
    const patches = targets.map((target, i) => ({
      target,
      patch: JSON.stringify([{ op: 'add', path: `/spec/hit${i}`, value: 1 }]),
    }));
    const hit = parseObjects(await runProgram(programs.kustomize, ['build', kustomization(objects, patches)]));
    const names = (some) => some.map(({ metadata }) => metadata.name).sort();
    expect(targets.map((target) => names(objects.filter(compileTarget(target).matches)))).toEqual(
      targets.map((_, i) => names(hit.filter(({ spec }) => spec[`hit${i}`]))),
    );
  });
});

test('null deletes a label, where a targeted patch in kustomize would set it to "null"', () => {
  const patched = applyStrategicMerge(named(deployment, 'a'), { metadata: { labels: { a: null } } });
  expect(patched.metadata.labels).toEqual({ 'x/y': '2' });
});

test('a port that leaves out its protocol is the TCP one, where kustomize would drop the patch', () => {
  const patched = applyStrategicMerge(
    named(deployment, 'a'),
    container({ ports: [{ containerPort: 80, name: 'http' }] }),
  );
  expect(patched.spec.template.spec.containers[0].ports).toEqual([tcp(53), tcp(80, { name: 'http' })]);
});

test.each([
  [pod({ containers: [{ image: 'x' }] }), 'spec.template.spec.containers has an item with no name'],
  [pod({ containers: { name: 'a' } }), 'is a list in the object and a map in the patch'],
  [{ spec: { $patch: 'drop' } }, '$patch: "drop"'],
])('the merge patch %j is refused', (patch, message) => {
  expect(() => applyStrategicMerge(named(deployment, 'a'), patch)).toThrow(message);
});
