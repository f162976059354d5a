import { chmodSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { runProgram } from '../../../src/core/system/program.js';
import { apply, load, plan } from '../../../src/index.js';
import { BOTH_WAYS } from '../../support/both-ways.js';
import { freshNamespace, kubeconfig } from '../../support/cluster.js';
import { pathWithPrograms, programs } from '../../support/programs.js';
import { read } from '../../support/stacks.js';
import { tempFolder, writeFiles } from '../../support/temp.js';
import { VALS } from '../../support/vals.js';
import { ends, ours, project, succeeds, takeLog, theirs, yaml } from '../helmfile/tools.js';

const shell = (event: string, script: string) => ({ events: [event], command: 'sh', args: ['-c', script] });
const askDb = (flags = '') =>
  `{{ exec "sh" (list "-c" (print "echo exec >> log; kubectl get cm db ${flags} -o jsonpath={.data.values} -n " .Release.Namespace)) | quote }}`;

function withVals() {
  const folder = tempFolder({ vals: VALS });
  chmodSync(path.join(folder, 'vals'), 0o755);
  return { PATH: folder + path.delimiter + pathWithPrograms() };
}

/** `app` needs `db`. */
async function site(files: Record<string, string>, { db = {}, app = {} } = {}) {
  const namespace = await freshNamespace('late');
  const releases = [
    { name: 'db', values: ['db.yaml'], ...db },
    { name: 'app', needs: ['db'], values: ['app.yaml.gotmpl'], ...app },
  ].map((release) => ({ namespace, chart: './echo', ...release }));
  const cwd = project({ 'helmfile.yaml': yaml({ releases }), 'db.yaml': 'port: 1', ...files });
  const values = async (name = 'app') =>
    JSON.parse((await read(namespace, `configmaps/${name}`))?.data.values ?? 'null');
  return { namespace, cwd, values };
}

const CASES = [
  [
    'an exec that finds nothing at first',
    { 'app.yaml.gotmpl': `db: ${askDb('--ignore-not-found')}` },
    {},
    'values-not-final',
  ],
  ['an exec that fails at first', { 'app.yaml.gotmpl': `db: ${askDb()}` }, {}, 'planned-after-hooks'],
  [
    'a reference to a file that a hook writes',
    { 'app.yaml.gotmpl': 'db: ref+file://made.txt' },
    { db: { hooks: [shell('postsync', 'tr -dc a-z0-9 < db.yaml > made.txt')] } },
    'planned-after-hooks',
  ],
  [
    'a values file that a hook writes',
    {},
    { db: { hooks: [shell('postsync', 'cp db.yaml made.yaml')] }, app: { values: ['made.yaml'] } },
    'planned-after-hooks',
  ],
] as const;

describe('values that depend on a needed release are those of helmfile sync', () => {
  test.for(CASES)('%s', async ([, files, keys, code]) => {
    const [real, ...mine] = await Promise.all(
      [theirs, ...BOTH_WAYS.map(([, tool]) => tool)].map(async (tool) => {
        const { cwd, values } = await site(files, keys);
        const deploy = () => succeeds(tool(cwd, tool === theirs ? ['sync', '--skip-deps'] : ['apply'], withVals()));
        const { stdout, stderr } = await deploy();
        const first = await values();
        writeFiles(cwd, { 'db.yaml': 'port: 2' });
        await deploy();
        if (tool !== theirs) {
          expect(stdout + stderr).toContain(`[${code}]`);
          await succeeds(tool(cwd, ['plan', '--detailed-exitcode'], withVals()));
        }
        return [first, await values()];
      }),
    );
    expect(real[0]).not.toEqual(real[1]);
    expect(mine).toEqual([real, real]);
  });
});

describe('reading values again', () => {
  test('runs a program only after something has happened, and keeps what was generated', async () => {
    vi.stubEnv('PATH', pathWithPrograms());
    vi.stubEnv('KUBECONFIG', kubeconfig);
    const { namespace, cwd, values } = await site({
      'app.yaml.gotmpl': `db: ${askDb('--ignore-not-found')}\nrolled: {{ randAlpha 12 }}`,
      'echo/templates/id.yaml':
        'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-id\ndata:\n  id: {{ randAlpha 12 }}',
    });
    const stack = await load({ cwd, kubeconfig });
    const prepared = await plan(stack);
    const planned = Object.fromEntries(prepared.plan.releases[1].objects.map(({ name, body }) => [name, body.data]));
    const asked = [];
    await apply(prepared, { approveReplan: ({ name }) => asked.push(name) > 0 });
    expect([takeLog(cwd), asked]).toEqual([['exec', 'exec'], ['app']]);
    expect(await values()).toEqual({ db: '{"port":1}', rolled: JSON.parse(planned.app.values).rolled });
    expect((await read(namespace, 'configmaps/app-id')).data).toEqual(planned['app-id']);

    const next = await plan(stack);
    await apply(next);
    await stack.close();
    expect([takeLog(cwd), next.plan.problems]).toEqual([['exec'], []]);
  });

  test('masks a secret that a presync brings, and stops under a saved plan', async () => {
    const hooks = [shell('presync', 'cp next.txt token.txt')];
    const files = {
      'app.yaml.gotmpl': 'note: ref+file://token.txt',
      'token.txt': 'first-text',
      'next.txt': 'second-text',
    };
    const { cwd, values } = await site(files, { app: { hooks } });
    writeFiles(cwd, { 'plan.json': (await succeeds(ours(cwd, ['plan', '-o', 'json'], withVals()))).stdout });
    const stopped = await ends(1, ours(cwd, ['apply', '--plan', 'plan.json'], withVals()));
    expect(stopped.stdout + stopped.stderr).toContain('plan-outdated');
    expect(await values()).toBeNull();

    writeFiles(cwd, { 'next.txt': 'third-text' });
    const done = await succeeds(ours(cwd, ['apply'], withVals()));
    expect(await values()).toEqual({ note: 'third-text' });
    expect(stopped.stdout + stopped.stderr + done.stdout + done.stderr).not.toMatch(/(first|second|third)-text/);
  });

  test('decrypts a secrets file again that a hook has replaced', async () => {
    const key = await runProgram(programs.ageKeygen, []);
    const [recipient] = /age1\w+/.exec(key);
    const encrypt = (text: string) =>
      runProgram(programs.sops, ['--encrypt', '--age', recipient, 'a.yaml'], { cwd: tempFolder({ 'a.yaml': text }) });
    const { cwd, values } = await site(
      { 'secrets.yaml': await encrypt('note: first-text'), 'next.yaml': await encrypt('note: second-text') },
      {
        db: { hooks: [shell('postsync', 'cp next.yaml secrets.yaml')] },
        app: { values: [], secrets: ['secrets.yaml'] },
      },
    );
    const { stdout, stderr } = await succeeds(ours(cwd, ['apply'], { SOPS_AGE_KEY: key }));
    expect(await values()).toEqual({ note: 'second-text' });
    expect(stdout + stderr).not.toMatch(/(first|second)-text/);
  });

  test('finds the manifest that a preapply changes', async () => {
    const manifest = (n: number) =>
      yaml({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'app' }, data: { values: `${n}` } });
    const { cwd, values } = await site(
      { 'plain/app.yaml': manifest(1), 'next.yaml': manifest(2) },
      {
        db: { hooks: [shell('preapply', 'cp next.yaml plain/app.yaml')] },
        app: { chart: './plain', values: [], needs: [] },
      },
    );
    await succeeds(ours(cwd, ['apply']));
    expect(await values()).toBe(2);
  });

  test('does not deploy an edit that was made after the plan', async () => {
    const { cwd, values } = await site(
      { 'app.yaml.gotmpl': 'size: 1' },
      { app: { hooks: [shell('presync', 'true')] } },
    );
    const stack = await load({ cwd, kubeconfig });
    const prepared = await plan(stack);
    writeFiles(cwd, { 'app.yaml.gotmpl': 'size: 2' });
    const codes = [];
    await apply(prepared, { onEvent: (event) => event.type === 'problem' && codes.push(event.problem.code) });
    await stack.close();
    expect([await values(), codes]).toEqual([{ size: 1 }, ['values-not-final']]);
  });

  test("does not miss a shared file that another release's cleanup has removed", async () => {
    const hooks = [
      shell('prepare', 'cp db.yaml open.yaml'),
      shell('presync', 'true'),
      shell('cleanup', 'rm -f open.yaml'),
    ];
    const keys = { hooks, values: ['open.yaml'], needs: [] };
    const { cwd, values } = await site({}, { db: keys, app: keys });
    await succeeds(ours(cwd, ['sync', '--concurrency=1']));
    expect([await values('db'), await values()]).toEqual([{ port: 1 }, { port: 1 }]);
  });

  test.for([
    ['a file is missing and no hook runs', {}, {}, 'file-not-found'],
    [
      'a program fails and nothing comes before it',
      { 'app.yaml.gotmpl': `db: ${askDb()}` },
      { needs: [] },
      'program-failed',
    ],
    [
      'the chart fails though the program answered',
      {
        'app.yaml.gotmpl': 'a: {{ exec "echo" (list "b") }}',
        'echo/templates/no.yaml': '{{ if .Values.a }}{{ fail "no" }}{{ end }}',
      },
      {},
      'template-failed',
    ],
  ] as const)('is no reason to wait where %s', async ([, files, app, code]) => {
    const { cwd, values } = await site(files, { app });
    const { stdout, stderr } = await ends(1, ours(cwd, ['apply']));
    expect(stdout + stderr).toContain(`[${code}]`);
    expect(await values('db')).toBeNull();
  });
});
