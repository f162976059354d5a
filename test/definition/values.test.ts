import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { runProgram } from '../../src/core/system/program.js';
import {
  addAnnotations,
  append,
  chart,
  defineStack,
  helmfile,
  manifests,
  mergeBy,
  prepend,
  secret,
  sops,
  sopsValue,
  vals,
} from '../../src/definition/authoring.js';
import { decryptSops } from '../../src/stack/sops.js';
import { parseObjects } from '../../src/yaml/manifest.js';
import { failureOf } from '../support/failure.js';
import { pathWithPrograms, programs } from '../support/programs.js';
import { ECHO_CHART, loadDefined, renderRelease, runOptions } from '../support/stack.js';
import { tempFolder } from '../support/temp.js';

const cwd = tempFolder({
  ...ECHO_CHART,
  'list.yaml': 'list: [x]',
  'boards/a.json': 'A',
  'boards/more/b.txt': 'B',
  'secrets.yaml': 'user: visible-name\npassword: hidden-password\n',
  'nested.yaml':
    'db: {password: db-password, port: 5432, tls: true, none: null}\nusers: [{name: a, "tls.key": "007"}]\n',
  'numbers.yaml': 'account: 4111111111111111111\nround: 4111111111111111000\nsmall: 0.00000012345\nhuge: 1.0e+30\n',
  'secret-object.yaml': 'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: object-password}\n',
  'plain.yaml': 'releases: [{name: web, chart: ./chart, values: [{own: 1}]}, {name: old, chart: ./chart}]',
  'staged.yaml': 'environments: {production: {}}\n---\nreleases: [{name: web, chart: ./chart}]',
});

async function echo(more, options = runOptions()) {
  const stack = await loadDefined(defineStack({ releases: [chart({ name: 'web', chart: './chart', ...more })] }), {
    cwd,
    ...options,
  });
  const rendered = await renderRelease(stack.releases[0], options);
  return { ...rendered, seen: JSON.parse(rendered.objects[0].data.values), files: rendered.objects[0].data.files };
}

afterEach(() => vi.unstubAllEnvs());

test("append reaches a chart's default, and the recorded values reproduce it in Helm", async () => {
  const { seen, values, objects } = await echo({ values: [{ list: append(['c']) }] });
  expect([seen.list, values]).toEqual([['a', 'b', 'c'], { list: ['a', 'b', 'c'] }]);
  const args = ['template', 'web', 'chart', '-f', '-'];
  expect(parseObjects(await runProgram(programs.helm4, args, { cwd, input: JSON.stringify(values) }))).toEqual(objects);
});

test.each([
  [['list.yaml', false, { list: prepend(['w']) }, { list: append(['y']) }], { list: ['w', 'x', 'y'] }],
  [
    { env: mergeBy('name', [{ name: 'B' }, { name: 'A', value: 'two' }]) },
    { env: [{ name: 'A', value: 'two' }, { name: 'B' }] },
  ],
  [
    async ({ release, environment }) => ['list.yaml', { id: `${release.name}.${environment}` }],
    { list: ['x'], id: 'web.default' },
  ],
])('values compose: %#', async (values, expected) => {
  expect((await echo({ values })).seen).toMatchObject(expected);
});

test.each([
  [{ a: [{ b: append([1]) }] }, 'append() cannot be used here'],
  [{ a: sops('secrets.yaml') }, 'sops() cannot be used here'],
  [{ a: { b: () => 1 } }, 'holds a function at a.b'],
  [{ a: new Map() }, 'holds a Map at a'],
  [{ a: [undefined] }, 'holds undefined at a[0]'],
  [() => undefined, 'must be a file, sops(file) or a map'],
  ['gone.yaml', 'gone.yaml does not exist'],
])('values that would be lost are refused: %#', async (values, message) => {
  expect((await failureOf(() => echo({ values: [values] }))).message).toContain(message);
});

