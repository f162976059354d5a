import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { contentOf } from '../../../src/objects/content.js';
import { toReleasePlan } from '../../../src/plan/release/to-public.js';
import { containerOf, deployment, env, object, plainJob, pvc, secret } from '../../fixtures/objects.js';
import { setQuota } from '../../support/admission.js';
import { carryOut, names } from '../../support/apply-runs.js';
import { base64 } from '../../support/base64.js';
import { storedFile } from '../../support/checkout.js';
import { type Interceptor, startProxy } from '../../support/proxy.js';
import { apply, clientFor, codesOf, TestRelease } from '../../support/release.js';
import { carryOut as carryOutPlan, deploy, planSpec } from '../../support/stacks.js';

const options = { consents: { allowReplace: true, allowDataLoss: true }, settings: { drift: 'keep-added' } };
const copiesIn = async (app: TestRelease) => (await names(app, 'Secret')).filter((name) => name.includes('.replaced.'));
const web = (app: string) => deployment({ app, spec: { replicas: undefined } });

async function applyThrough(changeSet, intercept: Interceptor, signal?: AbortSignal) {
  const proxy = await startProxy(intercept);
  const result = await carryOut(changeSet, { client: clientFor(proxy), signal });
  await proxy.close();
  return result;
}

/** Stops the run as it is about to create an object of this kind. */
function stoppingAt(kind: string, stop: AbortController): Interceptor {
  return ({ isWrite, method, body }) => {
    if (!isWrite || method !== 'POST' || JSON.parse(body).kind !== kind || body.includes('helm.sh/release.v1')) return;
    stop.abort();
    return { status: 500 };
  };
}

function cutBeforeCreate(changeSet, kind: string) {
  const stop = new AbortController();
  return applyThrough(changeSet, stoppingAt(kind, stop), stop.signal);
}

async function editedByHand() {
  const app = await TestRelease.create();
  await app.deploy([web('web')]);
  await app.patch(web('web'), deployment({ container: { env: env('BY_HAND') } }));
  return app;
}

describe.concurrent('after a cut between the delete and the create of a replace', () => {
  test.for(['other', 'web'])('the next plan shows and restores the kept fields, with the selector %s', async (name) => {
    const app = await editedByHand();
    await cutBeforeCreate(await app.plan([web('other')], options), 'Deployment');
    expect([await app.get(web(name)), await copiesIn(app)]).toEqual([undefined, [expect.any(String)]]);

    const changeSet = await app.deploy([web(name)], options);
    expect(containerOf(toReleasePlan(changeSet).objects[0].body).env).toEqual(env('BY_HAND'));
    expect(changeSet.problems).toContainEqual(
      expect.objectContaining({ code: 'fields-restored', message: expect.stringContaining('env[name=BY_HAND]') }),
    );
    const live = await app.get(web(name));
    expect([containerOf(live).env, live.spec.replicas, await copiesIn(app)]).toEqual([env('BY_HAND'), 0, []]);
    // It is still known to be a hand edit.
    await app.deploy([web(name)], { settings: { drift: 'revert' } });
    expect(containerOf(await app.get(web(name))).env).toBeUndefined();
  });

  test('a Secret gets back its other keys, and an uninstall removes the copy', async () => {
    const app = await TestRelease.create();
    const typed = (type: string) => [secret({ a: '1' }, { type })];
    await app.deploy(typed('Opaque'));
    await app.patch(secret({}), { stringData: { token: '2' } }, 'operator');
    await cutBeforeCreate(await app.plan(typed('example.com/a'), options), 'Secret');
    await app.deploy(typed('example.com/a'), options);
    expect((await app.get(secret({}))).data).toEqual({ a: 'MQ==', token: 'Mg==' });

    await cutBeforeCreate(await app.plan(typed('example.com/b'), options), 'Secret');
    expect(await copiesIn(app)).toHaveLength(1);
    expect(codesOf(await app.planUninstall())).toEqual(['data-loss']);
    await apply(await app.planUninstall(options));
    expect(await names(app, 'Secret')).toEqual([]);
  });

  test('a chart that looks its Secret up finds it, and no plan shows its values', async () => {
    const app = await TestRelease.create();
    const spec = (type: string) => {
      const text = `{{- $old := lookup "v1" "Secret" .Release.Namespace "web" }}
apiVersion: v1
kind: Secret
metadata: { name: web }
type: ${type}
data: { password: {{ dig "data" "password" (b64enc "initial") $old }} }`;
      return { namespace: app.namespace, releases: [{ name: 'app', objects: [text], allowReplace: true }] };
    };
    await deploy(spec('Opaque'));
    const data = { password: base64('rotated-by-hand'), token: base64('added-by-hand') };
    await app.patch(secret({}), { data });
    const stop = new AbortController();
    const proxy = await startProxy(stoppingAt('Secret', stop));
    await carryOutPlan(await planSpec(spec('example.com/a'), { kubeconfig: proxy.kubeconfig }), {
      signal: stop.signal,
    });
    await proxy.close();
    expect(await app.get(secret({}))).toBeUndefined();

    const { plan, events } = await deploy(spec('example.com/a'));
    expect((await app.get(secret({}))).data).toEqual(data);
    expect(JSON.stringify([plan, events])).not.toMatch(new RegExp(['by-hand', ...Object.values(data)].join('|')));
  });

  test('a copy in format 1 is read, and removed even if its object has left the chart', async () => {
    const app = await TestRelease.create();
    await app.deploy([web('web')]);
    await cutBeforeCreate(await app.plan([web('other')], options), 'Deployment');
    const [name] = await copiesIn(app);
    const stored = readFileSync(storedFile('replaced-v1.json'), 'utf8').replaceAll('shop', app.namespace);
    await app.patch(object('Secret', name), { data: { object: gzipSync(stored).toString('base64') } });
    const [{ body }] = toReleasePlan(await app.plan([web('other')], options)).objects;
    expect([body.spec.replicas, body.metadata.labels]).toEqual([3, { team: 'a' }]);
    await app.deploy([]);
    expect(await copiesIn(app)).toEqual([]);
  });
});

