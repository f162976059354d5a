import { afterAll, beforeAll, describe, test } from 'vitest';
import { refOf } from '../../../src/core/model/object.js';
import { configMap, object, secret, WIDGET_FIELDS, widget, widgetCrd } from '../../fixtures/objects.js';
import { uniqueName, until } from '../../support/cluster.js';
import { admin, changesOf, TestRelease } from '../../support/release.js';
import { RESTORES, restore } from '../../support/restore.js';

const group = `${uniqueName('filled')}.example.com`;
const text = { type: 'string' };
const peers = { type: 'array', items: { type: 'object', properties: { url: text, token: text } } };
const crd = widgetCrd(group, { ...WIDGET_FIELDS, peers, note: text });
beforeAll(async () => {
  await admin.create(crd);
  await until(async () => {
    await admin.list({ apiVersion: `${group}/v1`, kind: 'Widget' });
  });
});
afterAll(() => admin.delete(refOf(crd)));

const encoded = (value: string) => Buffer.from(value).toString('base64');
const secretKey = (live) => Buffer.from(live.data['tls.key'], 'base64').toString();

/** Each gives the object with `value` in the placeholder and `note` elsewhere, and reads the placeholder. */
const PLACES = {
  "a Secret's stringData": [(value, note) => secret({ 'tls.key': value, note }), secretKey],
  "a Secret's data": [
    (value, note) => object('Secret', 'web', { data: { 'tls.key': encoded(value), note: encoded(note) } }),
    secretKey,
  ],
  'a ConfigMap': [(value, note) => configMap('web', { 'ca.crt': value, note }), (live) => live.data['ca.crt']],
  'a custom resource': [(value, note) => widget(group, { colour: value, note }), (live) => live.spec.colour],
  "a custom resource's atomic list": [
    (value, note) => widget(group, { peers: [{ url: 'a', token: value }, { url: note }] }),
    (live) => live.spec.peers[0].token,
  ],
};

describe.concurrent.for(Object.entries(PLACES))('an empty value in %s', ([, [render, read]]) => {
  async function filled() {
    const release = await TestRelease.create();
    await release.deploy([render('', 'one')]);
    await release.patch(render('', 'one'), render('filled', 'one'), 'controller');
    return { release, value: async () => read(await release.get(render('', 'one'))) };
  }

  test('stays filled, until the chart has a value, and a chart that empties that one wins', async ({ expect }) => {
    const { release, value } = await filled();
    expect((await release.plan([render('', 'one')], { verifyAll: true })).action).toBe('none');
    for (const note of ['two', 'three']) {
      await release.deploy([render('', note)], { settings: { drift: 'revert' } });
      expect(await value()).toBe('filled');
    }
    await release.deploy([render('real', 'three')]);
    expect(await value()).toBe('real');
    await restore(release, render('', 'three'), 'by a backup tool');
    await release.deploy([render('', 'three')]);
    expect(await value()).toBe('');
  });

  test.for(RESTORES)('stays filled after a restore %s', async (way, { expect }) => {
    const { release, value } = await filled();
    await restore(release, render('', 'one'), way);
    expect(changesOf(await release.plan([render('', 'one')]))).toEqual([]);
    for (const note of ['two', 'three']) {
      await release.deploy([render('', note)]);
      expect(await value()).toBe('filled');
    }
  });
});

test.concurrent('an empty value that a person filled is drift, which only a Secret keeps', async ({ expect }) => {
  const release = await TestRelease.create();
  const objects = (value: string) => [secret({ key: value }), configMap('web', { key: value })];
  await release.deploy(objects(''));
  for (const edited of objects('by hand')) await release.patch(edited, edited);
  const changeSet = await release.deploy(objects(''));
  expect(changeSet.objectChanges).toMatchObject([
    {
      action: expect.stringMatching(/unchanged|fix-ownership/),
      keptDrift: [{ path: 'data.key', because: 'secret-key' }],
    },
    { changes: [{ path: 'data.key', after: '', cause: 'drift' }], keptDrift: [] },
  ]);
});

test.concurrent('a filled value does not pass to another item of a list', async ({ expect }) => {
  const release = await TestRelease.create();
  const withPeer = (url: string, token: string) => widget(group, { peers: [{ url, token }] });
  await release.deploy([withPeer('a', '')]);
  await release.patch(withPeer('a', ''), withPeer('a', 'for a'), 'controller');
  await release.deploy([withPeer('b', '')]);
  expect((await release.get(withPeer('b', ''))).spec.peers).toEqual([{ url: 'b', token: '' }]);
});