test('nothing is read or computed for a release that is not selected', async () => {
  const compute = vi.fn();
  const idle = chart({
    name: 'idle',
    chart: './chart',
    values: ['gone.yaml', sops('gone.yaml'), compute],
    files: { a: 'gone' },
  });
  expect((await loadDefined(defineStack({ releases: [idle] }), { cwd })).releases).toHaveLength(1);
  expect(compute).not.toHaveBeenCalled();
});

test('files are laid into the chart from folders, globs, files and text', async () => {
  const files = {
    'extra/all': 'boards',
    extra: 'boards/*.json',
    'extra/one/': 'boards/a.json',
    'extra/t': { content: 'T' },
  };
  expect((await echo({ files })).files).toBe(
    'extra/a.json=A;extra/all/a.json=A;extra/all/more/b.txt=B;extra/one/a.json=A;extra/t=T;',
  );
});

test('secret() is reported from values, functions and transforms', async () => {
  const options = runOptions();
  const values = [{ url: `db://${secret('in-a-string')}` }, () => ({ a: secret('in-a-function') })];
  const transforms = [(object) => void Object.assign(object.data, { b: secret('in-a-transform') })];
  expect((await echo({ values, transforms }, options)).seen.url).toBe('db://in-a-string');
  expect(options.secrets.noted).toEqual(expect.arrayContaining(['in-a-string', 'in-a-function', 'in-a-transform']));
});

const NUMBERS_TEMPLATE = `apiVersion: v1
kind: ConfigMap
metadata: {name: numbers}
data: {a: "{{ .Values.a }}", b: "{{ .Values.b | int64 }}"}
`;

