import { once } from 'node:events';
import { beforeAll, expect, test } from 'vitest';
import { acquireLease } from '../../src/records/lease.js';
import { clientFor, proxiedClient } from '../kube/clients.js';
import { api, freshNamespace, request, uniqueName } from '../support/cluster.js';
import { createUser, READ_RIGHTS } from '../support/users.js';

let namespace: string;
beforeAll(async () => {
  namespace = await freshNamespace('lease');
});

const leases = () => `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;
const newRelease = () => ({ namespace, name: uniqueName('r') });

test('five runs hold the lease one at a time, and the last leaves no lease', async () => {
  const id = newRelease();
  const events: string[] = [];
  await Promise.all(
    Array.from({ length: 5 }, async () => {
      const client = clientFor();
      const lease = await acquireLease(client, id);
      events.push('in');
      await client.version();
      events.push('out');
      await lease.release();
    }),
  );
  expect(events.join(' ')).toBe(Array(5).fill('in out').join(' '));
  expect((await request('GET', `${leases()}/keelson.${id.name}`)).status).toBe(404);
});

test('a live holder keeps it beyond its duration, and is named to whoever waits', async () => {
  const id = newRelease();
  const lease = await acquireLease(clientFor(), id, { durationSeconds: 4 });
  const waitedFor: string[] = [];
  const second = acquireLease(clientFor(), id, { waitSeconds: 4.5, onWaiting: (holder) => waitedFor.push(holder) });
  await expect(second).rejects.toMatchObject({
    code: 'release-locked',
    message: expect.stringContaining(`pid ${process.pid}`),
  });
  expect(waitedFor).toEqual([expect.stringContaining(`pid ${process.pid}`)]);
  expect(lease.signal.aborted).toBe(false);
  await lease.release();
});

test.each(['2000', '2100'])("a dead holder's is taken after its duration, though its clock said %s", async (year) => {
  const id = newRelease();
  const spec = { holderIdentity: 'dead', leaseDurationSeconds: 1, renewTime: `${year}-01-01T00:00:00.000000Z` };
  await api('POST', leases(), { metadata: { name: `keelson.${id.name}` }, spec });
  const started = performance.now();
  const lease = await acquireLease(clientFor(), id, { waitSeconds: 0 });
  expect(performance.now() - started).toBeGreaterThan(1000);
  await lease.release();
});

test("losing it aborts the run, and the new holder's lease is left alone", async () => {
  const id = newRelease();
  const lease = await acquireLease(clientFor(), id, { durationSeconds: 3 });
  const lost = once(lease.signal, 'abort');
  await api('PATCH', `${leases()}/keelson.${id.name}`, { spec: { holderIdentity: 'another' } });
  await lost;
  expect(lease.signal.reason).toMatchObject({ code: 'lock-lost' });
  await lease.release();
  expect((await api('GET', `${leases()}/keelson.${id.name}`)).spec.holderIdentity).toBe('another');
});

test('a holder that cannot renew gives up by itself', async () => {
  const { client } = await proxiedClient(({ method }) => (method === 'PATCH' ? { status: 500 } : undefined));
  const lease = await acquireLease(client, newRelease(), { durationSeconds: 1 });
  await once(lease.signal, 'abort');
  expect(lease.signal.reason.message).toMatch(/could not be renewed/);
  await lease.release();
});

test('an abort ends the wait, and an aborted holder still deletes its lease', async () => {
  const id = newRelease();
  const abort = new AbortController();
  const client = clientFor(undefined, { signal: abort.signal });
  const lease = await acquireLease(client, id, { signal: abort.signal });
  await expect(acquireLease(client, id, { signal: abort.signal, onWaiting: () => abort.abort('enough') })).rejects.toBe(
    'enough',
  );
  expect(lease.signal.reason).toBe('enough');
  await lease.release();
  expect((await request('GET', `${leases()}/keelson.${id.name}`)).status).toBe(404);
});

test('missing rights are named', async () => {
  await expect(
    acquireLease(clientFor(await createUser(READ_RIGHTS, { namespace })), newRelease()),
  ).rejects.toMatchObject({
    code: 'forbidden',
    hint: expect.stringContaining('leases.coordination.k8s.io'),
  });
});
