import { readdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { initStack } from '../../src/definition/init.js';
import { loadStack } from '../../src/engine/load/load-stack.js';
import { findStackFile } from '../../src/stack/find-stack-file.js';
import { failureOf } from '../support/failure.js';
import { keelson } from '../support/keelson.js';
import { ECHO_CHART, loadFiles, renderRelease, runOptions, stackFile } from '../support/stack.js';
import { tempFolder } from '../support/temp.js';

afterEach(() => vi.unstubAllEnvs());

const ONE = stackFile("export default defineStack({ releases: [chart({ name: 'web', chart: './chart' })] });");

describe('finding the stack file', () => {
  test.each([
    [['keelson.config.ts', 'helmfile.yaml'], undefined, 'keelson.config.ts', 'typescript'],
    [['helmfile.d/a.yaml'], undefined, 'helmfile.d', 'helmfile'],
    [['keelson.config.ts', 'other.yaml'], 'other.yaml', 'other.yaml', 'helmfile'],
    [['deploy/keelson.config.ts'], 'deploy', 'deploy/keelson.config.ts', 'typescript'],
  ])('among %j with -f %s', (names, file, found, format) => {
    const cwd = tempFolder(Object.fromEntries(names.map((name) => [name, ''])));
    expect(findStackFile({ cwd, file })).toEqual({ file: path.join(cwd, found), format });
  });

  test('HELMFILE_FILE_PATH acts as -f, also beside a stack file', () => {
    const cwd = tempFolder({ 'keelson.config.ts': '', 'preview.yaml': '' });
    const found = (file?: string) => path.basename(findStackFile({ cwd, file }).file);
    vi.stubEnv('HELMFILE_FILE_PATH', 'preview.yaml');
    expect([found(), found('keelson.config.ts')]).toEqual(['preview.yaml', 'keelson.config.ts']);
    vi.stubEnv('HELMFILE_FILE_PATH', 'absent.yaml');
    expect(found).toThrow('does not exist');
    vi.stubEnv('HELMFILE_FILE_PATH', '');
    expect(found()).toBe('keelson.config.ts');
  });

  test('none, or two helmfiles, is an error', async () => {
    expect((await failureOf(() => loadFiles({}))).code).toBe('stack-not-found');
    expect((await failureOf(() => loadFiles({ 'helmfile.yaml': '', 'helmfile.d/a': '' }))).code).toBe(
      'stack-ambiguous',
    );
  });
});

describe('importing keelson', () => {
  test.each(['keelson.config.ts', 'keelson.config.mjs', 'keelson.config.js'])(
    '%s needs nothing installed',
    async (name) => {
      const stack = await loadFiles({ [name]: ONE, 'package.json': '{"type":"module"}' });
      expect(stack.releases.map((release) => [release.name, release.declaredAt])).toEqual([
        ['web', { file: stack.file, line: 2 }],
      ]);
    },
  );

  test('the bundled command serves a project where keelson is not installed', async () => {
    const cwd = tempFolder({ ...ECHO_CHART, 'keelson.config.ts': ONE });
    expect(await keelson(['render'], { cwd })).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('name: web'),
    });
  });

  test('the running copy wins over one in the project, also for imported files', async () => {
    const stack = await loadFiles({
      'keelson.config.ts': "export { default } from './lib/stack.js';",
      'lib/stack.ts': ONE,
      'node_modules/keelson/index.js': "throw new Error('the wrong copy')",
    });
    expect(stack.releases[0].source.chart).toBe(path.join(path.dirname(stack.file), 'chart'));
  });

  test("the compiled file is kept in keelson's cache, and an edit is seen by the next load", async () => {
    const cache = tempFolder();
    vi.stubEnv('KEELSON_CACHE_HOME', cache);
    const cwd = tempFolder({ 'keelson.config.ts': ONE });
    await loadStack({ cwd, ...runOptions() });
    writeFileSync(path.join(cwd, 'keelson.config.ts'), ONE.replace("'web'", "'api'"));
    expect((await loadStack({ cwd, ...runOptions() })).releases[0].name).toBe('api');
    expect([readdirSync(cwd), readdirSync(path.join(cache, 'stack-files')).length]).toEqual([['keelson.config.ts'], 1]);
  });
});

