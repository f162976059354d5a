import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { objectsByKey } from '../../../scripts/parity/helmfile.js';
import { commandNamed } from '../../../src/cli/command-table.js';
import { leftOutCommand } from '../../../src/cli/left-out-commands.js';
import { parseCommandLine } from '../../../src/cli/parse.js';
import { runProgram } from '../../../src/core/system/program.js';
import { parseYaml } from '../../../src/yaml/index.js';
import { BOTH_WAYS, wrapped } from '../../support/both-ways.js';
import { keelson } from '../../support/keelson.js';
import { programs } from '../../support/programs.js';
import { tempFolder } from '../../support/temp.js';
import { ends, ours, project, succeeds, theirs, type Variables, yaml } from './tools.js';

const COMMANDS =
  'diff apply sync template list destroy status deps repos test lint build write-values show-dag fetch print-env';

const shop = () =>
  project({
    'echo/crds/crd.yaml':
      'apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: a.b.c\n',
    'echo/templates/test.yaml':
      'apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}-test\n  annotations:\n    helm.sh/hook: test\n',
    'helmfile.yaml.gotmpl': `environments:
  default: { values: [{ size: 1 }] }
  prod: { values: [{ size: 3 }] }
---
releases:
  - { name: store, chart: ./echo, labels: { tier: back } }
  - { name: api, chart: ./echo, labels: { tier: back }, needs: [store] }
  - name: web
    chart: ./echo
    needs: [api]
    values: [{ state: {{ toJson .Values }}, a: file, b: file, c: file, d: file }]
    set: [{ name: b, value: set }, { name: c, value: set }]
    setString: [{ name: d, value: setString }]
  - { name: old, chart: ./echo, installed: false }
`,
    'echo/templates/check.yaml': '{{ if .Values.broken }}{{ index .Values.no "x" }}{{ end }}',
    'extra.yaml': '{ a: extra, b: extra }',
    'state.yaml': 'region: eu',
  });

/** Runs keelson and helmfile, and gives what each printed. keelson must print the same for the wrapped helmfile. */
async function both(cwd: string, args: string[], env?: Variables) {
  const [mine, real, inStack] = await Promise.all(
    [ours, theirs, wrapped].map(async (tool) => (await succeeds(tool(cwd, args, env))).stdout),
  );
  // `list` has a format of its own for a stack file.
  if (args[0] !== 'list') expect(inStack, 'wrapped').toBe(mine);
  return [mine, real];
}

async function sameObjects(cwd: string, args: string[], env?: Variables) {
  const [mine, real] = (await both(cwd, ['template', '--skip-deps', ...args], env)).map(objectsByKey);
  expect(mine).toEqual(real);
  expect(Object.keys(mine).length).toBeGreaterThan(0);
}

