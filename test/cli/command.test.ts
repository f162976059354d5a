import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { describeEvent } from '../../src/cli/progress-words.js';
import { keelson } from '../support/keelson.js';
import { tempFolder } from '../support/temp.js';

const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));

const project = () =>
  tempFolder({
    'keelson.config.ts': `import { chart, defineStack } from 'keelson';
      export default defineStack({ name: 'shop', releases: [
        chart({ name: 'web', namespace: 'shop', chart: './app', labels: { tier: 'front' }, needs: ['api'] }),
        chart({ name: 'api', namespace: 'shop', chart: './app' }),
      ] });`,
    'app/Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n',
    'app/values.yaml': 'greeting: hello\n',
    'app/crds/things.yaml':
      'apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: things.example.com}\n',
    'app/templates/map.yaml':
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }} }\ndata: {greeting: {{ .Values.greeting }} }\n',
  });

test('--version prints the version alone', async () => {
  expect(await keelson(['--version'])).toEqual({ exitCode: 0, stdout: `${version}\n`, stderr: '' });
});

test('help lists the commands, and a command its flags', async () => {
  expect((await keelson([])).stdout).toMatch(/^ {2}plan, diff +show what apply would do$/m);
  expect((await keelson(['help', 'apply'])).stdout).toMatch(/^ {2}--allow-data-loss\[=RELEASE\[\/KIND\/NAME\]\] /m);
});

test('list shows releases after those they need', async () => {
  expect((await keelson(['list'], { cwd: project() })).stdout).toBe(
    [
      'NAME  NAMESPACE  CONTEXT  INSTALLED  SOURCE  VERSION  NEEDS  LABELS',
      'api   shop       -        true       app     -        -      -',
      'web   shop       -        true       app     -        api    tier=front',
      '',
    ].join('\n'),
  );
});

test('types says when the project lacks the package that they extend', async () => {
  const stack = `import { defineStack, manifests } from 'keelson';
    const objects = [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } }];
    export default defineStack({ releases: [manifests({ name: 'a', objects })] });`;
  const root = tempFolder({
    'bare/keelson.config.ts': stack,
    'full/stack/keelson.config.ts': stack,
    'full/node_modules/keelson/package.json': '{}',
  });
  const [bare, full] = await Promise.all(
    ['bare', 'full/stack'].map((at) => keelson(['types'], { cwd: `${root}/${at}` })),
  );
  expect(bare.stderr).toContain('once keelson is installed in this project');
  expect(full.stderr).toBe('Wrote the types of 0 charts and 0 CRDs to keelson.types.d.ts.\n');
});

test('render has crds/, and template only on request', async () => {
  const cwd = project();
  const hasCrds = async (...args) =>
    (await keelson([...args, 'web', './app'], { cwd })).stdout.includes('things.example.com');
  expect(await Promise.all([hasCrds('render'), hasCrds('template'), hasCrds('template', '--include-crds')])).toEqual([
    true,
    false,
    true,
  ]);
});

test('results go to standard output and warnings to standard error; --strict makes them fail', async () => {
  const cwd = project();
  const args = ['template', '-l', 'tier=front', '--set', 'greting=hi'];
  const { exitCode, stdout, stderr } = await keelson(args, { cwd });
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/^---\n# Source: app\/templates\/map.yaml\n.*greeting: hello }\n$/s);
  expect(stderr).toMatch(/^warning: .*greting \[unused-value\]/);
  expect(await keelson([...args, '--strict'], { cwd })).toMatchObject({ exitCode: 1, stdout: '' });
});

test('a selector that matches nothing exits with 3, unless that is allowed', async () => {
  const cwd = project();
  const args = ['render', '-l', 'name=shop'];
  expect(await keelson(args, { cwd })).toMatchObject({
    exitCode: 3,
    stderr: expect.stringContaining('no release matches -l name=shop'),
  });
  expect(await keelson([...args, '--allow-no-matching-release'], { cwd })).toMatchObject({ exitCode: 0, stdout: '' });
});

test('with no stack file the error says how to get one', async () => {
  const { exitCode, stderr } = await keelson(['plan']);
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/^error: there is no keelson.config.ts and no helmfile in .*\n {2}hint: .*keelson init.*\n$/);
});

test.each([
  ['--log-level', 'loud', 'choose one of: debug, info, warn'],
  ['--track-mode', 'kubedgo', 'choose one of: helm, helm-legacy, kubedog'],
])('%s refuses a value that helmfile does not know', async (flag, value, hint) => {
  const { exitCode, stderr } = await keelson(['apply', flag, value]);
  expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: expect.stringContaining(hint) });
});

test('`sandbox` tells of a flag that its action does not use', async () => {
  const { stderr } = await keelson(['sandbox', 'down', '--audit', '--dir', tempFolder()]);
  expect(stderr).toContain('--audit has no effect: `sandbox down` does not use it');
});

test("--hide-notes hides a chart's notes, and not the log of a pod that is named like them", () => {
  const show = (source) => describeEvent({ type: 'output', source, text: 'hi' }, { flags: { 'hide-notes': true } });
  expect(show('notes').text).toBeUndefined();
  expect(show('Pod shop/notes-migrate, container db')).toEqual({
    weight: 'alert',
    text: 'Pod shop/notes-migrate, container db:\n  | hi',
  });
});
