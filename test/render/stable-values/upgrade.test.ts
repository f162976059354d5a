import { expect, test } from 'vitest';
import { bcryptjs } from '../../../src/gotemplate/index.js';
import { chartFolder, chartYaml, object, under } from '../chart-harness.js';
import { chartOf, configMap, field, installed, installedByHelm, over, secret } from './harness.js';

const HASHED = `sum: {{ randAlphaNum 12 | sha256sum | quote }}
unknown: {{ htpasswd "u" (randAlphaNum 12) | quote }}
bare: {{ (split ":" (htpasswd "" .Values.host))._1 | quote }}
changed: {{ now | date "2006-01-02T15:04:05.000" | quote }}`;
const KEYS = ['sum', 'unknown', 'bare', 'changed'];

test('hashed passwords are taken over from Helm along with a new chart', async () => {
  const state = await installedByHelm(chartOf({ secret: secret(HASHED) }));
  const next = chartOf({ moved: secret(`added: {{ randAlphaNum 12 | quote }}\n${HASHED}`) }, '2.0.0');
  const result = await over(next, state);
  for (const key of KEYS) expect(field(result, 's', key)).toBe(field(state, 's', key));
  expect(result.problems).toEqual([]);
  expect(result.generated.freshFields).toMatchObject([{ path: 'stringData.added' }]);
  expect((await over(next, installed(result))).rendered.objects).toEqual(result.rendered.objects);
});

test('a hashed password may move from stringData to data', async () => {
  const state = await installedByHelm(chartOf({ secret: secret('a: {{ randAlphaNum 12 | sha256sum | quote }}') }));
  const next = chartOf(
    { secret: object('Secret', 's', 'data: {a: {{ randAlphaNum 12 | sha256sum | b64enc }}}') },
    '2.0.0',
  );
  expect(atob(field(await over(next, state), 's', 'a'))).toBe(field(state, 's', 'a'));
});

const withSubchart = (version: string, { helper = 'name', password = 'old', more = '' } = {}) =>
  chartFolder({
    'Chart.yaml': chartYaml('web', `dependencies: [{name: db, version: ${version}}]`).replace('1.0.0', version),
    'templates/config.yaml': configMap(`name: {{ include "db.${helper}" . }}`),
    ...under('charts/db', {
      'Chart.yaml': chartYaml('db').replace('1.0.0', version),
      'values.yaml': `host: ${password}`,
      'templates/_helpers.tpl': `{{ define "db.${helper}" }}db{{ end }}`,
      'templates/secret.yaml': secret(HASHED + more),
    }),
  });

test.each([
  ['with which the old templates render', 'name'],
  ['that lacks a helper of the old templates', 'fullname'],
])('they are taken over with a new subchart %s', async (_name, helper) => {
  const state = await installedByHelm(withSubchart('1.0.0'));
  const result = await over(withSubchart('2.0.0', { helper, more: '\nadded: {{ uuidv4 }}' }), state);
  for (const key of KEYS) expect(field(result, 's', key)).toBe(field(state, 's', key));
  expect(result.problems).toEqual([]);
  expect(result.generated.freshFields).toMatchObject([{ path: 'stringData.added' }]);
});

test('a hash is not kept where the new subchart has another password', async () => {
  const result = await over(withSubchart('2.0.0', { password: 'new' }), await installedByHelm(withSubchart('1.0.0')));
  expect(bcryptjs().compareSync('new', field(result, 's', 'bare'))).toBe(true);
  expect(result.problems).toMatchObject([{ path: 'stringData.bare' }]);
});
