import { chmodSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { runProgram } from '../../src/core/system/program.js';
import { append, chart, defineStack, kustomize, load, manifests, render, sops, values } from '../../src/index.js';
import { failureOf } from '../support/failure.js';
import { pathWithPrograms, programs } from '../support/programs.js';
import { type FileTree, tempFolder } from '../support/temp.js';

const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata: { name: db }\n';
const CHART = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: db\nversion: 1.0.0\n',
  'chart/values.yaml': 'password: default\nextra: {}\n',
  'chart/templates/secret.yaml': `${SECRET}data: { hash: {{ sha256sum .Values.password }} }\n---\n{{ with .Values.extra }}{{ toYaml . }}{{ end }}`,
};
const REFERENCE = 'ref+vault://db/login#password';
let files: FileTree;

beforeAll(async () => {
  vi.stubEnv('PATH', pathWithPrograms());
  const [recipient] = /age1\w+/.exec(await runProgram(programs.ageKeygen, []));
  const encrypt = (name: string, text: string, ...flags: string[]) =>
    runProgram(programs.sops, ['--encrypt', '--age', recipient, ...flags, name], { cwd: tempFolder({ [name]: text }) });
  files = {
    ...CHART,
    'secrets.yaml': await encrypt('a.yaml', 'password: hunter2\n'),
    'secrets.json': JSON.stringify(JSON.parse(await encrypt('a.json', '{"password":"hunter2"}'))),
    'objects/secret.yaml': await encrypt(
      'a.yaml',
      `${SECRET}stringData: { password: hunter2 }`,
      '--encrypted-regex',
      '^stringData$',
    ),
    'overlay/kustomization.yaml': 'secretGenerator: [{ name: db, envs: [db.env] }]',
    'overlay/db.env': await encrypt('a.env', 'PASSWORD=hunter2\n'),
    'reference.yaml': `password: ${REFERENCE}`,
    'values.yaml.gotmpl': 'password: \'{{ env "PASSWORD" }}\'',
    'templates/secret.yaml.gotmpl': `${SECRET}stringData: { password: '{{ env "PASSWORD" }}' }`,
  };
});
afterAll(() => vi.unstubAllEnvs());

const db = (...values) => chart({ name: 'db', chart: './chart', values });
const stack = (release) => ({ definition: defineStack({ releases: [release] }) });
const helmfile = (release: string, rest = '') => ({
  more: { 'helmfile.yaml': `${rest}\n---\nreleases: [{ name: db, ${release} }]` },
});
const renderWith = async ({ more = {}, ...options }) =>
  render(await load({ cwd: tempFolder({ ...files, ...more }), ...options }));

describe('what stands for a value is never deployed as the value', () => {
  test.each([
    ['values of a stack', stack(db('secrets.yaml'))],
    ['values in JSON on one line', stack(db('secrets.json'))],
    ['--values', { ...stack(db()), values: ['secrets.yaml'] }],
    ['--set-file', { ...stack(db()), setFile: ['password=secrets.yaml'] }],
    ['values of a single release', { release: { name: 'db', chart: './chart' }, values: ['secrets.yaml'] }],
    ['values of a helmfile', helmfile('chart: ./chart, values: [secrets.yaml]')],
    ['state values', helmfile('chart: ./chart', 'environments: { default: { values: [secrets.yaml] } }')],
    ["a helmfile's manifests", helmfile('chart: ./objects')],
    ["a kustomization's generator", stack(kustomize({ name: 'db', path: './overlay' }))],
  ])('ciphertext in %s', async (_where, options) => {
    expect((await failureOf(() => renderWith(options))).code).toBe('encrypted-values');
  });

  test.each([
    ['--values', { ...stack(db()), values: ['reference.yaml'] }],
    ['a longer value', { ...stack(db()), set: [`password=postgres://db:${REFERENCE}+@db`] }],
    ['--set', { ...helmfile('chart: ./chart'), set: [`password=${REFERENCE}`] }],
    [
      'an object',
      stack(
        manifests({
          name: 'db',
          objects: [
            { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, data: { password: btoa(REFERENCE) } },
          ],
        }),
      ),
    ],
  ])('a reference in %s', async (_where, options) => {
    const { code, message } = await failureOf(() => renderWith(options));
    expect([code, message]).toEqual(['unresolved-reference', expect.stringContaining('password')]);
  });

  test.each([
    ['values', stack(db('values.yaml.gotmpl'))],
    ['--values', { ...stack(db()), values: ['values.yaml.gotmpl'] }],
    ['a folder of manifests', stack(manifests({ name: 'db', files: ['templates'] }))],
  ])('a template among %s', async (_where, options) => {
    const { code, message } = await failureOf(() => renderWith(options));
    expect([code, message]).toEqual(['unrendered-template', expect.stringContaining('.yaml.gotmpl')]);
  });

  test("but it may go to an operator's resource", async () => {
    const extra = {
      apiVersion: 'digitalis.io/v1',
      kind: 'ValsSecret',
      metadata: { name: 'db' },
      spec: { ref: REFERENCE },
    };
    const { releases, problems } = await renderWith({ ...stack(db()), setJson: [`extra=${JSON.stringify(extra)}`] });
    expect([releases[0].objects.at(-1), problems]).toEqual([extra, []]);
  });

  test('and a whole encrypted file may go into an object, with a warning', async () => {
    const extra = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'db' },
      data: { file: files['secrets.yaml'] },
    };
    const { problems } = await renderWith(stack(db({ extra })));
    expect(problems).toMatchObject([{ severity: 'warning', code: 'encrypted-values', path: 'data.file' }]);
  });
});

test("a stack's values go through vals, and what it gives is masked", async () => {
  const bin = tempFolder({ vals: "#!/bin/sh\nsed -E 's#ref[+]echo://([a-z-]+)[+]?#\\1#g'\n" });
  chmodSync(path.join(bin, 'vals'), 0o755);
  vi.stubEnv('PATH', bin + path.delimiter + process.env.PATH);
  const cwd = tempFolder({ ...files, 'own.yaml': 'password: ref+echo://from-a-file\nhosts: [a]' });
  const inline = { url: 'db:ref+echo://in-a-text+@host', hosts: append(['ref+echo://in-a-list']) };
  const loaded = await load({ cwd, ...stack(db('own.yaml', () => inline)) });
  const resolved = { password: 'from-a-file', url: 'db:in-a-text@host', hosts: ['a', 'in-a-list'] };
  expect((await render(loaded)).releases[0].values).toEqual(resolved);
  expect(JSON.stringify(await values(loaded, { release: 'db' }))).not.toMatch(/from-a-file|in-a-text|in-a-list/);
});

test.each(['', '\n', '# none yet\r\n', '\ufeff---\n# none yet\n', '{}'])(
  'the secrets file %j means no values',
  async (text) => {
    const inHelmfile = helmfile(
      'chart: ./chart, secrets: [none.yaml]',
      'environments: { default: { secrets: [none.yaml] } }',
    );
    for (const options of [{ more: {}, ...stack(db(sops('none.yaml'))) }, inHelmfile]) {
      const { releases } = await renderWith({ ...options, more: { ...options.more, 'none.yaml': text } });
      expect(releases[0].values).toEqual({});
    }
  },
);
