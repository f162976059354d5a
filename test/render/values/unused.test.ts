import { expect, test } from 'vitest';
import type { FileTree } from '../../support/temp.js';
import { chartFolder, chartYaml, render, yamlLayer } from '../chart-harness.js';

const DEFAULTS =
  'updater: {enabled: true, image: {tag: a}}\nfeature: {enabled: false}\nlabels: {}\nnothing: null\ntext: ""';
const DB = {
  'Chart.yaml': chartYaml(
    'web',
    'dependencies: [{name: db, version: 1.x, alias: store, condition: useStore, tags: [data]}]',
  ),
  'charts/db/Chart.yaml': chartYaml('db'),
  'charts/db/values.yaml': 'size: 1\nglobal: {zone: a}',
};

async function warnings(text: string, values: string, files: FileTree = {}) {
  const chart = chartFolder({ 'values.yaml': DEFAULTS, 'templates/NOTES.txt': text, ...files });
  const { problems } = await render(chart, { layers: [yamlLayer(values, 'prod.yaml')] });
  return problems.filter(({ code }) => code === 'unused-value');
}

const off = (text: string) => `{{ if .Values.feature.enabled }}${text}{{ end }}`;

test('names the file, the line and the nearest real key', async () => {
  expect(await warnings('{{ .Values.updater.enabled }}', '# prod\nupdater:\n  enable: false')).toMatchObject([
    {
      severity: 'warning',
      path: 'updater.enable',
      file: 'prod.yaml',
      line: 3,
      hint: 'did you mean updater.enabled?',
      release: 'ns/rel',
    },
  ]);
});

test.each<[string, string, string, string, FileTree?]>([
  ['at the top, once for a whole map', '', 'updatr: {a: 1, b: 2}', 'updatr'],
  [
    'under a map that `with` only tests',
    '{{ with .Values.updater }}{{ .enabled }}{{ end }}',
    'updater: {port: 1}',
    'updater.port',
  ],
  ['though another map has a key of that name', '{{ .Values.feature.port }}', 'updater: {port: 1}', 'updater.port'],
  [
    'for a near miss in a map that a helper takes',
    '{{ define "i" }}{{ .tag }}{{ end }}{{ include "i" .Values.updater.image }}',
    'updater: {image: {tags: b}}',
    'updater.image.tags',
  ],
  ['for a typo in the switch of a feature', off('x'), 'feature: {enable: true}', 'feature.enable'],
  ['under an alias', '', 'store: {sise: 2}', 'store.sise', DB],
  ['under the name that an alias replaced', '', 'db: {size: 2}', 'db', DB],
  ['among globals', '', 'global: {zome: b}', 'global.zome', DB],
])('warns %s', async (_name, text, values, path, files) => {
  expect(await warnings(text, values, files)).toMatchObject([{ path }]);
});

test.each<[string, string, string, FileTree?]>([
  ['a declared key that nothing reads', '', 'updater: {image: {tag: b}}'],
  ['an undeclared key that is read', '{{ .Values.updater.port }}', 'updater: {port: 1}'],
  ['a key read by a computed name', '{{ index .Values (print "po" "rt") }}', 'port: 1'],
  ['free-form maps', '', 'labels: {a: 1}\nnothing: {b: 1}'],
  ['a map that is written out', '{{ toYaml .Values.updater }}', 'updater: {enable: 1, image: {x: 1}}'],
  ['all values written out', '{{ toYaml .Values }}', 'x: 1'],
  ['a key of a feature that is off', off('{{ .Values.feature.port }}'), 'feature: {port: 1}'],
  ['the same through a variable', off('{{ $f := .Values.feature }}{{ $f.port }}'), 'feature: {port: 1}'],
  ['the same through dig', off('{{ dig "feature" "port" 1 .Values.AsMap }}'), 'feature: {port: 1}'],
  [
    'a map that a feature that is off writes out',
    off('{{ with .Values.feature }}{{ toYaml . }}{{ end }}'),
    'feature: {enable: 1}',
  ],
  ['a key that a value reads through tpl', off('{{ tpl .Values.text . }}'), 'text: "{{ .Values.host }}"\nhost: a'],
  ['a key that only holds an anchor', '', 'shared:\n  tag: &tag b\nupdater: {image: {tag: *tag}}'],
  ['a key of the schema', '', 'port: 1', { 'values.schema.json': '{"properties": {"port": {}}}' }],
  [
    'conditions, tags, globals and a subchart that is off',
    '',
    'useStore: false\ntags: {data: true}\nstore: {size: 2}\nglobal: {zone: b}',
    DB,
  ],
])('says nothing of %s', async (_name, text, values, files) => {
  expect(await warnings(text, values, files)).toEqual([]);
});
