import { expect, test } from 'vitest';
import { runtimeOf } from '../../src/engine/runtime/runtime.js';
import { chart, defineStack, load, render, secret, values } from '../../src/index.js';
import { base64 } from '../support/base64.js';
import { tempFolder } from '../support/temp.js';

const H = '<hidden>';
const GIVEN = {
  password: 'Zq7-hunter-Xk9-plum',
  encoded: secret(base64('Vt4-decoded-Rm2')),
  json: secret('{"login": {"phrase": "Lw8 leaf Pn3"}, "port": 5432, "tls": true}'),
  number: secret(481516234271),
  huge: secret('48151623427148151623427'),
  odd: secret('Hb6 <é&"/.Tn2'),
  word: secret('plums'),
  db: { password: 'postgres', type: 'postgres' },
  inSecret: 'Jd5-plain-Yc6',
  name: 'shop',
};

/** What an action gives, and how the same run then masks it. */
async function compute(action: string) {
  const cwd = tempFolder({
    'web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    'web/templates/config.yaml': `{{ define "doc" }}name: {{ .Values.name }}\nlogin: {{ .Values.password }}\nlevel: debug{{ end }}
{{ define "out" }}${action}{{ end }}
{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"out": {{ include "out" . | toJson }} } }`,
    'web/templates/secret.yaml':
      'apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {a: "{{ .Values.inSecret }}"}',
  });
  const releases = [chart({ name: 'web', namespace: 'shop', chart: './web', values: [GIVEN] })];
  const stack = await load({ cwd, definition: defineStack({ releases }) });
  const { objects } = (await render(stack)).releases[0];
  const text = objects.find(({ kind }) => kind === 'ConfigMap').data.out;
  return { text, masked: (await runtimeOf(stack)).secrets.maskText(text) };
}

test.each([
  '.Values.encoded | b64dec',
  '.Values.encoded | b64dec | upper | b32enc',
  '(.Values.json | fromJson).login.phrase',
  '(.Values.json | fromYaml).login.phrase | nospace',
  '.Values.password | replace "-" "_"',
  '.Values.password | upper',
  '.Values.password | lower',
  '.Values.password | snakecase',
  '.Values.password | trunc 8',
  '.Values.password | trunc -4',
  '.Values.password | trunc 3',
  '.Values.password | substr 4 14',
  '.Values.password | trimPrefix "Zq7-"',
  '(.Values.password | split "-")._1',
  '.Values.password | splitList "-" | reverse | join ""',
  '.Values.password | splitList "" | rest | join "."',
  '.Values.password | regexFind "[a-z]{6}-..."',
  'regexReplaceAll "[0-9]" .Values.password ""',
  '.Values.password | printf "%.9s"',
  '.Values.password | printf "%X"',
  '.Values.password | b64enc | trunc 10',
  '.Values.password | sha256sum | trunc 8',
  '.Values.password | adler32sum',
  '.Values.password | shuffle',
  'urlJoin (dict "path" (.Values.password | replace "-" " @"))',
  'htpasswd "me" .Values.password',
  'print "salt" .Values.password | sha1sum',
  'include "doc" . | sha256sum',
  'toYaml .Values | sha256sum | trunc 12',
  'tpl "{{ .Values.password | upper }}" .',
  '.Values.number',
  '.Values.number | int64 | add1',
  '.Values.number | toString | replace "." ""',
  '.Values.inSecret | upper',
  '.Values.password | b64enc | b64enc | b64enc | b64enc | b64enc',
  '.Values.odd | urlquery | urlquery',
  '.Values.odd | html | html',
  '.Values.odd | html | urlquery',
  '.Values.odd | js',
  '.Values.odd | regexQuoteMeta',
  '.Values.odd | printf "%+q" | trimAll "\\""',
  '.Values.word | upper',
  '.Values.word | title',
  '.Values.password | wrapWith 4 "."',
  '.Values.number | toJson',
  '.Values.number | toYaml',
  '.Values.number | int64 | printf "%x"',
  '.Values.number | toString | trunc 8',
  '.Values.number | int64 | duration',
  '.Values.huge | float64',
  '.Values.huge | float64 | toJson',
])('%s is secret', async (pipeline) => {
  const { text, masked } = await compute(`{{ ${pipeline} }}`);
  expect(text).not.toBe('');
  expect(masked).toBe(H);
});

test.each([
  ['include "doc" . | nindent 2', `\n  name: shop\n  login: ${H}\n  level: debug`],
  ['include "doc" . | upper', `NAME: SHOP\nLOGIN: ${H}\nLEVEL: DEBUG`],
  ['include "doc" . | replace "-" "+"', `name: shop\nlogin: ${H}\nlevel: debug`],
  ['include "doc" . | replace "debug" "info"', `name: shop\nlogin: ${H}\nlevel: info`],
  ['include "doc" . | trunc 26', `name: shop\nlogin: ${H}`],
  ['include "doc" . | fromYaml | toJson', `{"level":"debug","login":"${H}","name":"shop"}`],
  ['include "doc" . | splitList "\\n" | join "; "', `name: shop; login: ${H}; level: debug`],
  ['printf "%-8s%s" .Values.name .Values.password', `shop    ${H}`],
  ['(printf "db://me:%s@db.shop.svc/a" .Values.password | urlParse).host', 'db.shop.svc'],
  ['(.Values.json | fromJson).tls', 'true'],
  ['.Values.password | abbrev 9', `${H}...`],
  ['.Values.number | printf "%f"', `${H}.000000`],
  ['.Values.number | printf "%.3e"', `${H}+11`],
  ['.Values.password | len', '19'],
  ['.Values.password | trunc 1 | printf "a %s z"', 'a Z z'],
  ['.Values.db.type | upper | printf "%s_HOST"', 'POSTGRES_HOST'],
  ['.Values.name | sha1sum | trunc 8 | len', '8'],
])('%s shows what did not come from a secret', async (pipeline, expected) => {
  expect((await compute(`{{ ${pipeline} }}`)).masked).toBe(expected);
});

test('an error hides what was computed before it', async () => {
  await expect(compute('{{ .Values.password | upper | print "bad " | fail }}')).rejects.toThrow(`bad ${H}`);
});

test("a helmfile's state values are followed through its templates", async () => {
  const cwd = tempFolder({
    'helmfile.yaml.gotmpl': `environments: {default: {values: [{dbPassword: Zq7-hunter-Xk9, region: north}]}}
---
releases:
  - {name: web, chart: ./chart, values: [values.yaml.gotmpl, {inline: {{ .Values.dbPassword | trunc 9 }} }]}`,
    'values.yaml.gotmpl':
      'a: {{ .Values.dbPassword }}\nb: {{ .Values.dbPassword | upper }}\nc: {{ .Values.region | upper }}',
    'chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
  });
  const shown = await values(await load({ cwd }), { release: 'web' });
  expect(shown.values).toEqual({ a: H, b: H, c: 'NORTH', inline: H });
});
