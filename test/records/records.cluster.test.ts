import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { refOf } from '../../src/core/model/object.js';
import type { ReleaseContent } from '../../src/core/model/release.js';
import type { ClusterClient } from '../../src/kube/client.js';
import { findClaimedReleases } from '../../src/records/claims.js';
import { listRevisions, readRecords } from '../../src/records/history.js';
import { checkPending } from '../../src/records/pending.js';
import { encodeRecord } from '../../src/records/record.js';
import { checkRecordSize } from '../../src/records/size.js';
import { saveState } from '../../src/records/state.js';
import type { RevisionStatus } from '../../src/records/types.js';
import { createRevision, limitHistory, listRecordHeads, updateRevision } from '../../src/records/write.js';
import { clientFor, proxiedClient } from '../kube/clients.js';
import { storedFile } from '../support/checkout.js';
import { api, freshNamespace, helm3, helm4, uniqueName } from '../support/cluster.js';
import { tempFolder } from '../support/temp.js';
import { ALL_RIGHTS, createUser } from '../support/users.js';

const helms = [
  ['Helm 3', helm3],
  ['Helm 4', helm4],
] as const;

const chart = tempFolder({
  'Chart.yaml': 'apiVersion: v2\nname: demo\nversion: 1.2.3\nappVersion: "4"',
  'values.yaml': 'colour: red\nsize: 1',
  'templates/map.yaml':
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "{{ .Release.Name }}"}\ndata: {colour: "{{ .Values.colour }}"}',
  'templates/hook.yaml': `apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}-hook", annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "-2", helm.sh/hook-delete-policy: hook-succeeded}}`,
  'templates/NOTES.txt': 'Enjoy',
});

const plain: ReleaseContent = {
  chart: { metadata: { name: 'demo', version: '1.0.0' } },
  values: {},
  manifest: '',
  hooks: [],
  notes: '',
};
const firstDeployed = '2026-01-02T03:04:05.678Z';

let namespace: string;
beforeAll(async () => {
  namespace = await freshNamespace('records');
});
afterEach(() => void vi.unstubAllEnvs());

const newRelease = () => ({ namespace, name: uniqueName('r'), firstDeployed });
type Installation = ReturnType<typeof newRelease>;

const record = (client: ClusterClient, id: Installation, number: number, status: RevisionStatus, content = plain) =>
  createRevision(client, { ...id, number, status, content, description: 'by keelson', labels: { team: 'a' } });

async function history(client: ClusterClient, statuses: RevisionStatus[], id = newRelease()) {
  await Promise.all(statuses.map((status, index) => record(client, id, index + 1, status)));
  return id;
}

