// PLAN_CASES sets the number of cases for each kind, and PLAN_SEED picks others.
import fc from 'fast-check';
import pLimit from 'p-limit';
import { beforeAll, expect, test } from 'vitest';
import { cloneJson } from '../../../src/core/data/json.js';
import { type KubeObject, refOf } from '../../../src/core/model/object.js';
import { isApiError } from '../../../src/kube/api-error.js';
import { contentOf } from '../../../src/objects/content.js';
import type { PredictedChange } from '../../../src/plan/object-change.js';
import { withoutAllocations } from '../../../src/plan/predict/allocations.js';
import { deployment, object, widget, widgetCrd } from '../../fixtures/objects.js';
import { freshNamespace, uniqueName } from '../../support/cluster.js';
import { isAtLeast } from '../../support/kube-version.js';
import { admin, apply, changesOf, errorsOf, TestRelease } from '../../support/release.js';

const CASES = Number(process.env.PLAN_CASES ?? 6);
const SEED = Number(process.env.PLAN_SEED ?? 1);
const group = `${uniqueName()}.example.com`;

const pick = fc.constantFrom;
const some = (shape) => fc.record(shape, { requiredKeys: [], noNullPrototype: true });
const all = (shape) => fc.record(shape, { noNullPrototype: true });
const strings = some({ a: pick('1', '2', ''), b: pick('1', '2'), 'x.io/c': pick('1', '2') });
const listBy = (key: string, item) => fc.uniqueArray(item, { maxLength: 3, selector: (one) => one[key] });
const joined = (...parts) => fc.tuple(...parts).map((found) => Object.assign({}, ...found));

