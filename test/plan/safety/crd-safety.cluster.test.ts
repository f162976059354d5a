import { expect, test } from 'vitest';
import { diffObjects } from '../../../src/plan/merge/diff.js';
import { widget } from '../../fixtures/objects.js';
import { api, eventually, freshNamespace, uniqueName, until } from '../../support/cluster.js';
import { crdWith, PRUNING_CASES, text } from './crd-cases.js';

const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const namespace = await freshNamespace();

test.concurrent.each(PRUNING_CASES)('the server agrees that %s', async (_title, old, next, spec, lost) => {
  const group = `${uniqueName()}.example.com`;
  const widgets = `/apis/${group}/v1/namespaces/${namespace}/widgets`;
  await api('POST', CRDS, crdWith(old, group));
  await until(() => api('GET', widgets));
  const before = await api('POST', widgets, widget(group, spec));

  // The server starts to use a new schema after a moment. A new default shows when it has.
  const changed = crdWith(next, group, { marker: { ...text, default: 'new' } });
  await api('PATCH', `${CRDS}/widgets.${group}`, { spec: changed.spec });
  await eventually(async () => (await api('GET', `${widgets}/web`)).marker).toBe('new');
  // A new stored version takes effect with the next write.
  if (Array.isArray(next)) await api('PATCH', `${widgets}/web`, { metadata: { labels: { written: 'again' } } });

  const after = await api('GET', `${widgets}/web`);
  const paths = diffObjects(before, { ...before, spec: after.spec }).map(({ path }) => path.replace(/\[\d+\]/g, '[*]'));
  expect([...new Set(paths)]).toEqual(lost);
  await api('DELETE', `${CRDS}/widgets.${group}`);
});