describe.each([
  ['Helm 3', 'configmap', helm3],
  ['Helm 3', 'secret', helm3],
  ['Helm 4', 'secret', helm4],
])('%s with the driver %s', (_name, driver, helm) => {
  test('shares a history with us', async () => {
    vi.stubEnv('HELM_DRIVER', driver);
    const client = clientFor();
    const id = newRelease();
    const run = (...args: string[]) => helm([...args, '-n', namespace]);
    await run('install', id.name, chart, '--set', 'colour=blue', '--labels', 'tier=web');

    const { last: first } = await readRecords(client, id);
    if (!first) throw new Error('no record');
    expect(first).toMatchObject({
      number: 1,
      status: 'deployed',
      writtenBy: 'helm',
      labels: { tier: 'web' },
      values: { colour: 'blue' },
      notes: 'Enjoy',
      chart: { metadata: { name: 'demo', version: '1.2.3' }, values: { colour: 'red' } },
      hooks: [
        { events: ['pre-install'], weight: -2, deletePolicies: ['hook-succeeded'], lastRun: { phase: 'Succeeded' } },
      ],
    });
    expect(first.chart.templates?.map(({ name }) => name)).toContain('templates/map.yaml');

    const superseded = await updateRevision(client, first, { status: 'superseded' });
    expect(superseded.stored.payload).toEqual({
      ...first.stored.payload,
      info: { ...first.stored.payload.info, status: 'superseded' },
    });
    const ours = { ...first, values: { colour: 'green' }, manifest: first.manifest.replace('blue', 'green') };
    await record(client, { ...id, firstDeployed: first.firstDeployed }, 2, 'deployed', ours);
    await saveState(client, first, { claims: [], generated: 'kept' });

    expect(JSON.parse(await run('get', 'values', id.name, '--all', '-o', 'json'))).toEqual({
      colour: 'green',
      size: 1,
    });
    await run('rollback', id.name, '2');
    expect((await api('GET', `/api/v1/namespaces/${namespace}/configmaps/${id.name}`)).data).toEqual({
      colour: 'green',
    });
    const revisions = await listRevisions(client, id);
    expect(revisions.map(({ status }) => status)).toEqual(['superseded', 'superseded', 'deployed']);
    // Helm has copied our labels, but that does not make the record ours.
    expect(await readRecords(client, id)).toMatchObject({
      last: { labels: { team: 'a' }, writtenBy: 'helm' },
      state: { generated: 'kept' },
    });

    await run('uninstall', id.name);
    expect(await readRecords(client, id)).toEqual({ namespace, name: id.name, active: [], copies: [] });
    await record(client, id, 1, 'deployed');
    expect((await readRecords(client, id)).state).toBeUndefined();
  });
});

test.each(['sql', 'memory', 'Secret'])('HELM_DRIVER=%s is refused, never read as an empty history', async (driver) => {
  vi.stubEnv('HELM_DRIVER', driver);
  await expect(readRecords(clientFor(), newRelease())).rejects.toMatchObject({ code: 'unsupported-driver' });
});

describe('reading', () => {
  test.each<[string, number[], number | undefined, number]>([
    ['superseded superseded deployed', [3], 3, 1],
    ['failed deployed failed pending-upgrade', [4, 3, 2], 2, 1],
    ['deployed superseded failed', [3, 2, 1], 1, 2],
    ['superseded superseded pending-upgrade', [3, 2], undefined, 2],
    ['superseded superseded', [2], undefined, 2],
    ['failed failed', [2, 1], undefined, 2],
    ['superseded uninstalled', [], undefined, 2],
    ['superseded uninstalled failed', [3], undefined, 2],
  ])('%s: %j are active', async (statuses, active, deployed, reads) => {
    const client = clientFor();
    const list = statuses.split(' ') as RevisionStatus[];
    const records = await readRecords(client, await history(client, list));
    expect(records.last?.number).toBe(list.length);
    expect(records.active.map(({ number }) => number)).toEqual(active);
    expect(records.deployed?.number).toBe(deployed);
    expect(client.requests.reads).toBe(reads);
  });

  test('releases of one namespace share a request, and a broken record fails only its own', async () => {
    const client = clientFor();
    const ids = await Promise.all([1, 2, 3].map(() => history(client, ['deployed'])));
    await api('PATCH', `/api/v1/namespaces/${namespace}/secrets/sh.helm.release.v1.${ids[1]?.name}.v1`, {
      data: { release: 'eHh4' },
    });
    const outcomes = await Promise.all(
      ids.map((id) =>
        readRecords(client, id).then(
          ({ last }) => last?.name,
          ({ code }) => code,
        ),
      ),
    );
    expect(outcomes).toEqual([ids[0]?.name, 'bad-record', ids[2]?.name]);
    expect(client.requests.reads).toBe(1);
  });
});

