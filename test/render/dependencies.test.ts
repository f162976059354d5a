import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { runProgram } from '../../src/core/system/program.js';
import { createFetcher } from '../../src/fetch/fetcher.js';
import { describeSource } from '../../src/render/release.js';
import { listenOnLoopback } from '../../src/sandbox/control-plane.js';
import { programs } from '../support/programs.js';
import { tempFolder, writeFiles } from '../support/temp.js';
import {
  chartFolder,
  chartYaml,
  helmTemplate,
  releaseOf,
  render,
  template,
  under,
  yamlLayer,
} from './chart-harness.js';

const SHOW = { 'templates/a.yaml': 'chart: {{ .Chart.Name }} {{ .Chart.Version }}\nvalues: {{ toJson .Values }}' };
const db = (version: string) => ({
  'Chart.yaml': chartYaml('db').replace('1.0.0', version),
  'values.yaml': 'size: 1',
  ...SHOW,
});
const needing = (...entries: string[]) => ({
  'Chart.yaml': chartYaml('web', `dependencies: [${entries.join(', ')}]`),
  ...SHOW,
});

const published = tempFolder();
const server = createServer((request, response) => response.end(readFileSync(path.join(published, request.url ?? ''))));
const helmHome = tempFolder();
const helm = (...args: string[]) =>
  runProgram(programs.helm4, args, { env: { HELM_CACHE_HOME: helmHome, HELM_CONFIG_HOME: helmHome } });
let url: string;

beforeAll(async () => {
  vi.stubEnv('KEELSON_CACHE_HOME', tempFolder());
  url = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  await helm('package', ...['1.0.0', '1.1.0', '2.0.0'].map((version) => tempFolder(db(version))), '-d', published);
  await helm('repo', 'index', published);
});
afterAll(() => {
  server.close();
  vi.unstubAllEnvs();
});

test("fetches what charts/ lacks as Helm's dependency update would, and leaves the folder alone", async () => {
  const root = tempFolder({
    ...under(
      'web',
      needing(
        `{name: db, version: 1.x, repository: "${url}"}`,
        `{name: db, version: 2.x, alias: next, repository: "${url}"}`,
        '{name: near, version: "*", repository: "file://../near"}',
      ),
    ),
    ...under('near', { 'Chart.yaml': chartYaml('near'), ...SHOW }),
  });
  const chart = path.join(root, 'web');
  const ours = await template(chart);
  expect(readdirSync(chart).sort()).toEqual(['Chart.yaml', 'templates']);
  await helm('dependency', 'update', chart);
  expect(ours).toBe(await helmTemplate(chart));

  writeFileSync(path.join(root, 'near', 'values.yaml'), 'edited: true');
  const stale = (await render(chart)).problems.filter(({ code }) => code === 'stale-dependency');
  expect(stale).toMatchObject([{ code: 'stale-dependency', message: expect.stringContaining('near') }]);
});

test('obeys Chart.lock, and refuses one that is out of date', async () => {
  const chart = chartFolder({
    ...needing('{name: db, version: 1.x, repository: "@stable"}'),
    'Chart.lock': 'dependencies: [{name: db, version: 1.0.0}]',
  });
  const setup = { source: { repositories: [{ name: 'stable', url }] } };
  expect(await template(chart, setup)).toContain('chart: db 1.0.0');
  writeFiles(chart, needing('{name: db, version: 2.x, repository: "@stable"}'));
  await expect(render(chart, setup)).rejects.toMatchObject({ hint: expect.stringContaining('helm dependency update') });
});

test('prints the circle of charts that depend on each other', async () => {
  const pointing = (name: string, to: string) =>
    under(name, {
      'Chart.yaml': chartYaml(name, `dependencies: [{name: ${to}, version: 1.x, repository: "file://../${to}"}]`),
    });
  await expect(render(path.join(tempFolder({ ...pointing('a', 'b'), ...pointing('b', 'a') }), 'a'))).rejects.toThrow(
    /a → .*b → .*a$/,
  );
});

test('adds dependencies and files from the stack as if the chart had them', async () => {
  const glob = { 'templates/b.yaml': '{{ (.Files.Glob "boards/*").AsConfig }}', 'boards/own.json': 'old' };
  const boards = { 'boards/own.json': 'replaced', 'boards/mine.json': 'added' };
  const source = {
    dependencies: [{ chart: 'db', repo: url, version: '1.0.0', alias: 'store' }],
    files: Object.entries(boards).map(([name, text]) => ({ name, data: Buffer.from(text) })),
  };
  const fork = chartFolder({
    ...needing('{name: db, version: 1.0.0, alias: store}'),
    ...glob,
    ...boards,
    ...under('charts/db', db('1.0.0')),
  });
  expect(await template(chartFolder({ ...SHOW, ...glob }), { source, layers: [yamlLayer('store: {size: 2}')] })).toBe(
    await helmTemplate(fork, ['--set=store.size=2']),
  );
});

test.each(['../outside', '/etc/x', 'a/../../b'])('refuses the extra file %s', async (name) => {
  await expect(render(chartFolder({}), { source: { files: [{ name, data: Buffer.from('') }] } })).rejects.toThrow(
    'outside',
  );
});

test('describes a chart without loading its values', async () => {
  const chart = chartFolder({
    ...needing(`{name: db, version: 1.x, alias: store, repository: "${url}"}`),
    'values.schema.json': '{}',
  });
  const secrets = { add() {} };
  const release = releaseOf(chart, { release: { loadValues: () => Promise.reject(new Error('loaded')) } });
  expect(await describeSource(release, { secrets, fetcher: createFetcher({ secrets }) })).toMatchObject({
    schema: {},
    subcharts: [{ chart: 'store', values: { size: 1 } }],
  });
});
