// Captures the live objects of test/fixtures/live, and checks the cases of the merge against dry runs.
import { dump } from 'js-yaml';
import { beforeAll, describe, expect, test } from 'vitest';
import { type KubeObject, refOf } from '../../../src/core/model/object.js';
import { predict } from '../../../src/plan/predict/predict.js';
import {
  desiredFor,
  HISTORIES,
  type History,
  type LiveName,
  liveFile,
  NAMESPACE,
  WIDGET_CRD,
} from '../../fixtures/live-objects.js';
import { object } from '../../fixtures/objects.js';
import { eventually, until } from '../../support/cluster.js';
import { admin } from '../../support/release.js';
import { inputsFor, outcomeOf } from './inputs.js';
import { MERGE_CASES } from './merge-cases.js';

const getLive = (name: LiveName) => admin.get(refOf(desiredFor(name)));

async function replay(name: LiveName, { createdBy, edits = {} }: History): Promise<void> {
  const desired = desiredFor(name);
  const ref = refOf(desired);
  // The names are fixed, so a sandbox that is used again still has the objects of the last run.
  if (await getLive(name)) {
    await admin.patch(ref, { type: 'merge', body: { metadata: { finalizers: null } } });
    await admin.delete(ref);
    await eventually(() => getLive(name)).toBeUndefined();
  }
  await (createdBy ? admin.create(desired, { fieldManager: createdBy }) : admin.apply(desired));
  for (const [fieldManager, body] of Object.entries(edits)) {
    await admin.patch(ref, { type: desired.kind === 'Widget' ? 'merge' : 'strategic', body }, { fieldManager });
  }
}

/** Leaves out or fixes what differs from one run to the next: status, ids, times and allocated addresses. */
function asFixture({ apiVersion, kind, metadata, status: _status, ...fields }: KubeObject, { edits = {} }: History) {
  const { name, namespace, labels, finalizers } = metadata;
  const { 'deployment.kubernetes.io/revision': _revision, ...annotations } = metadata.annotations;
  const minuteOf = ({ manager }) => Object.keys(edits).indexOf(manager) + 1;
  const managedFields = metadata.managedFields
    .filter(({ subresource }) => subresource !== 'status')
    .map((entry) => ({ ...entry, time: `2025-01-01T12:0${minuteOf(entry)}:00Z` }))
    .sort((a, b) => minuteOf(a) - minuteOf(b));
  const stable = { name, namespace, labels, annotations, finalizers, managedFields };
  // Before Kubernetes 1.34, a pod template is stored with a null for its time of creation.
  return dump({ apiVersion, kind, metadata: stable, ...fields }, { quotingType: '"' })
    .replace(/^ +creationTimestamp: null\n/gm, '')
    .replace(/\b\d+\.\d+\.\d+\.\d+$/gm, '10.0.0.10')
    .replace(/nodePort: \d+/, 'nodePort: 30080');
}

beforeAll(async () => {
  await admin.apply(object('Namespace', NAMESPACE));
  await admin.apply(WIDGET_CRD);
  await until(async () => {
    expect((await admin.discover({ refresh: true })).find(desiredFor('widget').apiVersion, 'Widget')).toBeDefined();
  });
  await Promise.all(Object.entries(HISTORIES).map(([name, history]) => replay(name, history)));
});

test.each(Object.entries(HISTORIES))('the fixture %s is what the server stores', async (name, history) => {
  await expect(asFixture(await getLive(name), history)).toMatchFileSnapshot(liveFile(name));
});

describe.each(Object.entries(MERGE_CASES))('a dry run agrees on %s', (_group, cases) => {
  test.each(cases)('%s', async (_title, name, given, outcome) => {
    const versions = { ...inputsFor(name, given), live: await getLive(name) };
    const prediction = await predict(versions, { reader: admin, verifyAll: true });
    const { changes = [], keptDrift, problems, verification } = prediction;
    expect({ problems, verification }).toEqual({ problems: [], verification: 'server' });
    expect(outcomeOf(changes, keptDrift)).toEqual(outcome);
  });
});
