import { expect, test } from 'vitest';
import { deletedReferences } from '../../../src/plan/hooks/deleted-references.js';

const ref = (kind, namespace = 'shop') => ({ apiVersion: 'v1', kind, namespace, name: 'web' });
const job = (spec, annotations = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'web', namespace: 'shop', labels: { app: 'web' }, annotations },
  spec: { template: { spec: { containers: [{ name: 'web' }], ...spec } } },
});
const mounting = job({ volumes: [{ name: 'a', configMap: { name: 'web' } }] });

test.each([
  ['ServiceAccount', job({ serviceAccountName: 'web' })],
  ['ConfigMap', mounting],
  ['ConfigMap', job({}, { 'injector.example/config': 'web' })],
  ['Secret', job({ containers: [{ env: [{ valueFrom: { secretKeyRef: { name: 'web', key: 'a' } } }] }] })],
  ['PersistentVolumeClaim', job({ volumes: [{ persistentVolumeClaim: { claimName: 'web' } }] })],
])('a hook that names a deleted %s gets a warning', (kind, hook) => {
  expect(deletedReferences(hook, [ref(kind)], [])).toMatchObject([
    { severity: 'warning', code: 'unverified', message: expect.stringContaining(`${kind} shop/web, which is deleted`) },
  ]);
});

test.each([
  ['only shares its name', job({}, { 'meta.helm.sh/release-name': 'web' }), ref('ConfigMap'), []],
  ['names another kind', mounting, ref('Secret'), []],
  ['is in another namespace', mounting, ref('ConfigMap', 'other'), []],
  ['can do without it', job({ volumes: [{ configMap: { name: 'web', optional: true } }] }), ref('ConfigMap'), []],
  [
    'follows a hook that creates it again',
    mounting,
    ref('ConfigMap'),
    [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'web', namespace: 'shop' } }],
  ],
])('a hook that %s gets none', (_name, hook, deleted, recreated) => {
  expect(deletedReferences(hook, [deleted], recreated)).toEqual([]);
});
