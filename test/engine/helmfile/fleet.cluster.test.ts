import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { wrapped } from '../../support/both-ways.js';
import { type Access, api, cluster, eventually, kubeconfigFor, request } from '../../support/cluster.js';
import { type SecondCluster, startSecondCluster } from '../../support/second-cluster.js';
import { revisionsIn } from '../../support/stacks.js';
import { tempFolder } from '../../support/temp.js';
import { ends, ours } from './tools.js';

const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

let production: SecondCluster;
const staging = cluster;

beforeAll(async () => {
  production = await startSecondCluster();
});
afterAll(() => production.stop());

/** A copy of the example. The current context is always staging. */
function fleet(folder: string) {
  const root = tempFolder();
  cpSync(fileURLToPath(new URL('../../../examples/helmfile-fleet', import.meta.url)), root, { recursive: true });
  const KUBECONFIG = kubeconfigFor({ ...staging, context: 'staging' }, { ...production, context: 'production' });
  return {
    /** A plan writes nothing, so it is also made for the wrapped helmfile, and must end the same way. */
    async run(exitCode: number, line: string) {
      const tools = line.includes(' diff ') ? [ours, wrapped] : [ours];
      const runs = tools.map((tool) => ends(exitCode, tool(path.join(root, folder), line.split(' '), { KUBECONFIG })));
      return (await Promise.all(runs))[0];
    },
    edit(file: string, from: string, to: string) {
      writeFileSync(path.join(root, file), readFileSync(path.join(root, file), 'utf8').replace(from, to));
    },
  };
}

/** The fields of a CRD's `spec`, or `undefined` where the cluster lacks it. */
async function fieldsOf(plural: string, access: Access) {
  const { status, body } = await request('GET', `${CRDS}/${plural}.fleet.example.com`, undefined, access);
  return status === 200
    ? Object.keys(body.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties)
    : undefined;
}

const replicasIn = async (access: Access) =>
  (await api('GET', '/apis/apps/v1/namespaces/certificates/deployments/certificates', undefined, access)).spec.replicas;

const NEW_FIELD = ['email:', 'server: { type: string }\n                email:'] as const;

test('each environment gets its own releases, CRDs are upgraded with no hook, and installed: false uninstalls', async () => {
  const { run, edit } = fleet('.');
  expect((await run(2, '-e production diff --detailed-exitcode')).stdout).toContain('schedules.fleet.example.com');
  expect(await fieldsOf('schedules', production)).toBeUndefined();
  await Promise.all([run(0, '-e production apply'), run(0, '-e staging apply')]);
  expect([await replicasIn(staging), await replicasIn(production)]).toEqual([1, 2]);
  expect([await revisionsIn('backups', staging), await revisionsIn('backups', production)]).toEqual([
    {},
    { backups: ['deployed'] },
  ]);
  await run(0, '-e production diff --detailed-exitcode');

  edit('charts/certificates/crds/issuers.yaml', ...NEW_FIELD);
  edit('production/helmfile.yaml', 'installed: true', 'installed: false');
  const { releases } = JSON.parse((await run(2, '-e production diff --detailed-exitcode --output json')).stdout);
  expect(releases).toMatchObject([
    { name: 'backups', action: 'uninstall' },
    { name: 'certificates', objects: [{ name: 'issuers.fleet.example.com', action: 'update' }] },
  ]);
  expect(JSON.stringify(releases[1].objects[0].changes)).toContain('server');
  await run(0, '-e production apply');
  expect([await fieldsOf('issuers', staging), await fieldsOf('issuers', production)]).toEqual([
    ['email'],
    ['email', 'server'],
  ]);
  expect(await revisionsIn('backups', production)).toEqual({});
  await run(0, '-e production diff --detailed-exitcode');

  await Promise.all([run(0, '-e production destroy --yes'), run(0, '-e staging destroy --yes')]);
  // As in Helm, crds/ outlive their release.
  await api('DELETE', `${CRDS}/issuers.fleet.example.com`, undefined, staging);
  await api('DELETE', CRDS, undefined, production);
  await eventually(async () => (await api('GET', CRDS, undefined, production)).items).toEqual([]);
  await eventually(() => fieldsOf('issuers', staging)).toBeUndefined();
});

test("the variant's hooks show, apply and delete the CRDs in the release's cluster", async () => {
  const { run, edit } = fleet('with-hooks');
  expect((await run(0, '-e production apply')).stderr).toContain('schedules.fleet.example.com serverside-applied');
  expect([await fieldsOf('schedules', staging), await fieldsOf('schedules', production)]).toEqual([
    undefined,
    ['cron'],
  ]);

  edit('charts/certificates/crds/issuers.yaml', ...NEW_FIELD);
  edit('with-hooks/production/helmfile.yaml', 'installed: true', 'installed: false');
  expect((await run(0, '-e production apply')).stderr).toMatch(/\+ +server:/);
  expect(await fieldsOf('issuers', production)).toEqual(['email', 'server']);
  expect(await fieldsOf('schedules', production)).toBeUndefined();
  await run(0, '-e production diff --detailed-exitcode');

  await run(0, '-e staging apply');
  expect(await replicasIn(staging)).toBe(1);
  await run(0, '-e staging destroy --yes');
  expect([await fieldsOf('issuers', staging), await fieldsOf('issuers', production)]).toEqual([
    undefined,
    ['email', 'server'],
  ]);
});
