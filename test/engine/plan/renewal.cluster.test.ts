import { describe, expect, test } from 'vitest';
import { formatPlan, planRollback } from '../../../src/index.js';
import { api, helm4 } from '../../support/cluster.js';
import { base64, changedFields, chartOf, deployment, project, template } from '../../support/review-project.js';
import { carryOut, read } from '../../support/stacks.js';

const job = (name: string, events: string) =>
  template(
    'Job',
    name,
    `  annotations: {helm.sh/hook: "${events}", helm.sh/hook-delete-policy: hook-failed}
spec:
  backoffLimit: 0
  template:
    spec: {restartPolicy: Never, containers: [{name: run, image: "run:1"}]}`,
    'batch/v1',
  );
const CONFIG = template('ConfigMap', 'config', 'data: {level: "{{ .Values.level }}"}');
const LOGIN = template(
  'Secret',
  'login',
  'stringData:\n{{ $p := randAlphaNum 16 }}  password: "{{ $p }}"\n  url: "db://{{ $p }}@db"',
);
const HOOKS = {
  'config.yaml': CONFIG,
  'migrate.yaml': job('migrate-{{ randAlphaNum 5 | lower }}', 'pre-install,pre-upgrade'),
  'revert.yaml': job('revert-{{ now | date "150405.000" }}', 'pre-rollback'),
};
const PODS = {
  'config.yaml': CONFIG,
  'login.yaml': LOGIN,
  'app.yaml': deployment('app', {
    annotations: '{roll: "{{ randAlphaNum 8 }}", at: "{{ now | date "15:04:05.000" }}"}',
  }),
};
const start = (templates: Record<string, string>) => project(chartOf(templates, { values: 'level: info' }));

async function jobsIn({ namespace }): Promise<string[]> {
  const { items } = await api('GET', `/apis/batch/v1/namespaces/${namespace}/jobs`);
  return items.map(({ metadata }) => metadata.name.split('-')[0]).sort();
}
const annotationsOf = async ({ namespace }) =>
  (await api('GET', `/apis/apps/v1/namespaces/${namespace}/deployments/app`)).spec.template.metadata.annotations;

describe.concurrent('a new revision', () => {
  test('runs the hooks with generated names that Helm runs, in upgrades and rollbacks', async () => {
    const [ours, theirs] = await Promise.all([start(HOOKS), start(HOOKS)]);
    const byHelm = async () => {
      await helm4(['install', ...theirs.helmArguments]);
      await helm4(['upgrade', ...theirs.helmArguments, '--set', 'level=debug']);
      for (const revision of ['1', '2']) await helm4(['rollback', 'app', revision, '-n', theirs.namespace]);
    };
    const byUs = async () => {
      await ours.deploy();
      await ours.deploy({ level: 'debug' });
      expect((await ours.plan({ level: 'debug' })).hasChanges).toBe(false);
      for (const [revision, level] of [
        [1, {}],
        [2, { level: 'debug' }],
      ] as const) {
        await carryOut(await planRollback(await ours.load(), { release: 'app', revision }));
        expect((await ours.plan(level)).hasChanges).toBe(false);
      }
    };
    await Promise.all([byHelm(), byUs()]);
    expect(await jobsIn(theirs)).toEqual(['migrate', 'migrate', 'revert', 'revert']);
    expect(await jobsIn(ours)).toEqual(await jobsIn(theirs));

    expect((await theirs.plan({ level: 'debug' })).hasChanges).toBe(false);
    await theirs.kubectl('delete', 'configmap', 'config');
    const { plan } = await theirs.deploy({ level: 'debug' });
    expect(plan.releases[0].reasons).toEqual(['drift']);
    expect(await jobsIn(theirs)).toEqual(['migrate', 'migrate', 'migrate', 'revert', 'revert']);
  });

  test('restarts pods by their random annotations when the config changes, and not for drift', async () => {
    const app = await start(PODS);
    await app.deploy();
    const [first, login] = [await annotationsOf(app), await app.secret('login')];
    const { plan } = await app.deploy({ level: 'debug' });
    expect(formatPlan(plan)).toContain("gets a new value of randAlphaNum, since the release's config changed");
    const second = await annotationsOf(app);
    expect([second.roll === first.roll, second.at === first.at]).toEqual([false, false]);
    expect(await app.secret('login')).toEqual(login);
    expect((await app.plan({ level: 'debug' })).hasChanges).toBe(false);

    await app.kubectl('patch', 'configmap', 'config', '-p', '{"data":{"level":"by hand"}}');
    expect(changedFields(await app.deploy({ level: 'debug' }))).toEqual(['ConfigMap/config data.level']);
    const password = 'a longer password, set by hand: ü';
    await app.kubectl('patch', 'secret', 'login', '-p', JSON.stringify({ data: { password: base64(password) } }));
    const rotated = await app.deploy({ level: 'debug' });
    expect(changedFields(rotated)).toEqual(['Secret/login data.url']);
    expect(JSON.stringify(rotated.plan)).not.toContain('longer password');
    expect(await app.secret('login')).toEqual({ password, url: `db://${password}@db` });
    expect((await app.plan({ level: 'debug' })).hasChanges).toBe(false);

    await carryOut(await planRollback(await app.load(), { release: 'app', revision: 1 }));
    expect(await annotationsOf(app)).toEqual(first);
    expect(changedFields(await app.plan())).toEqual([]);
  });

  test('is bound by a saved plan, and is not planned otherwise under the lock', async () => {
    const task = job('task-{{ randAlphaNum 5 | lower }}', '').replace(/ {2}annotations.*\n/, '');
    const app = await start({ ...HOOKS, ...PODS, 'task.yaml': task });
    await app.deploy();
    const reviewed = JSON.parse(JSON.stringify((await app.plan({ level: 'debug' })).plan));
    await expect(app.deploy({ level: 'warn' }, { reviewed })).rejects.toMatchObject({ code: 'plan-outdated' });
    const { plan } = await app.deploy({ level: 'debug' }, { reviewed });
    const [{ hooks, objects }] = plan.releases;
    await api('GET', `/apis/batch/v1/namespaces/${app.namespace}/jobs/${hooks[0].name}`);
    const shown = objects.find(({ kind }) => kind === 'Deployment').changes.find(({ path }) => path.endsWith('roll'));
    expect((await annotationsOf(app)).roll).toBe(shown.after);
    expect(
      objects
        .filter(({ kind }) => kind === 'Job')
        .map(({ action }) => action)
        .sort(),
    ).toEqual(['create', 'delete']);
    expect((await read(app.namespace, 'configmaps/config')).data.level).toBe('debug');
    expect((await app.plan({ level: 'debug' })).hasChanges).toBe(false);
  });

  test('does not run an install hook again that succeeded before the install failed', async () => {
    const failing = job('check-{{ randAlphaNum 5 | lower }}', 'post-install').replace('run:1', '{{ .Values.check }}');
    const seeds = ['a', 'b'].map((name) => job(`seed-${name}{{ randAlphaNum 5 | lower }}`, 'pre-install'));
    const app = await start({ 'seed.yaml': seeds.join('---\n'), 'check.yaml': failing });
    expect((await app.tryDeploy({ check: 'simulate/fail' })).outcomes).toEqual({ app: 'failed' });
    await app.deploy({ check: 'check:1' });
    expect(await jobsIn(app)).toEqual(['check', 'seed', 'seed']);
  });
});
