import { expect, onTestFinished, test } from 'vitest';
import { audited, isWrite } from './audit.js';
import { api, freshNamespace, kubectl, request } from './cluster.js';
import { startProxy } from './proxy.js';
import { ALL_RIGHTS, createUser } from './users.js';

// Tests that assert "no write" or "survives a fault" are only worth as much as these helpers.

test('a user has the given rights only, and the audit log tells its writes from its dry runs', async () => {
  const namespace = await freshNamespace();
  const user = await createUser(ALL_RIGHTS, { namespace });
  const maps = `/api/v1/namespaces/${namespace}/configmaps`;
  await api('POST', maps, { metadata: { name: 'earlier' } }, user);
  const entries = await audited(user, async () => {
    await api('POST', `${maps}?dryRun=All`, { metadata: { name: 'dry' } }, user);
    await api('POST', maps, { metadata: { name: 'real' } }, user);
    expect((await request('GET', '/api/v1/nodes', undefined, user)).status).toBe(403);
  });
  expect(entries).toHaveLength(3);
  expect(entries.filter(isWrite).map((entry) => entry.objectRef?.name)).toEqual(['real']);
});

test('the proxy passes, fails and drops requests', async () => {
  const maps = `/api/v1/namespaces/${await freshNamespace()}/configmaps`;
  const proxy = await startProxy();
  onTestFinished(proxy.close);
  const create = (name: string) => request('POST', maps, { metadata: { name } }, proxy);

  expect(await kubectl(['get', '--raw', '/readyz'], { kubeconfig: proxy.kubeconfig })).toBe('ok');
  proxy.intercept = () => ({ status: 500 });
  expect((await create('failed')).status).toBe(500);
  proxy.intercept = () => 'drop';
  await expect(create('dropped')).rejects.toThrow();
  proxy.intercept = () => 'drop-response';
  await expect(create('unanswered')).rejects.toThrow();

  expect(proxy.requests.filter((seen) => seen.isWrite)).toHaveLength(3);
  const found = ['failed', 'dropped', 'unanswered'].map(
    async (name) => (await request('GET', `${maps}/${name}`)).status,
  );
  expect(await Promise.all(found)).toEqual([404, 404, 200]);
});
