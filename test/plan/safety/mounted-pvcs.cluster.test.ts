import { describe, expect, test } from 'vitest';
import { checkAcrossReleases } from '../../../src/plan/compare/cross-release.js';
import { deployment, object, plainJob, pvc } from '../../fixtures/objects.js';
import { until } from '../../support/cluster.js';
import { actionsOf, admin, apply, codesOf, errorsOf, TestRelease } from '../../support/release.js';

const consents = { allowReplace: true, allowDataLoss: true };
const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
const [old, fast] = [pvc('data'), pvc('data', {}, '1Gi', 'fast')];
const web = (spec = {}, app = 'web') => deployment({ app, pod: { volumes }, spec: { replicas: 1, ...spec } });

function loader(image: string) {
  const one = plainJob('load', image);
  Object.assign(one.spec.template.spec, { volumes });
  return one;
}

async function scheduledPod({ namespace }: TestRelease): Promise<string> {
  let name = '';
  await until(async () => {
    const [pod] = (await admin.list({ apiVersion: 'v1', kind: 'Pod', namespace })).items;
    expect(pod?.spec.nodeName).toBeDefined();
    name = pod.metadata.name;
  });
  return `Pod ${namespace}/${name}`;
}

async function running(workload) {
  const app = await TestRelease.create();
  await app.deploy([old, workload]);
  await until(async () => expect((await app.get(old)).status.phase).toBe('Bound'));
  return { app, mounted: [{ code: 'claim-mounted', message: expect.stringContaining(await scheduledPod(app)) }] };
}

describe.concurrent('a PVC that a pod mounts', () => {
  test.for([
    ['stays', web(), web()],
    ['only restarts', web(), deployment({ pod: { volumes, hostname: 'new' }, spec: { replicas: 1 } })],
    ['has finished', loader('busybox:1'), loader('busybox:1')],
  ])('is not replaced if the pod %s', async ([, before, after]) => {
    const { app, mounted } = await running(before);
    expect(errorsOf(await app.plan([fast, after], { consents }))).toMatchObject(mounted);
  });

  const replace = 'replace PersistentVolumeClaim/data';
  test.for([
    ['deletes', web(), [], ['delete Deployment/web', replace]],
    [
      'renames',
      web(),
      [{ ...web({}, 'new'), metadata: { name: 'new' } }],
      ['delete Deployment/web', replace, 'create Deployment/new'],
    ],
    ['scales to 0', web(), [web({ replicas: 0 })], ['update Deployment/web', replace]],
    ['unmounts it from', web(), [deployment({ spec: { replicas: 1 } })], ['update Deployment/web', replace]],
    ['replaces', loader('busybox:1'), [loader('busybox:2')], ['replace Job/load', replace]],
  ])('is replaced after the plan %s its workload', async ([, before, after, order]) => {
    const { app } = await running(before);
    expect(actionsOf(await app.deploy([fast, ...after], { consents }))).toEqual(order);
    const { metadata, spec } = await app.get(old);
    expect([metadata.deletionTimestamp, spec.storageClassName]).toEqual([undefined, 'fast']);
  });

  test('is not deleted for a pod that came after the plan', async () => {
    const app = await TestRelease.create();
    await app.deploy([old]);
    const changeSet = await app.plan([fast], { consents });
    const spec = { volumes, containers: [{ name: 'web', image: 'nginx:1' }] };
    await admin.create(object('Pod', 'late', { metadata: { namespace: app.namespace }, spec }));
    const pod = await scheduledPod(app);
    await expect(apply(changeSet)).rejects.toThrow(`is mounted by ${pod}`);
    expect((await app.get(old)).metadata.deletionTimestamp).toBeUndefined();
  });

  test('blocks an uninstall that would wait for it, unless the pod goes too; otherwise it warns', async () => {
    const app = await TestRelease.create();
    const other = new TestRelease(app.namespace, 'other');
    await app.deploy([old]);
    await other.deploy([web()]);
    const message = expect.stringContaining(await scheduledPod(app));
    const waiting = await app.planUninstall({ consents, settings: { waitForDeletion: true } });
    expect(waiting.problems).toMatchObject([{ severity: 'error', code: 'claim-mounted', message }]);
    expect((await app.plan([], { consents })).problems).toMatchObject([{ severity: 'warning', message }]);
    expect(checkAcrossReleases([waiting, await other.planUninstall()], consents).flatMap(codesOf)).toEqual([]);
  });
});