describe('writing', () => {
  test('of two runs only one creates a revision, and a lost answer is not taken for the other', async () => {
    let dropped = 0;
    const { client } = await proxiedClient(({ isWrite }) => (isWrite && dropped++ === 0 ? 'drop-response' : undefined));
    const id = newRelease();
    expect(await record(client, id, 1, 'pending-install')).toMatchObject({ number: 1, writtenBy: 'keelson' });
    await expect(record(client, id, 1, 'pending-install')).rejects.toMatchObject({ code: 'release-changed' });
  });

  test("an update goes on after a harmless edit, but not over another's verdict", async () => {
    const client = clientFor();
    const pending = await record(client, newRelease(), 1, 'pending-install');
    await api('PATCH', `/api/v1/namespaces/${namespace}/secrets/${pending.stored.object.metadata.name}`, {
      metadata: { labels: { by: 'hand' } },
    });
    expect(await updateRevision(client, pending, { status: 'failed' })).toMatchObject({
      status: 'failed',
      labels: { by: 'hand' },
    });
    await expect(updateRevision(client, pending, { status: 'deployed' })).rejects.toThrow(
      /marked revision 1 as failed/,
    );
  });

  test("a pending record lacks the chart's files, and gets them when it ends, also after a conflict", async () => {
    const client = clientFor();
    const id = newRelease();
    const templates = [{ name: 'templates/a.yaml', data: Buffer.from('a: b') }];
    const pending = await record(client, id, 1, 'pending-install', { ...plain, chart: { ...plain.chart, templates } });
    const storedTemplates = async () => (await readRecords(client, id)).last?.chart.templates;
    expect(await storedTemplates()).toEqual([]);

    await client.patch(refOf(pending.stored.object), { type: 'merge', body: { metadata: { labels: { by: 'hand' } } } });
    await updateRevision(client, pending, { status: 'deployed' });
    expect(await storedTemplates()).toEqual(templates);
  });

  test('the history limit spares the newest revision and those it is told to', async () => {
    const client = clientFor();
    const id = await history(client, ['superseded', 'deployed', 'failed', 'failed', 'failed']);
    const after = async (max: number) => {
      await limitHistory(client, await listRecordHeads(client, id), { max, keep: [2] });
      return (await listRevisions(client, id)).map(({ number }) => number);
    };
    expect([await after(0), await after(3), await after(1)]).toEqual([
      [1, 2, 3, 4, 5],
      [2, 4, 5],
      [2, 5],
    ]);
  });

  test('a large chart is stored in part; a manifest just under the limit fits, one above it is caught', async () => {
    const client = clientFor();
    const noise = (bytes: number) => `# ${randomBytes(bytes).toString('base64')}\n`;
    const id = newRelease();
    const templates = [{ name: 'templates/big.yaml', data: randomBytes(600_000) }];
    const large = { ...plain, manifest: noise(765_000), chart: { ...plain.chart, templates, values: { a: 1 } } };
    expect(checkRecordSize(id, plain)).toEqual([]);
    expect(checkRecordSize(id, large)).toMatchObject([{ severity: 'notice', code: 'record-trimmed' }]);
    expect(checkRecordSize(id, { ...plain, manifest: noise(790_000) })).toMatchObject([
      { severity: 'error', code: 'record-too-large' },
    ]);

    await record(client, id, 1, 'deployed', large);
    for (const [, helm] of helms)
      expect(await helm(['get', 'values', id.name, '--all', '-o', 'json', '-n', namespace])).toBe('{"a":1}\n');
  });
});

