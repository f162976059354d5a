import { beforeAll, describe, test } from 'vitest';
import { api, freshNamespace, request } from '../support/cluster.js';

const PATIENCE = { timeout: 60_000, interval: 100 };

let namespace: string;
beforeAll(async () => {
  namespace = await freshNamespace('node');
});

const at = (plural: string, group = 'api/v1') => `/${group}/namespaces/${namespace}/${plural}`;
const containers = (image = 'nginx') => [{ name: 'main', image }];
const simulate = (behaviour: string, more = {}) => ({ 'sandbox.keelson.dev/simulate': behaviour, ...more });
const workload = (name: string, spec = {}) => ({
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: containers() } },
    ...spec,
  },
});

/** Creates an object, and gives a function that reads it. */
async function create(collection: string, object: { metadata: { name: string } }) {
  await api('POST', collection, object);
  return () => api('GET', `${collection}/${object.metadata.name}`);
}

const createPod = (name: string, annotations = {}, spec = {}) =>
  create(at('pods'), { metadata: { name, annotations }, spec: { containers: containers(), ...spec } });

async function eventReasons(name: string) {
  const { items } = await api('GET', `${at('events')}?fieldSelector=involvedObject.name=${name}`);
  return items.map(({ reason }) => reason);
}

describe.concurrent('the simulated node', () => {
  test('lets a Deployment roll out, and finishes off the old pods', async ({ expect }) => {
    const deployments = at('deployments', 'apis/apps/v1');
    const read = await create(deployments, workload('web', { replicas: 2 }));
    await expect.poll(read, PATIENCE).toMatchObject({ status: { availableReplicas: 2 } });
    await api('PATCH', `${deployments}/web`, { spec: { template: { spec: { containers: containers('nginx:2') } } } });
    const images = async () =>
      (await api('GET', `${at('pods')}?labelSelector=app=web`)).items.map((pod) => pod.spec.containers[0].image);
    await expect.poll(images, PATIENCE).toEqual(['nginx:2', 'nginx:2']);
  });

  test('runs a DaemonSet', async ({ expect }) => {
    const read = await create(at('daemonsets', 'apis/apps/v1'), workload('agent'));
    await expect.poll(read, PATIENCE).toMatchObject({ status: { desiredNumberScheduled: 1, numberAvailable: 1 } });
  });

  const pvcSpec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

  test('runs a StatefulSet and binds its PVCs', async ({ expect }) => {
    const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: pvcSpec }];
    const read = await create(
      at('statefulsets', 'apis/apps/v1'),
      workload('db', { replicas: 2, volumeClaimTemplates }),
    );
    await expect.poll(read, PATIENCE).toMatchObject({ status: { readyReplicas: 2 } });
    await expect
      .poll(() => api('GET', `${at('persistentvolumeclaims')}/data-db-1`), PATIENCE)
      .toMatchObject({ status: { phase: 'Bound' } });
  });

  test('grows a volume, and deletes it with its PVC', async ({ expect }) => {
    const pvcs = at('persistentvolumeclaims');
    const read = await create(pvcs, { metadata: { name: 'files' }, spec: pvcSpec });
    await expect.poll(read, PATIENCE).toMatchObject({ status: { phase: 'Bound' } });
    const { spec } = await api('PATCH', `${pvcs}/files`, { spec: { resources: { requests: { storage: '2Gi' } } } });
    await expect.poll(read, PATIENCE).toMatchObject({ status: { capacity: { storage: '2Gi' } } });
    await api('DELETE', `${pvcs}/files`);
    await expect
      .poll(() => request('GET', `/api/v1/persistentvolumes/${spec.volumeName}`), PATIENCE)
      .toMatchObject({ status: 404 });
  });

  test.for([
    ['done', 'busybox', 'Never', 'Complete'],
    ['failed', 'simulate/fail', 'Never', 'Failed'],
    ['restarted', 'example.test/simulate/fail:1.0', 'OnFailure', 'Failed'],
  ])('ends the Job %s', async ([name, image, restartPolicy, type], { expect }) => {
    const spec = {
      backoffLimit: name === 'restarted' ? 2 : 0,
      template: { spec: { restartPolicy, containers: containers(image) } },
    };
    const read = await create(at('jobs', 'apis/batch/v1'), { metadata: { name }, spec });
    await expect
      .poll(async () => (await read()).status.conditions ?? [], PATIENCE)
      .toContainEqual(expect.objectContaining({ type, status: 'True' }));
  });

  test.for([
    ['image-pull-error', 'ImagePullBackOff', 'Failed'],
    ['crash-loop', 'CrashLoopBackOff', 'BackOff'],
    ['mistyped', 'CreateContainerConfigError', 'Failed'],
  ])('shows %s with its event', async ([behaviour, reason, event], { expect }) => {
    const read = await createPod(behaviour, simulate(behaviour));
    await expect
      .poll(read, PATIENCE)
      .toMatchObject({ status: { containerStatuses: [{ state: { waiting: { reason } } }] } });
    expect(await eventReasons(behaviour)).toEqual([event]);
  });

  test('leaves a pod unschedulable until its annotation goes', async ({ expect }) => {
    const read = await createPod('big', simulate('unschedulable'));
    await expect.poll(read, PATIENCE).toMatchObject({ status: { conditions: [{ reason: 'Unschedulable' }] } });
    expect(await eventReasons('big')).toEqual(['FailedScheduling']);
    await api('PATCH', `${at('pods')}/big`, { metadata: { annotations: null } });
    await expect.poll(read, PATIENCE).toMatchObject({ status: { containerStatuses: [{ ready: true }] } });
  });

  test('keeps a pod unready for good, or for a while', async ({ expect }) => {
    const stuck = await createPod('stuck', simulate('never-ready'));
    const slow = await createPod('slow', simulate('slow', { 'sandbox.keelson.dev/seconds': '2' }), {
      restartPolicy: 'Never',
    });
    await expect.poll(slow, PATIENCE).toMatchObject({ status: { phase: 'Succeeded' } });
    const { startedAt, finishedAt } = (await slow()).status.containerStatuses[0].state.terminated;
    expect(Date.parse(finishedAt) - Date.parse(startedAt)).toBeGreaterThanOrEqual(2000);
    expect(await stuck()).toMatchObject({ status: { phase: 'Running', containerStatuses: [{ ready: false }] } });
  });

  test('serves logs through the API server', async ({ expect }) => {
    const read = await createPod('talker', simulate('crash-loop', { 'sandbox.keelson.dev/log': 'one\ntwo\nthree' }));
    await expect.poll(read, PATIENCE).toMatchObject({ status: { phase: 'Running' } });
    expect(await api('GET', `${at('pods')}/talker/log?tailLines=2&previous=true`)).toBe('two\nthree\n');
  });

  test('gives a LoadBalancer an address, as a controller', async ({ expect }) => {
    const spec = { type: 'LoadBalancer', ports: [{ port: 80 }] };
    const read = await create(at('services'), { metadata: { name: 'front' }, spec });
    await expect
      .poll(read, PATIENCE)
      .toMatchObject({ status: { loadBalancer: { ingress: [{ ip: expect.any(String) }] } } });
    expect((await read()).metadata.managedFields.map(({ manager }) => manager).sort()).toEqual([
      'sandbox-node',
      'test',
    ]);
  });
});
