import { expect, test } from 'vitest';
import { ends, ours, project, succeeds, theirs, yaml } from '../engine/helmfile/tools.js';
import { freshNamespace } from '../support/cluster.js';
import { read, revisionsIn } from '../support/stacks.js';
import { tempFolder } from '../support/temp.js';

test('init in an empty folder gives a stack that plans and applies', async () => {
  const [cwd, namespace] = [tempFolder(), await freshNamespace('init')];
  await succeeds(ours(cwd, ['init']));
  await ends(2, ours(cwd, ['plan', '-n', namespace, '--detailed-exitcode']));
  await succeeds(ours(cwd, ['apply', '-n', namespace]));
  expect((await read(namespace, 'configmaps/hello')).data).toEqual({ greeting: 'Hello from keelson' });
  expect((await ends(1, ours(cwd, ['init']))).stderr).toContain(
    'error: there is a stack here already: keelson.config.ts',
  );
});

test('a rollback names the revision that it restores, apart from its progress', async () => {
  const [cwd, namespace] = [tempFolder(), await freshNamespace('init')];
  const run = (...args) => succeeds(ours(cwd, [...args, '-n', namespace]));
  await succeeds(ours(cwd, ['init']));
  await run('sync');
  await run('sync');
  const { stdout, stderr } = await run('rollback', 'hello');
  expect(stdout).toContain(`${namespace}/hello  rollback: to revision 1\n`);
  expect(stderr).toMatch(/^\n.*: rolling back\n/);
  const { releases } = JSON.parse((await run('rollback', 'hello', '2', '-o', 'json')).stdout);
  expect(releases).toMatchObject([{ lastRevision: { number: 3 }, rollbackTo: 2 }]);
});

test('init around a helmfile changes nothing in the cluster, and scripts keep working', async () => {
  const namespace = await freshNamespace('init');
  const releases = [{ name: 'web', namespace, chart: './echo' }];
  const cwd = project({ 'helmfile.yaml': `environments: { prod: {} }\n---\n${yaml({ releases })}` });
  await succeeds(theirs(cwd, ['-e', 'prod', 'sync', '--skip-deps']));
  await succeeds(ours(cwd, ['init']));
  await ends(0, ours(cwd, ['-e', 'prod', 'apply', '--detailed-exitcode']));
  expect(await revisionsIn(namespace)).toEqual({ web: ['deployed'] });
  await succeeds(ours(cwd, ['-e', 'prod', 'sync']));
  expect(await revisionsIn(namespace)).toEqual({ web: ['superseded', 'deployed'] });
});