const source = pick(
  { value: '1' },
  { value: '2' },
  { value: '' },
  { valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
  { valueFrom: { secretKeyRef: { name: 's', key: 'k' } } },
);
const quantities = some({ cpu: pick('1000m', '1', 1), memory: pick('1024Mi', '1Gi') });
const probe = joined(
  pick({ httpGet: { port: 80 } }, { exec: { command: ['true'] } }, { tcpSocket: { port: 80 } }),
  some({ periodSeconds: pick(5, 10), initialDelaySeconds: pick(0, 3) }),
);
const container = some({
  env: listBy('name', joined(all({ name: pick('A', 'B', 'C') }), source)),
  args: pick([], ['-a'], ['-a', '-b']),
  ports: listBy('containerPort', joined(all({ containerPort: pick(80, 443) }), some({ protocol: pick('TCP', 'UDP') }))),
  resources: some({ limits: quantities, requests: some({ cpu: pick(0.5, '250m') }) }),
  livenessProbe: probe,
  imagePullPolicy: pick('Always', 'IfNotPresent'),
  securityContext: some({ runAsNonRoot: fc.boolean(), capabilities: some({ drop: pick(['ALL']) }) }),
});
const pod = joined(
  all({
    containers: fc.uniqueArray(
      joined(all({ name: pick('web', 'side'), image: pick('nginx:1', 'nginx:2') }), container),
      { minLength: 1, selector: ({ name }) => name },
    ),
  }),
  some({
    serviceAccountName: pick('default', 'other'),
    securityContext: some({ fsGroup: pick(0, 1000) }),
    nodeSelector: some({ disk: pick('ssd', 'hdd'), zone: pick('a') }),
    tolerations: pick([], [{ operator: 'Exists' }], [{ key: 'a', value: 'b' }]),
    hostNetwork: pick(false),
    automountServiceAccountToken: fc.boolean(),
    volumes: listBy(
      'name',
      joined(all({ name: pick('v', 'w') }), pick({ emptyDir: {} }, { configMap: { name: 'c' } })),
    ),
  }),
);
const template = fc
  .tuple(pod, some({ annotations: strings }))
  .map(([spec, more]) => ({ template: { metadata: { labels: { app: 'web' }, ...more }, spec } }));
const workload = (spec) =>
  joined(template, some({ minReadySeconds: pick(0, 5), revisionHistoryLimit: pick(1, 10), ...spec })).map((found) =>
    deployment({ spec: found }),
  );
const port = joined(
  pick({ name: 'a', port: 80 }, { name: 'a', port: 81 }, { name: 'b', port: 443 }),
  some({ targetPort: pick(8080, 'http'), protocol: pick('TCP', 'UDP') }),
);

const KINDS: Record<string, fc.Arbitrary<KubeObject>> = {
  Deployment: workload({
    strategy: pick({}, { type: 'Recreate' }, { type: 'RollingUpdate' }, { rollingUpdate: { maxSurge: 2 } }),
  }),
  StatefulSet: workload({
    updateStrategy: pick({ type: 'OnDelete' }, { type: 'RollingUpdate', rollingUpdate: { partition: 1 } }),
    // Before Kubernetes 1.31 it is immutable.
    ...(!isAtLeast('1.31') && { revisionHistoryLimit: pick(10) }),
  }).map((set) => ({ ...set, kind: 'StatefulSet' })),
  Service: joined(
    all({ ports: fc.uniqueArray(port, { minLength: 1, selector: ({ name }) => name }) }),
    some({
      type: pick('ClusterIP', 'NodePort'),
      selector: some({ app: pick('a', 'b'), tier: pick('x') }),
      sessionAffinity: pick('None', 'ClientIP'),
      publishNotReadyAddresses: fc.boolean(),
    }),
  ).map((spec) => object('Service', 'web', { spec })),
  Secret: some({
    stringData: some({ a: pick('1', '2', ''), b: pick('1') }),
    data: some({ b: pick('Mg=='), c: pick('Mw==') }),
  }).map((fields) => object('Secret', 'web', fields)),
  Widget: some({
    size: pick(0, 1),
    mode: pick('auto', 'manual'),
    tags: pick([], ['a'], ['b', 'a']),
    options: strings,
    parts: listBy('id', joined(all({ id: pick('p', 'q', 'r') }), some({ count: pick(1, 2) }))),
  }).map((spec) => widget(group, spec)),
};

type Edit = { verb: string; version: KubeObject };

/** The requests that kubectl's verbs send, under their field managers, each towards another random version. */
async function editByHand({ verb, version }: Edit): Promise<void> {
  const fieldManager = verb === 'server-side' ? 'kubectl' : `kubectl-${verb}`;
  const ref = refOf(version);
  try {
    if (verb === 'server-side') await admin.apply(version, { fieldManager });
    else if (verb === 'replace')
      await admin.update(
        {
          ...version,
          metadata: { ...version.metadata, resourceVersion: (await admin.get(ref))?.metadata.resourceVersion },
        },
        { fieldManager },
      );
    else
      await admin.patch(
        ref,
        { type: verb === 'edit' && ref.kind !== 'Widget' ? 'strategic' : 'merge', body: version },
        { fieldManager },
      );
  } catch (error) {
    // The server refuses some random edits, as it would a person's.
    if (!isApiError(error, 409, 422, 500)) throw error;
  }
}

const comparable = (live: KubeObject, desired: KubeObject) => contentOf(withoutAllocations(live, desired).predicted);

let namespace: string;
beforeAll(async () => {
  namespace = await freshNamespace('plan');
  await new TestRelease(namespace, 'crd').deploy([], { crds: [widgetCrd(group)] });
});

/** Without the Secret keys that are reported as kept, and the two things that a server-side edit leaves to no owner. */
function withoutKeptFields(live, { keptDrift, desired }: PredictedChange, edits: Edit[]) {
  const rest = cloneJson(live);
  for (const key of keptDrift.map(({ path }) => path.replace('data.', ''))) {
    if (desired.data?.[key] === '') rest.data[key] = '';
    else delete rest.data[key];
  }
  for (const { version } of edits.filter(({ verb }) => verb === 'server-side')) {
    for (const key of Object.keys(version.stringData ?? {}))
      if (desired.data?.[key] === undefined) delete rest.data?.[key];
    if (version.spec?.parts?.length === 0 && rest.spec.parts?.length === 0 && !desired.spec.parts)
      delete rest.spec.parts;
  }
  if (rest.data && Object.keys(rest.data).length === 0) delete rest.data;
  return rest;
}

/** Under keep-added, what is reported as kept stays, and the next plan reports the same. */
async function checkKeeping(app: TestRelease, desired: KubeObject): Promise<void> {
  const settings = { drift: 'keep-added' } as const;
  const changeSet = await app.plan([desired], { settings });
  if (errorsOf(changeSet).some(({ code }) => code === 'kept-field-conflict')) return;
  await apply(changeSet);
  const [{ predicted = desired, keptDrift }] = changeSet.objectChanges;
  expect(comparable(await app.get(desired), desired), 'the keeping prediction').toEqual(comparable(predicted, desired));
  const next = await app.plan([desired], { settings, verifyAll: true });
  const pathsOf = (fields) => fields.map(({ path }) => path).sort();
  expect([changesOf(next), pathsOf(next.objectChanges[0].keptDrift)], 'the next keeping plan').toEqual([
    [],
    pathsOf(keptDrift),
  ]);
}

async function check(
  name: string,
  rounds: { version: KubeObject; edits: Edit[] }[],
  keepFirst: boolean,
): Promise<void> {
  const app = new TestRelease(namespace, name);
  const named = (version: KubeObject, as = name) => ({
    ...version,
    metadata: { ...version.metadata, namespace, name: as },
  });
  for (const [index, { version, edits }] of rounds.entries()) {
    const desired = named(version);
    for (const edit of index === 0 ? [] : edits) await editByHand({ ...edit, version: named(edit.version) });
    if (keepFirst && edits.length > 0) await checkKeeping(app, desired);
    const before = await app.get(desired);
    const changeSet = await app.plan([desired]);
    expect(changesOf(await app.plan([desired], { verifyAll: true })), 'no dry run was skipped wrongly').toEqual(
      changesOf(changeSet),
    );
    await apply(changeSet);

    const live = await app.get(desired);
    const [{ predicted = desired }] = changeSet.objectChanges;
    expect(comparable(live, desired), 'the prediction').toEqual(comparable(predicted, desired));
    if (before && changesOf(changeSet).length === 0)
      expect(contentOf(live), 'nothing unshown').toEqual(contentOf(before));
    expect(changesOf(await app.plan([desired], { verifyAll: true })), 'the next plan').toEqual([]);

    const fresh = await admin.dryRun.create(named(version, `${name}-fresh`));
    const withoutKept = withoutKeptFields(
      live,
      changeSet.objectChanges[0],
      rounds.flatMap((round) => round.edits),
    );
    expect(comparable(withoutKept, desired), 'a fresh install').toEqual(comparable(named(fresh), desired));
  }
  await apply(await app.planUninstall({ consents: { allowDataLoss: true } }));
}

test.each(Object.keys(KINDS))(
  'a %s ends as predicted and as freshly installed, and then plans empty',
  { timeout: 120_000 + CASES * 5000 },
  async (kind) => {
    const version = fc
      .tuple(KINDS[kind], some({ labels: strings, annotations: strings }))
      .map(([found, metadata]) => ({ ...found, metadata }));
    const edits = fc.array(all({ verb: pick('edit', 'patch', 'replace', 'server-side'), version }), { maxLength: 2 });
    // The last round deploys the same version again, so that hand edits alone are what differs.
    const history = fc.tuple(version, version, edits, edits).map(([first, second, some, more]) => [
      { version: first, edits: [] },
      { version: second, edits: some },
      { version: second, edits: more },
    ]);
    const limit = pLimit(4);
    const failures = await Promise.all(
      fc.sample(history, { seed: SEED, numRuns: CASES, unbiased: true }).map((rounds, index) =>
        limit(() => check(`${kind.toLowerCase()}-${index}`, rounds, index % 2 === 1)).then(
          () => [],
          (error) => [Object.assign(error, { message: `case ${index}: ${error.message}\n${JSON.stringify(rounds)}` })],
        ),
      ),
    );
    if (failures.flat().length > 0) throw new AggregateError(failures.flat());
  },
);