describe('sops', () => {
  const keyFile = path.join(cwd, 'key.txt');
  beforeAll(async () => {
    writeFileSync(keyFile, await runProgram(programs.ageKeygen, []));
    const [recipient] = /age1\w+/.exec(readFileSync(keyFile, 'utf8'));
    for (const file of ['secrets.yaml', 'secret-object.yaml']) {
      await runProgram(programs.sops, ['-e', '-i', '--age', recipient, '--encrypted-regex', '^password$', file], {
        cwd,
      });
    }
    for (const file of ['nested.yaml', 'numbers.yaml']) {
      await runProgram(programs.sops, ['-e', '-i', '--age', recipient, file], { cwd });
    }
  });
  const useKey = (file) => vi.stubEnv('PATH', pathWithPrograms()).stubEnv('SOPS_AGE_KEY_FILE', file);

  test('a file is decrypted once in a run, and what was encrypted is reported', async () => {
    useKey(keyFile);
    const options = runOptions();
    const file = path.join(cwd, 'secrets.yaml');
    await Promise.all([decryptSops(file, options), decryptSops(file, options)]);
    expect(options.secrets.noted).toEqual(['hidden-password']);
    expect((await echo({ values: [sops('secrets.yaml')] }, options)).seen.password).toBe('hidden-password');
  });

  test('an encrypted manifest is decrypted', async () => {
    useKey(keyFile);
    const options = runOptions();
    const stack = await loadDefined(
      defineStack({ releases: [manifests({ name: 'db', files: ['secret-object.yaml'] })] }),
      { cwd },
    );
    expect((await renderRelease(stack.releases[0], options)).objects[0].stringData).toEqual({
      password: 'object-password',
    });
    expect(options.secrets.noted).toEqual(['object-password']);
  });

  test('a number is reported as sops prints it', async () => {
    useKey(keyFile);
    const options = runOptions();
    const printed = (await decryptSops(path.join(cwd, 'numbers.yaml'), options)).match(/(?<=: ).+/g);
    expect(printed).toContain('4111111111111111111');
    expect(options.secrets.noted).toEqual(expect.arrayContaining(printed));
  });

  test('a large integer keeps its digits, or is refused without being shown', async () => {
    useKey(keyFile);
    const number = (at) => sopsValue('numbers.yaml', at, 'number');
    const files = { 'templates/n.yaml': { content: NUMBERS_TEMPLATE } };
    const { objects } = await echo({ values: [{ a: number('account'), b: number('round') }], files });
    expect(objects.find(({ metadata }) => metadata.name === 'numbers').data).toEqual({
      a: '4111111111111111111',
      b: '4111111111111111000',
    });
    const { message } = await failureOf(() => echo({ values: [{ a: number('huge') }] }));
    expect(message).toMatch(/^huge in .*numbers.yaml is too large for a 64-bit integer, so it would lose digits$/);
  });

  const nested = (at, type?) => sopsValue('nested.yaml', at, type);

  test('one value goes anywhere in values, with its type', async () => {
    useKey(keyFile);
    const options = runOptions();
    const values = {
      db: { password: nested('db.password'), port: nested('db.port', 'number'), tls: nested('db.tls', 'boolean') },
      list: append([nested('users[name=a]["tls.key"]')]),
    };
    expect((await echo({ values: [values] }, options)).seen).toMatchObject({
      db: { password: 'db-password', port: 5432, tls: true },
      list: ['a', 'b', '007'],
    });
    expect(options.secrets.noted).toEqual(expect.arrayContaining(['db-password', '007']));
  });

  test('one value goes into an object, and is decrypted only when that is rendered', async () => {
    const options = runOptions();
    const stringData = { password: nested('db.password') };
    const objects = [{ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, stringData }];
    useKey(path.join(cwd, 'no-key.txt'));
    const stack = await loadDefined(defineStack({ releases: [manifests({ name: 'db', objects })] }), {
      cwd,
      ...options,
    });
    expect(options.secrets.noted).not.toContain('db-password');
    useKey(keyFile);
    expect((await renderRelease(stack.releases[0], options)).objects[0].stringData).toEqual({
      password: 'db-password',
    });
    expect(options.secrets.noted).toContain('db-password');
  });

  test.each([
    [() => nested('db.pasword'), 'nested.yaml has no db.pasword'],
    [() => nested('db.port'), 'is a number, not a string'],
    [() => nested('db.password', 'number'), 'is a string, not a number'],
    [() => nested('db'), 'is a map, not a string'],
    [() => nested('db.none'), 'is empty, not a string'],
    [() => nested('db.*'), 'the path of one value'],
    [() => nested('db.port', 'int'), 'an unknown type'],
    [() => `db://app:${nested('db.password')}@db`, 'sopsValue() cannot be used here'],
    [() => JSON.stringify({ a: nested('db.password') }), 'sopsValue() cannot be used here'],
    [() => vals('vault://db'), 'vals() takes a text with a reference'],
  ])('a mistake with one value is named, and shows no secret: %#', async (value, message) => {
    useKey(keyFile);
    const failure = await failureOf(() => echo({ values: [() => ({ a: value() })] }));
    expect(failure.message).toContain(message);
    expect(failure.message).not.toMatch(/db-password|5432/);
  });

  test('a missing key, and ciphertext listed as plain values, are errors', async () => {
    useKey(path.join(cwd, 'no-key.txt'));
    expect((await failureOf(() => echo({ values: [sops('secrets.yaml')] }))).code).toBe('decryption-failed');
    expect((await failureOf(() => echo({ values: ['secrets.yaml'] }))).code).toBe('encrypted-values');
  });
});

test('vals() goes into values and objects, and other references in objects stay as they are', async () => {
  const bin = tempFolder({ vals: "#!/bin/sh\nsed -E 's#ref[+]echo://([a-z-]+)[+]?#\\1#g'\n" });
  chmodSync(path.join(bin, 'vals'), 0o755);
  vi.stubEnv('PATH', bin + path.delimiter + process.env.PATH);
  expect((await echo({ values: [{ a: vals('ref+echo://in-values') }] })).seen.a).toBe('in-values');
  const beside = await echo({ values: [{ a: 'ref+echo://plain', n: 4111111111111111111n }] });
  expect(beside.objects[0].data.values).toContain('"n":4111111111111111111');

  const options = runOptions();
  const spec = { url: vals('db:ref+echo://in-a-text+@host'), ref: 'ref+echo://for-the-operator' };
  const objects = [{ apiVersion: 'example.com/v1', kind: 'Database', metadata: { name: 'db' }, spec }];
  const stack = await loadDefined(defineStack({ releases: [manifests({ name: 'db', objects })] }), { cwd, ...options });
  expect((await renderRelease(stack.releases[0], options)).objects[0].spec).toEqual({
    ...spec,
    url: 'db:in-a-text@host',
  });
  expect(options.secrets.noted).toContain('in-a-text');
});