describe.concurrent('when the create of a replace fails', () => {
  const refusing = (text: string) => (request) =>
    request.isWrite && request.method === 'POST' && !request.path.includes('/secrets') && request.body.includes(text)
      ? { status: 403 }
      : undefined;

  test('the old object is put back, with the owners of its fields', async () => {
    const app = await editedByHand();
    const before = await app.get(web('web'));
    const { error } = await applyThrough(await app.plan([web('other')], options), refusing('"other"'));
    expect(error.message).toMatch(/injected failure\nthe old object was put back/);
    const after = await app.get(web('web'));
    expect([contentOf(after), await copiesIn(app)]).toEqual([contentOf(before), []]);
    expect((await app.plan([web('web')])).objectChanges[0].changes).toMatchObject([
      { cause: 'drift', manager: 'kubectl-patch' },
    ]);
  });

  test.for([
    ['Job', plainJob('web'), plainJob('web', 'busybox:2'), 'busybox:2'],
    ['PVC', pvc('web'), pvc('web', {}, '1Gi', 'fast'), 'fast'],
  ])('a %s is not, and the error says so', async ([word, before, after, text]) => {
    const app = await TestRelease.create();
    await app.deploy([before], { settings: { wait: true } });
    const { error } = await applyThrough(await app.plan([after], options), refusing(text));
    expect([error.message, await app.get(before)]).toEqual([
      expect.stringContaining(`the old ${word} was not put back`),
      undefined,
    ]);
  });
});

test('a quota that came after the plan stops the replace before its delete', async () => {
  const app = await TestRelease.create();
  await app.deploy([pvc('data')], { settings: { wait: true } });
  const { uid } = (await app.get(pvc('data'))).metadata;
  const changeSet = await app.plan([pvc('data', {}, '9Gi', 'fast')], { ...options, settings: { timeout: 1 } });
  await setQuota(app, { 'requests.storage': '3Gi' });
  await expect(apply(changeSet)).rejects.toThrow(/limited to 3Gi\nit was not deleted/);
  expect((await app.get(pvc('data'))).metadata).toMatchObject({ uid });
});
