import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { tryProgram } from '../../../src/core/system/program.js';
import { freshNamespace, kubeconfig } from '../../support/cluster.js';
import { bundleFolder } from '../../support/keelson.js';
import { revisionsIn } from '../../support/stacks.js';
import { tempFolder } from '../../support/temp.js';

/** Runs a program on the bundled library. It must end by itself, and only its own `report` may be printed. */
async function runBot(body: string, KUBECONFIG: string) {
  const source = `import * as keelson from '${pathToFileURL(path.join(bundleFolder(), 'index.js'))}';
const { apply, defineStack, load, manifests, plan, render } = keelson;
const pod = (name, image) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec: { containers: [{ name, image }] } });
const report = (value) => console.log(JSON.stringify(value));
${body}`;
  const cwd = tempFolder({ 'bot.mjs': source });
  const options = { cwd, env: { KUBECONFIG, HOME: cwd }, signal: AbortSignal.timeout(60_000) };
  const { exitCode, stdout, stderr } = await tryProgram(process.execPath, ['bot.mjs'], options);
  expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: '' });
  return JSON.parse(stdout);
}

test('a definition renders with no cluster and no kubeconfig', async () => {
  const body = `const transforms = [keelson.addNodeSelector({ pool: 'batch' })];
const definition = defineStack({ releases: [manifests({ name: 'a', objects: [pod('a', 'web:1')], transforms })] });
report((await render(await load({ definition }))).releases[0].objects);`;
  expect(await runBot(body, '')).toMatchObject([{ kind: 'Pod', spec: { nodeSelector: { pool: 'batch' } } }]);
});

test('plan and apply tell of their progress, print nothing, and leave nothing running', async () => {
  const namespace = await freshNamespace('library');
  const body = `const releases = [manifests({ name: 'a', namespace: '${namespace}', wait: true, objects: [pod('a', 'web:1')] })];
const events = [];
const stack = await load({ definition: defineStack({ releases }), onEvent: ({ type }) => events.push(type) });
const { succeeded } = await apply(await plan(stack));
report({ succeeded, events });`;
  const { succeeded, events } = await runBot(body, kubeconfig);
  expect(succeeded).toBe(true);
  expect([...events.slice(0, 2), events.at(-1)]).toEqual(['planning', 'release-started', 'release-finished']);
});

test('an abort stops a wait, skips the rest, and leaves no pending revision', async () => {
  const namespace = await freshNamespace('library');
  const body = `const common = { namespace: '${namespace}', wait: true };
const definition = defineStack({ releases: [
  manifests({ ...common, name: 'a', objects: [pod('a', 'simulate/never-ready')] }),
  manifests({ ...common, name: 'b', needs: ['a'], objects: [pod('b', 'web:1')] }),
] });
const stop = new AbortController();
const stack = await load({ definition, signal: stop.signal, onEvent: ({ type }) => type === 'waiting' && stop.abort() });
const { releases } = await apply(await plan(stack));
report({ outcomes: releases.map(({ outcome }) => outcome), later: await plan(stack).catch(({ name }) => name) });`;
  expect(await runBot(body, kubeconfig)).toEqual({ outcomes: ['failed', 'skipped'], later: 'AbortError' });
  expect(await revisionsIn(namespace)).toEqual({ a: ['failed'] });
});
