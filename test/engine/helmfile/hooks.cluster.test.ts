import { describe, expect, test } from 'vitest';
import { load, plan } from '../../../src/index.js';
import { BOTH_WAYS, wrapped } from '../../support/both-ways.js';
import { freshNamespace, kubeconfig } from '../../support/cluster.js';
import { revisionsIn } from '../../support/stacks.js';
import { writeFiles } from '../../support/temp.js';
import { ours, project, type Tool, takeLog, theirs, yaml } from './tools.js';

const EVENTS = ['prepare', 'preapply', 'presync', 'preuninstall', 'postuninstall', 'postsync', 'cleanup'];

/** Logs each event, and fails at the one that FAIL names. */
const logger = (who: string, events: string[]) => ({
  events,
  command: 'sh',
  args: [
    '-c',
    'echo "$1 $2" >> log; test "$1" != "$FAIL"',
    'sh',
    `${who}.{{ .Event.Name }}`,
    '{{ .HelmfileCommand }}{{ if .Event.Error }} failed{{ end }}',
  ],
});

/** `web` needs `store`, and `old` stands alone. */
async function site(tool: Tool) {
  const namespace = await freshNamespace('hooks');
  const cwd = project({});
  const declare = (changes: Record<string, object> = {}) => {
    const releases = [{ name: 'store' }, { name: 'web', needs: ['store'] }, { name: 'old' }].map((release) => ({
      ...release,
      namespace,
      chart: './echo',
      hooks: [logger(release.name, EVENTS)],
      ...changes[release.name],
    }));
    writeFiles(cwd, { 'helmfile.yaml': yaml({ hooks: [logger('all', ['prepare', 'cleanup'])], releases }) });
  };
  declare();
  const run = async (line: string, FAIL?: string) => {
    const [command, ...rest] = line.split(' ');
    const oneAtATime = ['list', 'build', 'show-dag'].includes(command) ? [] : ['--concurrency=1'];
    const yes = tool !== theirs && command === 'destroy' ? ['--yes'] : [];
    const { exitCode } = await tool(cwd, [command, ...rest, '--skip-deps', ...oneAtATime, ...yes], { FAIL });
    const log = takeLog(cwd);
    // Between its own first and last hook, helmfile takes the releases in no fixed order: at once where it has no
    // --concurrency, and from a Go map in write-values.
    if (oneAtATime.length === 0 || command === 'write-values')
      log.splice(1, log.length - 2, ...log.slice(1, -1).sort());
    return { line, FAIL, exitCode, log };
  };
  return { namespace, cwd, declare, run };
}

type Site = Awaited<ReturnType<typeof site>>;

/** Runs the same commands with each tool, and expects the same hooks, exit codes and releases. */
async function sameStory(story: (site: Site) => Promise<unknown[]>) {
  const [mine, real, inStack] = await Promise.all(
    [ours, theirs, wrapped].map(async (tool) => {
      const here = await site(tool);
      return [...(await story(here)), Object.keys(await revisionsIn(here.namespace)).sort()];
    }),
  );
  expect(mine).toEqual(real);
  expect(inStack, 'wrapped').toEqual(real);
  expect(JSON.stringify(mine)).toContain('all.prepare');
}

describe("hooks run in helmfile's order", () => {
  test('from the first sync to destroy', () =>
    sameStory(async ({ run, declare }) => {
      const first = await run('sync -l name=old');
      declare({ old: { installed: false } });
      const lines = ['sync', 'status', 'test -l name=web', 'destroy', 'destroy --skip-charts -l name=web'];
      const rest = [];
      for (const line of lines) rest.push(await run(line));
      return [first, ...rest];
    }));

  test('for the commands that need no cluster', () =>
    sameStory(async ({ run, declare }) => {
      declare({ old: { installed: false } });
      const runs = [];
      for (const line of ['template', 'lint -l name=web', 'write-values', 'list', 'build', 'show-dag', 'deps']) {
        runs.push(await run(line));
      }
      return runs;
    }));

  test.each(['all.prepare', 'store.presync', 'store.postsync', 'store.cleanup', 'all.cleanup'])(
    'when %s fails',
    (event) => sameStory(async ({ run }) => [await run('sync -l name=store', event)]),
  );

  test.each(['old.preuninstall', 'old.postuninstall'])('when %s fails', (event) =>
    sameStory(async ({ run }) => [await run('sync -l name=old'), await run('destroy -l name=old', event)]),
  );
});

test('a run that ends early adds to what helmfile runs only the cleanup of what was prepared', async () => {
  const [real, ...mine] = await Promise.all(
    [theirs, ours, wrapped].map(async (tool) =>
      (await site(tool)).run('sync -l name=store -l name=web', 'web.prepare'),
    ),
  );
  const log = [...real.log, 'store.cleanup sync', 'all.cleanup sync failed'];
  expect(mine).toEqual([
    { ...real, log },
    { ...real, log },
  ]);
});

test.each(BOTH_WAYS)('a blocked apply cleans up what it prepared: %s', async (_way, tool) => {
  const { run, declare } = await site(tool);
  declare({ old: { chart: './missing' } });
  const { exitCode, log } = await run('apply -l name=old');
  expect([exitCode, ...log.map((line) => line.split(' ')[0])]).toEqual([
    1,
    'all.prepare',
    'old.prepare',
    'old.cleanup',
    'all.cleanup',
  ]);
});

test('each plan of the library is cleaned up, though none is applied', async () => {
  const { cwd } = await site(ours);
  const stack = await load({ cwd, kubeconfig, selectors: ['name=old'] });
  for (const _ of [1, 2, 3]) await plan(stack);
  await stack.close();
  const once = ['all.prepare apply', 'old.prepare apply', 'old.cleanup apply', 'all.cleanup apply'];
  expect(takeLog(cwd)).toEqual([...once, ...once, ...once]);
});

// helmfile needs the helm-diff plugin for these. The order is what helmfile 1.5.2 logged with it.
test.each(BOTH_WAYS)('diff and apply run hooks in the order that helmfile does: %s', async (_way, tool) => {
  const { run, declare } = await site(tool);
  const logOf = async (line: string, fail?: string) => (await run(line, fail)).log.join(', ');
  const prepared = (command: string) => `all.prepare ${command}, store.prepare ${command}, web.prepare ${command}`;
  const synced = (name: string, between = '') =>
    `${name}.presync sync, ${between}${name}.postsync sync, ${name}.cleanup sync`;
  const preapplied = 'web.preapply apply, store.preapply apply, old.preapply apply';

  expect(await logOf('apply')).toBe(
    `${prepared('apply')}, old.prepare apply, ${preapplied}, ${synced('store')}, ${synced('old')}, ${synced('web')}, all.cleanup apply`,
  );
  expect(await logOf('apply')).toBe(`${prepared('apply')}, old.prepare apply, all.cleanup apply`);

  declare({ old: { installed: false }, web: { values: [{ n: 2 }] } });
  expect(await logOf('diff')).toBe(`${prepared('diff')}, store.cleanup diff, web.cleanup diff, all.cleanup diff`);
  expect(await logOf('apply', 'web.preapply')).toBe(
    `${prepared('apply')}, web.preapply apply, store.cleanup apply, web.cleanup apply, all.cleanup apply failed`,
  );
  const uninstalled = synced('old', 'old.preuninstall sync, old.postuninstall sync, ');
  expect(await logOf('apply')).toBe(
    `${prepared('apply')}, ${preapplied}, ${uninstalled}, ${synced('web')}, store.cleanup apply, all.cleanup apply`,
  );
});