describe('helmfile()', () => {
  const load = (options) =>
    loadDefined(defineStack({ environments: { prod: { context: ['eu', 'us'] } }, releases: [helmfile(options)] }), {
      cwd,
    });

  test('appending, files, transforms and settings work on its releases', async () => {
    const extras = {
      values: [{ list: append(['c']) }],
      files: { extra: 'boards/*.json' },
      transforms: [addAnnotations({ a: 'b' })],
    };
    const { releases } = await load({
      file: 'plain.yaml',
      release: (r) => (r.name === 'old' ? null : { ...r, ...extras, wait: true }),
    });
    expect(releases.map((r) => `${r.context} ${r.name} ${r.enabled} ${r.settings.wait}`)).toEqual([
      'eu web true true',
      'eu old false false',
      'us web true true',
      'us old false false',
    ]);
    const { objects, values } = await renderRelease(releases[0]);
    expect(values).toEqual({ own: 1, list: ['a', 'b', 'c'] });
    expect(objects).toMatchObject([{ metadata: { annotations: { a: 'b' } }, data: { files: 'extra/a.json=A;' } }]);
  });

  test('a helmfile with other environments is refused, unless one is named', async () => {
    expect((await failureOf(() => load({ file: 'staged.yaml' }))).message).toContain('"prod" is not defined');
    expect((await load({ file: 'staged.yaml', environment: 'production' })).releases).toHaveLength(2);
  });

  test('HELMFILE_KUBE_CONTEXT may not send its releases to another cluster than the stack names', async () => {
    vi.stubEnv('HELMFILE_KUBE_CONTEXT', 'trial');
    expect((await failureOf(() => load({ file: 'plain.yaml' }))).message).toContain('is trial, but');
    const placeless = await loadDefined(defineStack({ releases: [helmfile({ file: 'plain.yaml' })] }), { cwd });
    expect(placeless.releases[0].context).toBe('trial');
  });

  test.each([
    ['HELMFILE_ENVIRONMENT', 'environment', 'staging'],
    ['HELMFILE_NAMESPACE', 'namespace', 'shop'],
    ['HELMFILE_KUBE_CONTEXT', 'kubeContext', 'eu'],
  ])('%s must agree with the rest of the stack, unless its flag is given', async (variable, option, agreeing) => {
    const own = chart({ name: 'own', chart: './chart' });
    const placed = chart({ name: 'own', chart: './chart', namespace: 'own', context: 'eu' });
    const loadWith = (releases, options = {}) =>
      loadDefined(defineStack({ environments: { staging: {} }, releases }), { cwd, ...options });
    const mixed = [helmfile({ file: 'plain.yaml' }), own];
    vi.stubEnv(variable, 'other');
    expect((await failureOf(() => loadWith(mixed))).message).toContain(`${variable} is other, but`);
    expect((await loadWith(mixed, { [option]: agreeing })).releases).toHaveLength(3);
    expect((await loadWith([own])).releases).toHaveLength(1);
    vi.stubEnv(variable, agreeing);
    expect((await loadWith([helmfile({ file: 'plain.yaml' }), placed])).releases).toHaveLength(3);
  });

  test('a release of manifests takes no chart or version', async () => {
    const folder = tempFolder({ 'helmfile.yaml': 'releases: [{name: raw, chart: ./raw}]', 'raw/a.yaml': '' });
    const file = path.join(folder, 'helmfile.yaml');
    const error = await failureOf(() => load({ file, release: (r) => ({ ...r, chart: './chart' }) }));
    expect(error.message).toContain('the release has no chart');
  });

  test('a mistyped edit is refused', async () => {
    const error = await failureOf(() =>
      load({ file: 'staged.yaml', environment: 'production', release: (r) => ({ ...r, wiat: true }) }),
    );
    expect(error.hint).toBe('did you mean "wait"?');
  });
});