describe('a pending revision', () => {
  const inTwoHours = () => ({ now: Date.now() + 2 * 3_600_000 });

  async function leftByHelm(client: ClusterClient, content = plain) {
    const id = newRelease();
    const { stored } = await record(client, id, 1, 'pending-install', content);
    const hooks = stored.payload.hooks.map((hook) => ({ ...hook, last_run: { phase: 'Running' } }));
    const { object } = encodeRecord(stored.object, { ...stored.payload, hooks });
    await client.update({ ...object, metadata: { ...object.metadata, annotations: {} } });
    return async (options = {}) => checkPending((await readRecords(client, id)).last, options);
  }

  test("is recovered at once if ours; if Helm's, after an hour or by a flag", async () => {
    const client = clientFor();
    expect(checkPending(await record(client, newRelease(), 1, 'deployed'))).toBeUndefined();
    expect(checkPending(await record(client, newRelease(), 1, 'pending-install'))).toMatchObject({
      severity: 'warning',
    });
    const check = await leftByHelm(client);
    expect(await check()).toMatchObject({
      severity: 'error',
      code: 'release-pending',
      hint: expect.stringContaining('--recover'),
    });
    expect(await check({ recover: true })).toMatchObject({ severity: 'warning' });
    expect(await check(inTwoHours())).toMatchObject({ severity: 'warning' });
  });

  test('is left to Helm for as long as its hook really runs', async () => {
    const client = clientFor();
    const name = uniqueName('hook');
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name },
      spec: { containers: [{ name: 'c', image: 'simulate/never-ready' }] },
    };
    const hook = {
      name,
      kind: 'Pod',
      path: '',
      manifest: JSON.stringify(pod),
      events: [],
      weight: 0,
      deletePolicies: [],
      outputLogPolicies: [],
    };
    const check = await leftByHelm(client, { ...plain, hooks: [hook] });
    expect(await check(inTwoHours())).toMatchObject({ severity: 'warning' });
    await api('POST', `/api/v1/namespaces/${namespace}/pods`, pod);
    expect(await check(inTwoHours())).toMatchObject({
      severity: 'error',
      message: expect.stringContaining(`Pod ${namespace}/${name} is running`),
    });
  });
});

describe('our state', () => {
  test('in format 1 stays readable and findable; a newer one is refused', async () => {
    const client = clientFor();
    const id = await history(client, ['deployed'], { namespace, name: 'web', firstDeployed });
    await api(
      'POST',
      `/api/v1/namespaces/${namespace}/secrets`,
      JSON.parse(readFileSync(storedFile('state-v1.json'), 'utf8')),
    );
    const { releases } = await findClaimedReleases(client, { stack: 'platform', environment: 'prod' }, [], {
      skip: (other) => other.namespace !== namespace,
    });
    expect(releases.map(({ state }) => state)).toEqual([
      {
        claims: [{ stack: 'platform', environment: 'prod', entry: 'keelson.config.ts' }],
        inheritedFields: { 'apps/Deployment/shop/web': ['metadata.labels.team'] },
        generated: { any: 'json' },
        sensitive: ['password'],
      },
    ]);

    const state = Buffer.from('{"formatVersion":2}').toString('base64');
    await api('PATCH', `/api/v1/namespaces/${namespace}/secrets/keelson.state.web`, { data: { state } });
    await expect(readRecords(client, id)).rejects.toMatchObject({ code: 'newer-format', hint: 'upgrade keelson' });
    await api('DELETE', `/api/v1/namespaces/${namespace}/secrets/keelson.state.web`);
  });

  test('finds claims across namespaces, or in the given ones for a user without that right', async () => {
    const client = clientFor();
    const claim = { stack: `my stack ${uniqueName()}`, environment: 'prod' };
    const here = await history(client, ['deployed']);
    const there = await history(client, ['failed'], { ...newRelease(), namespace: await freshNamespace('records') });
    const dropped = await history(client, ['deployed']);
    const reinstalled = await history(client, ['deployed']);
    for (const id of [here, there, dropped, newRelease(), { ...reinstalled, firstDeployed: '2020-01-01T00:00:00Z' }]) {
      await saveState(client, id, { claims: [{ stack: 'other', environment: 'prod' }, claim] });
    }
    await saveState(client, dropped, { claims: [{ ...claim, environment: 'staging' }] });

    const find = async (reader: ClusterClient) => {
      const { releases, complete } = await findClaimedReleases(reader, claim, [namespace, there.namespace, namespace]);
      return { complete, names: releases.map(({ name }) => name).sort() };
    };
    expect(await find(client)).toEqual({ complete: true, names: [here.name, there.name].sort() });
    expect(await find(clientFor(await createUser(ALL_RIGHTS, { namespace })))).toEqual({
      complete: false,
      names: [here.name],
    });
  });
});