/** The files that each tool writes below `out`. */
async function written(cwd: string, args: string[], out: string) {
  const trees = [];
  for (const tool of [ours, theirs, wrapped]) {
    await succeeds(tool(cwd, args));
    const files = readdirSync(out, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.yaml'));
    trees.push(Object.fromEntries(files.map((name) => [name, readFileSync(path.join(out, name), 'utf8')])));
    rmSync(out, { recursive: true });
  }
  expect(trees[2], 'wrapped').toEqual(trees[0]);
  return trees.slice(0, 2);
}

test("every flag in helmfile's help is known, and takes a value where helmfile's does", async () => {
  for (const command of COMMANDS.split(' ')) {
    const { stdout } = await succeeds(theirs(tempFolder(), [command, '--help']));
    const flags = [...stdout.matchAll(/^ {2}(?:(-\w), | {4})(--[\w-]+)( \S+)?/gm)];
    expect(flags.length).toBeGreaterThan(20);
    for (const [, short, long, takesValue] of flags) {
      const value = takesValue ? [long === '--cascade' ? 'orphan' : '1'] : [];
      for (const name of [short, long].filter(Boolean)) {
        expect(parseCommandLine([name, ...value, command]), name).toMatchObject({ args: [] });
      }
    }
  }
});

test.each(['print-env -e prod -l name=none', 'print-env --output json', 'build'])(
  '%s prints the same',
  async (line) => {
    const [mine, real] = await both(shop(), line.split(' '));
    expect(mine).toBe(real);
  },
);

test.each([
  ['helmfile', programs.helmfile],
  ['Helm', programs.helm4],
])('every command of %s is known, or is left out by name', async (_name, program) => {
  const listing = /^Available Commands:\n(.*?)\n\n/ms.exec(await runProgram(program, ['--help']))?.[1];
  const names = listing.match(/(?<=^ {2})[a-z-]+/gm);
  const unknown = [...names, 'doctor'].filter(
    (name) => name !== 'help' && !commandNamed(name) && !leftOutCommand(name),
  );
  expect(names.length).toBeGreaterThan(20);
  expect(unknown).toEqual([]);
});

describe("template gives helmfile's objects", () => {
  test.each([
    '-l name=web --values extra.yaml --set c=flag,d=flag --state-values-file state.yaml --state-values-set size=2 --state-values-set-string id=007',
    '-e prod -n shop -l name=web --include-needs --skip-tests',
    '-l name=web --include-transitive-needs --no-hooks --concurrency 1',
    '-l name=store --include-crds',
    '-l name=store --args=--include-crds',
    '-l name=store --show-only templates/ec*.yaml',
  ])('%s', (line) => sameObjects(shop(), line.split(' ')));

  test('with HELMFILE_* variables in place of flags', () => {
    const file = path.join(shop(), 'helmfile.yaml.gotmpl');
    const env = { HELMFILE_FILE_PATH: file, HELMFILE_ENVIRONMENT: 'prod', HELMFILE_NAMESPACE: 'shop' };
    return sameObjects(tempFolder(), ['-l', 'name=web'], env);
  });

  test('from another folder, with --values beside the helmfile', () =>
    sameObjects(tempFolder(), [
      '-f',
      path.join(shop(), 'helmfile.yaml.gotmpl'),
      '-l',
      'name=web',
      '--values=extra.yaml',
    ]));

  test("--post-renderer yields to a release's own, and replaces that of helmDefaults", async () => {
    const mark = (name: string) => `#!/bin/sh\nsed "s/^data:/data:\\n  ${name}: by-$1/"\n`;
    const cwd = project({
      ...Object.fromEntries(['own', 'flag', 'common'].map((name) => [name, mark(name)])),
      'helmfile.yaml': yaml({
        helmDefaults: { postRenderer: './common' },
        releases: [
          { name: 'a', chart: './echo', postRenderer: './own' },
          { name: 'b', chart: './echo' },
        ],
      }),
    });
    for (const name of ['own', 'flag', 'common']) chmodSync(path.join(cwd, name), 0o755);
    // Helm 4 takes only plugins.
    await sameObjects(cwd, ['-b', programs.helm3, '--post-renderer', './flag', '--post-renderer-args', 'x']);
    await sameObjects(cwd, ['-b', programs.helm3, '--post-renderer-args', 'x']);
  });

  test('as files with --output-dir', async () => {
    const out = path.join(tempFolder(), 'out');
    const args = ['template', '--skip-deps', '-l', 'name=web', '--include-crds', '--output-dir', out];
    const [mine, real] = (await written(shop(), args, out)).map((tree) =>
      Object.entries(tree).map(([name, text]) => [name, objectsByKey(text)]),
    );
    expect(mine).toHaveLength(3);
    expect(mine).toEqual(real);
  });
});

test.each(['list', 'list --output json --skip-charts -l tier=back', 'show-dag'])('%s prints the same', async (line) => {
  const [mine, real] = await both(shop(), line.split(' '));
  expect(mine).toContain('store');
  expect(mine).toBe(real);
});

test('-f - reads the helmfile from standard input', async () => {
  const input = 'releases: [{ name: piped, chart: ./echo }]';
  const { stdout } = await succeeds(keelson(['-f', '-', 'template'], { cwd: project({}), input }));
  expect(stdout).toContain('name: piped');
});

test('build prints the same releases', async () => {
  const [mine, real] = (await both(shop(), ['-e', 'prod', 'build'])).map((text) => parseYaml(text).releases);
  expect(mine).toHaveLength(4);
  expect(real).toMatchObject(mine);
});

test('write-values writes the same files', async () => {
  const cwd = shop();
  const args = [
    'write-values',
    '--skip-deps',
    '--values=extra.yaml',
    '--output-file-template=out/{{ .Release.Name }}.yaml',
  ];
  const [mine, real] = await written(cwd, args, path.join(cwd, 'out'));
  expect(Object.keys(mine)).toHaveLength(3);
  expect(mine).toEqual(real);
});

test.each([
  [0, 'lint -l name=store'],
  [0, 'repos'],
  [1, 'lint -l name=store --set broken=true'],
  [1, 'template -l name=web --skip-needs=false'],
  [1, 'template --values missing.yaml'],
  [3, 'template -l name=none'],
  [3, 'list -e none'],
  [0, 'template -l name=none --allow-no-matching-release'],
])('all exit with %i: %s', async (exitCode, line) => {
  const cwd = shop();
  const results = await Promise.all(
    [ours, theirs, wrapped].map((tool) => tool(cwd, [...line.split(' '), '--skip-deps'])),
  );
  expect(results.map((result) => result.exitCode)).toEqual([exitCode, exitCode, exitCode]);
});

test('a flag with no effect gets a notice, which -q and HELMFILE_QUIET hide', async () => {
  const run = async (args: string[], env?: Variables) =>
    (await succeeds(ours(shop(), ['list', '--keep-temp-dir', ...args], env))).stderr;
  expect(await run([])).toContain('--keep-temp-dir has no effect');
  expect([await run(['-q']), await run([], { HELMFILE_QUIET: 'true' })]).toEqual(['', '']);
});

test.each([
  ['sync --args=--dry-run', '--args holds --dry-run'],
  ['diff --diff-args=--set=a=b', '--diff-args holds values'],
  ['template --template-args=--verify', '--template-args holds --verify'],
  ['template a ./echo --post-renderer-args x', 'goes with --post-renderer'],
])('%s would change the outcome, and is refused', async (line, reason) => {
  expect((await ends(1, ours(shop(), line.split(' ')))).stderr).toContain(reason);
});

test.each(BOTH_WAYS)('only selected releases are decrypted, and each file once: %s', async (_way, tool) => {
  const key = await runProgram(programs.ageKeygen, []);
  const cwd = project({
    'plain.yaml': 'password: correct-horse-9',
    'bin/sops': `#!/bin/sh\necho "$@" >> "$CALLS"\nexec "${programs.sops}" "$@"\n`,
    'other.yaml': 'not encrypted',
    'helmfile.yaml': yaml({
      releases: [
        { name: 'a', chart: './echo', labels: { tier: 'front' }, secrets: ['shared.yaml'] },
        { name: 'b', chart: './echo', labels: { tier: 'front' }, secrets: ['shared.yaml'] },
        { name: 'c', chart: 'nowhere/chart', secrets: ['other.yaml'] },
      ],
    }),
  });
  const encrypt = ['--encrypt', '--age', /age1\w+/.exec(key)[0], '--output', 'shared.yaml', 'plain.yaml'];
  await runProgram(programs.sops, encrypt, { cwd });
  chmodSync(path.join(cwd, 'bin/sops'), 0o755);
  const env = { SOPS_AGE_KEY: key, CALLS: path.join(cwd, 'calls'), PATH: path.join(cwd, 'bin') };

  await succeeds(tool(cwd, ['list'], env));
  expect(existsSync(env.CALLS)).toBe(false);
  const { stdout } = await succeeds(tool(cwd, ['template', '-l', 'tier=front'], env));
  expect(stdout.match(/correct-horse-9/g)).toHaveLength(2);
  expect(readFileSync(env.CALLS, 'utf8').trim().split('\n')).toEqual([expect.stringContaining('shared.yaml')]);
});
