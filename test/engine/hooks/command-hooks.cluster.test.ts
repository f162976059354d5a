import { describe, expect, test } from 'vitest';
import { freshNamespace, kubectl } from '../../support/cluster.js';
import { read } from '../../support/stacks.js';
import { writeFiles } from '../../support/temp.js';
import { ends, ours, project, succeeds, theirs, yaml } from '../helmfile/tools.js';

const hook = (event: string, ...args: string[]) => ({
  events: [event],
  command: 'kubectl',
  args: [...args, '--namespace', '{{ .Release.Namespace }}'],
});
const patching = (event: string, data: object) =>
  hook(event, 'patch', 'cm', 'web', '-p', JSON.stringify({ data }, null, 1));
const makingSecret = (event: string) =>
  hook(event, 'create', 'secret', 'generic', 'login', '--from-literal=user=app-user');

/** A project whose chart `./app` has a ConfigMap `web` with this text under `data`. */
async function projectWith(data: string, releases: object[], more = {}) {
  const namespace = await freshNamespace('commands');
  const cwd = project({
    'helmfile.yaml': yaml({ releases: releases.map((keys) => ({ name: 'web', chart: './app', namespace, ...keys })) }),
    'app/Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n',
    'app/templates/web.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n${data}\n`,
    ...more,
  });
  return { namespace, cwd, data: async () => (await read(namespace, 'configmaps/web'))?.data };
}

describe.concurrent("what a release's commands change", () => {
  test.for(['postsync', 'cleanup'])('stays as under helmfile after a %s, until someone edits it', async (event) => {
    const hooks = [patching(event, { mode: 'tuned', added: 'yes' })];
    const [mine, oracle] = await Promise.all([1, 2].map(() => projectWith('  mode: plain', [{ hooks }])));
    await Promise.all([succeeds(ours(mine.cwd, ['apply'])), succeeds(theirs(oracle.cwd, ['sync']))]);
    expect(await mine.data()).toEqual(await oracle.data());
    await succeeds(ours(mine.cwd, ['plan', '--detailed-exitcode']));

    await kubectl(['patch', 'cm', 'web', '-n', mine.namespace, '-p', '{"data":{"mode":"typo"}}']);
    const { stdout } = await ends(2, ours(mine.cwd, ['drift']));
    expect(stdout).toContain('typo');
    expect(stdout).not.toMatch(/added: /);
  });

  test.for(['presync', 'preapply'])(
    'is written over after a %s where the chart sets it, even under a saved plan',
    async (event) => {
      const { namespace, cwd, data } = await projectWith('  mode: plain\n  size: {{ .Values.size | quote }}', [{}], {
        'next.yaml': yaml({
          releases: [
            {
              name: 'web',
              chart: './app',
              values: [{ size: 2 }],
              hooks: [patching(event, { mode: 'maintenance', added: 'yes' })],
            },
          ],
        }),
      });
      await succeeds(ours(cwd, ['apply']));
      const next = ['-f', 'next.yaml', '-n', namespace];
      writeFiles(cwd, { 'plan.json': (await succeeds(ours(cwd, [...next, 'plan', '-o', 'json']))).stdout });
      await succeeds(ours(cwd, [...next, 'apply', '--plan', 'plan.json']));
      expect(await data()).toEqual({ mode: 'plain', size: '2', added: 'yes' });
      await succeeds(ours(cwd, [...next, 'plan', '--detailed-exitcode']));
    },
  );
});

describe.concurrent('a chart that needs what a hook creates', () => {
  const lookup = '{{- $login := lookup "v1" "Secret" .Release.Namespace "login" }}';
  const needsLogin = `${lookup}\n{{- $user := dig "data" "user" "" $login }}\n  known: {{ required "no login" $user | empty | not | quote }}`;

  test('is planned after its presync, as helmfile sync renders it', async () => {
    const releases = [{ hooks: [makingSecret('presync')] }];
    const [mine, oracle] = await Promise.all([1, 2].map(() => projectWith(needsLogin, releases)));
    const { stdout, stderr } = await ends(2, ours(mine.cwd, ['plan', '--detailed-exitcode']));
    expect(stdout + stderr).toMatch(/\[planned-after-hooks\].*no login/s);
    expect(await read(mine.namespace, 'secrets/login')).toBeUndefined();
    await Promise.all([succeeds(ours(mine.cwd, ['sync'])), succeeds(theirs(oracle.cwd, ['sync']))]);
    expect([await mine.data(), await oracle.data()]).toEqual([{ known: 'true' }, { known: 'true' }]);
  });

  test('is planned after the preapply of a release that it needs, and gets no consent by that', async () => {
    const releases = [{ name: 'base', chart: './echo', hooks: [makingSecret('preapply')] }, { needs: ['base'] }];
    const { namespace, cwd, data } = await projectWith(needsLogin, releases);
    await kubectl(['create', 'cm', 'web', '-n', namespace, '--from-literal=known=precious']);
    const { stdout, stderr } = await ends(1, ours(cwd, ['apply']));
    expect(stdout + stderr).toContain('--take-ownership=web/ConfigMap/web');
    expect(await data()).toEqual({ known: 'precious' });
  });

  const unset = '  size: {{ required "set size" .Values.size }}';
  test.for([
    ['no hook runs before it', needsLogin, [], 'no login'],
    ['the error has nothing to do with its lookup', `${lookup}\n${unset}`, [makingSecret('presync')], 'set size'],
    ['another error lies behind that one', `${needsLogin}\n${unset}`, [makingSecret('presync')], 'set size'],
  ] as const)('blocks the plan where %s', async ([, template, hooks, message]) => {
    const { namespace, cwd } = await projectWith(template, [{ hooks }]);
    const { stdout, stderr } = await ends(1, ours(cwd, ['apply']));
    expect(stdout + stderr).toContain(message);
    expect(await read(namespace, 'secrets/login')).toBeUndefined();
  });
});
