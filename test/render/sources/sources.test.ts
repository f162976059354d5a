import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { renderSource } from '../../../src/render/sources/index.js';
import { listenOnLoopback } from '../../../src/sandbox/control-plane.js';
import { failureOf } from '../../support/failure.js';
import { pathWithPrograms, programs } from '../../support/programs.js';
import { configMap, runOptions } from '../../support/stack.js';
import { tempFolder } from '../../support/temp.js';

const text = (name) => JSON.stringify(configMap(name));
const names = async (source, options = runOptions()) =>
  (await renderSource(source, options)).map(({ metadata }) => metadata.name);

beforeEach(() => void vi.stubEnv('PATH', pathWithPrograms()));
afterEach(() => vi.unstubAllEnvs());

describe('manifests', () => {
  const root = tempFolder({
    'app [old]/b.yaml': `${text('b1')}\n---\n---\n${text('b2')}`,
    'app [old]/a.json': text('a'),
    'app [old]/sub/c.yml': text('c'),
    'app [old]/notes.md': 'not a manifest',
    'empty/notes.md': '',
    'overlay/kustomization.yaml': 'resources: []',
  });
  const source = (...files) => ({ type: 'manifests', files: files.map((file) => path.join(root, file)), objects: [] });

  test.each([
    [['app [old]'], 'a b1 b2 c'],
    [['app [old]/**/*.y*ml'], 'b1 b2 c'],
    [['app [old]/sub/c.yml', 'app [old]'], 'c a b1 b2'],
  ])('%j gives %s', async (files, expected) => {
    expect((await names(source(...files))).join(' ')).toBe(expected);
  });

  test.each([
    ['gone.yaml', 'does not exist'],
    ['empty', 'no file matches'],
    ['gone/*.yaml', 'no file matches'],
    ['overlay', 'is a kustomization'],
  ])('%s is an error, not an empty release', async (file, message) => {
    expect((await failureOf(() => names(source(file)))).message).toContain(message);
  });

  test('a URL is fetched, and its token is a secret', async () => {
    const server = createServer((_request, response) => response.end(text('remote')));
    await listenOnLoopback(server);
    const options = runOptions();
    const files = [`http://127.0.0.1:${server.address().port}/install.yaml?token=url-token`];
    try {
      expect(await names({ type: 'manifests', files, objects: [configMap('own')] }, options)).toEqual([
        'remote',
        'own',
      ]);
    } finally {
      server.close().closeAllConnections();
    }
    expect(options.secrets.noted).toContain('url-token');
  });
});

describe('kustomize', () => {
  const source = (kustomization) => ({
    type: 'kustomize',
    path: tempFolder({ 'kustomization.yaml': kustomization, 'a.yaml': text('a') }),
  });

  test('falls back to kubectl, and says so when there is neither', async () => {
    const bin = tempFolder();
    vi.stubEnv('PATH', bin);
    expect((await failureOf(() => names(source('resources: [a.yaml]')))).hint).toContain('kustomize or kubectl');
    symlinkSync(programs.kubectl, path.join(bin, 'kubectl'));
    expect(await names(source('resources: [a.yaml]\nnamePrefix: x-'))).toEqual(['x-a']);
  });

  test("passes on kustomize's complaint", async () => {
    expect((await failureOf(() => names(source('resources: [gone.yaml]')))).message).toContain('gone.yaml');
  });
});

describe('jsonnet', () => {
  const source = (code, more = {}) => ({
    type: 'jsonnet',
    file: path.join(
      tempFolder({
        'main.jsonnet': `local cm(n) = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: n } };\n${code}`,
      }),
      'main.jsonnet',
    ),
    libraryPaths: [],
    externalVariables: {},
    topLevelArguments: {},
    ...more,
  });

  test('nested maps, lists and Lists are flattened', async () => {
    const code =
      "{ a: { b: [cm('1'), [cm('2')]], off: null }, c: { apiVersion: 'v1', kind: 'List', items: [cm('3')] } }";
    expect(await names(source(code))).toEqual(['1', '2', '3']);
  });

  test('variables arrive as data', async () => {
    const given = { externalVariables: { 'a.b/c': { name: `it's "a"` } }, topLevelArguments: { count: 2 } };
    expect(await names(source("function(count) [cm(std.extVar('a.b/c').name), cm('n' + (count + 1))]", given))).toEqual(
      [`it's "a"`, 'n3'],
    );
  });

  test.each([
    ["{ web: { kind: 'Service', metadata: {} } }", 'at web.kind is a string outside any Kubernetes object'],
    ["error 'no such zone'", 'no such zone'],
  ])('%s is an error', async (code, message) => {
    expect((await failureOf(() => names(source(code)))).message).toContain(message);
  });
});