describe('a broken stack file', () => {
  test.each([
    ['a syntax error', '\nconst a = {;', 3, /^syntax error: Unexpected token$/],
    ['a throw', "\n\nthrow new Error('boom');", 4, /^the stack file failed: boom$/],
    ['a missing module', "import x from './gone.js'; x();", 2, /^cannot find the module ".\/gone.js"$/],
    ['a mistyped import', "import { chrt } from 'keelson';\nchrt();", 3, /no function "chrt"/],
    ['a missing variable', "\nrequiredEnv('KEELSON_NEVER_SET');", 3, /KEELSON_NEVER_SET is not set/],
    [
      'a fault in releases',
      'export default defineStack({\nreleases: async ({ config }) =>\nconfig.a.b });',
      4,
      /reading 'b'/,
    ],
    ['a bad argument', '\naddLabels({ a: 1 });', 3, /^addLabels\(\): labels.a must be a string, not 1$/],
    ['no default export', 'export const stack = defineStack({ releases: [] });', undefined, /does not export a stack/],
  ])('%s is one message with its line', async (_name, body, line, message) => {
    const error = await failureOf(() => loadFiles({ 'keelson.config.ts': stackFile(body) }));
    expect([path.basename(error.file), error.line]).toEqual(['keelson.config.ts', line]);
    expect(error.message).toMatch(message);
    expect(error.hint).toBeTruthy();
  });

  test('all bad options are reported at once, each on its line', async () => {
    const body = `export default defineStack({
  default: { wait: true },
  environments: { prod: { context: ['eu', 'us'] } },
  releases: [
    chart({
      name: 'web',
      namspace: 'shop',
      timeout: '5m',
      cascade: 'orphans',
      valuse: [],
      repo: { url: 'https://charts.example.com', pasword: 'x' },
    }),
    manifests({ name: 'Api', files: 'a.yaml' }),
    manifests({ name: 'jobs', objects: [{ kind: 'Job' }] }),
  ],
});`;
    const { problems } = await failureOf(() => loadFiles({ 'keelson.config.ts': stackFile(body) }));
    expect(problems.map(({ line, message, hint }) => `${line} ${message.slice(0, 80)} | ${hint}`)).toEqual([
      '3 the stack: unknown option default | did you mean "defaults"?',
      '9 chart "web": timeout must be a whole number of seconds, not "5m" | correct timeout',
      '10 chart "web": cascade must be "background" or "foreground" or "orphan", not "orph | did you mean "orphan"?',
      '6 chart "web": chart is missing | add chart',
      '12 chart "web": unknown option repo.pasword | did you mean "password"?',
      '8 chart "web": unknown option namspace | did you mean "namespace"?',
      '11 chart "web": unknown option valuse | did you mean "values"?',
      '14 manifests "Api": name must be at most 53 lower-case letters, digits, "-" and "." | correct name',
      '14 manifests "Api": files must be a list, not "a.yaml" | correct files',
      '15 manifests "jobs": objects[0] has no apiVersion, no metadata.name | every object needs apiVersion, kind and metadata.name',
    ]);
  });

  test('a transform that throws names the release, the object and its own line', async () => {
    const body = `export default defineStack({ releases: [chart({ name: 'web', chart: './chart', transforms: [
      (object) => {
        object.spec.replicas = 2;
      }] })] });`;
    const stack = await loadFiles({ ...ECHO_CHART, 'keelson.config.ts': stackFile(body) });
    const error = await failureOf(() => renderRelease(stack.releases[0]));
    expect(error).toMatchObject({ file: stack.file, line: 4 });
    expect(error.message).toContain('release default/web: a transform failed on ConfigMap web');
  });
});

describe('init', () => {
  test('writes a stack that renders, and never overwrites', async () => {
    const cwd = tempFolder({ 'tsconfig.json': '{}' });
    const [config, tsconfig] = ['keelson.config.ts', 'tsconfig.json'].map((name) => path.join(cwd, name));
    expect(initStack({ cwd })).toEqual({ created: [config], kept: [tsconfig] });
    const { objects } = await renderRelease((await loadStack({ cwd, ...runOptions() })).releases[0]);
    expect(objects).toMatchObject([{ data: { greeting: 'Hello from keelson' } }]);
    expect(initStack({ cwd })).toEqual({ created: [], kept: [config] });
  });

  test('wraps a helmfile, whose environments still work', async () => {
    const helmfile = 'environments: {prod: {kubeContext: live}}\n---\nreleases: [{name: web, chart: ./chart}]';
    const cwd = tempFolder({ ...ECHO_CHART, 'helmfile.yaml': helmfile });
    expect(initStack({ cwd }).helmfile).toBe(path.join(cwd, 'helmfile.yaml'));
    const stack = await loadStack({ cwd, environment: 'prod', ...runOptions() });
    expect(stack).toMatchObject({ environment: 'prod', releases: [{ name: 'web', context: 'live' }] });
  });
});
