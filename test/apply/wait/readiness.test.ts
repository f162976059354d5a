import { expect, test } from 'vitest';
import { troublesOf } from '../../../src/apply/wait/pods.js';
import { Progress } from '../../../src/apply/wait/progress.js';
import { readinessOf } from '../../../src/apply/wait/readiness.js';
import type { JsonObject } from '../../../src/core/data/json.js';
import { splitIntoTiers } from '../../../src/plan/changes/tiers.js';

function object(type: string, spec: JsonObject, status: JsonObject, name = 'x') {
  const [apiVersion = '', kind = ''] = type.split(' ');
  return { apiVersion, kind, metadata: { name, uid: name, generation: 2 }, spec, status };
}
const conditions = (...list: string[]) => ({
  conditions: list.map((text) => text.split(' ')).map(([type, status, reason]) => ({ type, status, reason })),
});
const rolledOut = {
  observedGeneration: 2,
  replicas: 2,
  updatedReplicas: 2,
  readyReplicas: 2,
  availableReplicas: 2,
  ...conditions('Progressing True NewReplicaSetAvailable', 'Available True'),
};
const two = { replicas: 2, progressDeadlineSeconds: 600 };
const daemons = { observedGeneration: 2, desiredNumberScheduled: 2, numberReady: 2, numberAvailable: 2 };

test.each([
  ['apps/v1 Deployment', two, rolledOut, 'ready'],
  ['apps/v1 Deployment', two, { ...rolledOut, observedGeneration: 1 }, 'progressing'],
  ['apps/v1 Deployment', two, { ...rolledOut, replicas: 3 }, 'progressing'],
  ['apps/v1 Deployment', two, { ...rolledOut, availableReplicas: 1 }, 'progressing'],
  ['apps/v1 Deployment', two, { ...rolledOut, ...conditions('Available True') }, 'progressing'],
  [
    'apps/v1 Deployment',
    { ...two, progressDeadlineSeconds: 2 ** 31 - 1 },
    { ...rolledOut, ...conditions('Available True') },
    'ready',
  ],
  ['apps/v1 Deployment', two, conditions('Progressing False ProgressDeadlineExceeded'), 'stuck'],
  ['apps/v1 Deployment', { ...two, paused: true }, {}, 'ready'],
  ['apps/v1 StatefulSet', two, { ...rolledOut, updatedReplicas: 1 }, 'progressing'],
  [
    'apps/v1 StatefulSet',
    { ...two, updateStrategy: { rollingUpdate: { partition: 1 } } },
    { ...rolledOut, updatedReplicas: 1 },
    'ready',
  ],
  ['apps/v1 StatefulSet', { ...two, updateStrategy: { type: 'OnDelete' } }, {}, 'progressing'],
  ['apps/v1 StatefulSet', { ...two, updateStrategy: { type: 'OnDelete' } }, { readyReplicas: 2 }, 'ready'],
  ['apps/v1 DaemonSet', {}, { desiredNumberScheduled: 0 }, 'progressing'],
  ['apps/v1 DaemonSet', {}, daemons, 'progressing'],
  ['apps/v1 DaemonSet', { updateStrategy: { type: 'OnDelete' } }, daemons, 'ready'],
  ['batch/v1 Job', {}, {}, 'progressing'],
  ['batch/v1 Job', {}, { startTime: 'now' }, 'ready'],
  ['batch/v1 Job', {}, { startTime: 'now', ...conditions('Failed True') }, 'failed'],
  ['v1 PersistentVolumeClaim', {}, { phase: 'Pending' }, 'progressing'],
  ['v1 Service', { type: 'LoadBalancer' }, { loadBalancer: {} }, 'ready'],
  ['example.com/v1 Deployment', two, {}, 'ready'],
  ['example.com/v1 Widget', {}, conditions('Ready Unknown'), 'progressing'],
  ['example.com/v1 Widget', {}, conditions('Ready True', 'Reconciling True'), 'progressing'],
  ['example.com/v1 Widget', {}, conditions('Stalled True'), 'stuck'],
  ['example.com/v1 Widget', {}, conditions('NotReady True'), 'progressing'],
  ['example.com/v1 Widget', {}, conditions('Available True', 'Degraded True'), 'progressing'],
  ['example.com/v1 Widget', {}, conditions('Available True', 'Degraded False'), 'ready'],
  ['example.com/v1 Widget', {}, conditions('Accepted True', 'ResolvedRefs False'), 'progressing'],
  ['example.com/v1 Widget', {}, { ready: false }, 'progressing'],
  ['example.com/v1 Widget', {}, { readyReplicas: 0, replicas: 3 }, 'progressing'],
  ['example.com/v1 Widget', {}, { state: 'CREATE_FAILED' }, 'stuck'],
  ['example.com/v1 Widget', {}, { state: 'NoError' }, 'ready'],
])('%s with spec %j and status %j is %s', (type, spec, status, state) => {
  expect(readinessOf(object(type, spec, status)).state).toBe(state);
});

test('a crash loop counts only once nothing else is coming up, and across the moments between crashes', () => {
  const [web, db] = [object('apps/v1 Deployment', two, {}, 'web'), object('apps/v1 StatefulSet', two, {}, 'db')];
  const podIn = (state: JsonObject) =>
    troublesOf([object('v1 Pod', {}, { containerStatuses: [{ name: 'c', state }] })]);
  const [crashing, running] = [podIn({ waiting: { reason: 'CrashLoopBackOff' } }), podIn({ running: {} })];
  const progress = new Progress([web, db], (live) => readinessOf(live ?? web), 0);

  progress.seePods(web, crashing, 10);
  expect(progress.hopeless(100)).toEqual([]);
  progress.see('apps/StatefulSet//db', { ...db, status: rolledOut }, 20);
  progress.seePods(web, crashing, 30);
  expect(progress.hopeless(29)).toEqual([]);
  progress.seePods(web, running, 40);
  expect(progress.hopeless(100)).toEqual([]);
  progress.seePods(web, crashing, 50);
  expect(progress.hopeless(30)).toMatchObject([{ object: web }]);
});

test('kinds share a tier only where neither needs the other', () => {
  const kinds =
    'ServiceAccount Secret ConfigMap ClusterRole Role RoleBinding Service Deployment Job Issuer Issuer Widget';
  const changes = kinds
    .split(' ')
    .map((kind) => ({ action: 'create' as const, ref: { apiVersion: 'v1', kind, name: 'x' } }));
  const removal = { action: 'delete' as const, ref: { apiVersion: 'v1', kind: 'Widget', name: 'y' } };
  expect(
    splitIntoTiers([...changes, removal])
      .map((tier) => tier.map(({ ref }) => ref.kind).join('+'))
      .join(' '),
  ).toBe(
    'ServiceAccount Secret+ConfigMap ClusterRole Role RoleBinding+Service Deployment+Job Issuer+Issuer Widget Widget',
  );
});
