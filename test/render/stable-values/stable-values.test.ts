import { X509Certificate } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import type { GeneratedHistory, RenderResult } from '../../../src/render/types.js';
import { chartFolder, chartYaml, INSTALL, object, prepare, render, type Setup } from '../chart-harness.js';

import {
  CHECKSUM,
  chartOf,
  configMap,
  expectUnchanged,
  field,
  install,
  installed,
  installedByHelm,
  over,
  secret,
} from './harness.js';

const CERTIFICATES = `{{ $ca := genCA "ca" 365 }}{{ $leaf := genSignedCert "web" (list "10.0.0.1") (list .Values.host) 365 $ca }}
${object('Secret', 'tls', 'data:\n  ca: {{ b64enc $ca.Cert }}\n  crt: {{ b64enc $leaf.Cert }}\n  key: {{ b64enc $leaf.Key }}')}
---
${configMap('json: {{ dict "ca" $ca.Cert | toJson | quote }}\nnested: |\n  tls:\n    ca: |{{ nindent 8 $ca.Cert }}\nlast: line', 'trust')}`;

const EVERYTHING = {
  secret: secret(`plain: {{ randAlphaNum 16 | quote }}
url: "db://u:{{ randAlpha 12 }}@{{ .Values.host }}/x"
nested: {{ printf "{\\"auth\\":%q}" (printf "u:%s" (randAlphaNum 20) | b64enc) | b64enc }}
short: "{{ randNumeric 1 }} of 10, {{ randInt 0 100 }}"
others: {{ list uuidv4 (randBytes 16) (randAscii 12) (shuffle "abcdefghijkl") | join "\\n" | quote }}
hashed: {{ randAlphaNum 32 | sha256sum | trunc 20 | quote }}
login: {{ htpasswd "u" "known" | quote }}
sealed: {{ encryptAES "key" "text" | quote }}
key: {{ genPrivateKey "ecdsa" | quote }}`),
  checksum: CHECKSUM,
  clock: configMap(
    'at: {{ now | date "2006-01-02T15:04:05.000" | quote }}\nraw: {{ now | quote }}\nroll: {{ randAlphaNum 5 | quote }}',
  ),
  named: `${configMap('a: b', 'job-{{ randAlphaNum 5 | lower }}')}---\n${object('Pod', 'test-{{ randAlpha 5 | lower }}', '  annotations: {helm.sh/hook: test}')}`,
};

describe.concurrent.each([
  ['every kind of random value and the clock', EVERYTHING],
  ['certificates', { CERTIFICATES }],
])('%s', (_name, files) => {
  const chart = chartOf(files);

  test('stay the same from memory, and without it', async () => {
    const state = await install(chart);
    const again = await over(chart, state);
    expectUnchanged(again, state);
    expect(again.generated.memory).toEqual(state.remembered);
    expectUnchanged(await over(chart, { ...state, remembered: undefined }), state);
  });

  test('are taken over from Helm, and again after Helm ran in between', async () => {
    const byHelm = await installedByHelm(chart);
    const taken = await over(chart, byHelm);
    expectUnchanged(taken, byHelm);
    expectUnchanged(await over(chart, installed(taken)), byHelm);
    const between = { ...(await installedByHelm(chart)), remembered: installed(taken).remembered };
    expectUnchanged(await over(chart, between), between);
  });
});

describe.each([
  ['with memory', install],
  ['on takeover', installedByHelm],
])('%s', (_name, begin) => {
  const url = (text = 'db') => `url: "${text}://u:{{ randAlphaNum 12 }}@{{ .Values.host }}"`;

  test('a real change shows, in the same string and in its checksum, and the password stays', async () => {
    const chart = chartOf({ secret: secret(url()), CHECKSUM });
    const state = await begin(chart);
    const result = await over(chart, state, 'host: b');
    expect(field(result, 's', 'url')).toBe(field(state, 's', 'url').replace(/a$/, 'b'));
    expect(field(result, 'sum', 'sum')).not.toBe(field(state, 'sum', 'sum'));
    expect(result.generated).toMatchObject({ changes: [], freshFields: [] });
  });

  test('an unrelated change leaves the checksum alone', async () => {
    const chart = chartOf({ secret: secret(url()), CHECKSUM, other: configMap('length: "{{ .Values.length }}"') });
    const state = await begin(chart);
    const result = await over(chart, state, 'length: 3');
    expect([field(result, 'sum', 'sum'), field(result, 'c', 'length')]).toEqual([field(state, 'sum', 'sum'), '3']);
  });

  test('a chart upgrade may move and reorder calls, add one, and edit the text round one', async () => {
    const [a, b, c] = ['a', 'b', 'c'].map((key) => `${key}: {{ randAlphaNum 12 | quote }}`);
    const state = await begin(chartOf({ secret: secret(`${a}\n${b}\n${url()}`) }));
    for (const file of ['secret', 'moved']) {
      const result = await over(chartOf({ [file]: secret(`${c}\n${url('postgres')}\n${b}\n${a}`) }, '2.0.0'), state);
      for (const key of ['a', 'b']) expect(field(result, 's', key)).toBe(field(state, 's', key));
      expect(field(result, 's', 'url')).toBe(field(state, 's', 'url').replace('db', 'postgres'));
      expect(JSON.stringify(state.live)).not.toContain(field(result, 's', 'c'));
      expect(result.generated).toMatchObject({ changes: [], freshFields: [{ path: 'stringData.c' }] });
    }
  });

  test('a value changes with its own arguments, and the plan says so', async () => {
    const chart = chartOf({ secret: secret(`a: {{ randAlphaNum (int .Values.length) | quote }}\n${url()}`) });
    const state = await begin(chart);
    const result = await over(chart, state, 'length: 20');
    expect([field(result, 's', 'a').length, field(result, 's', 'url')]).toEqual([20, field(state, 's', 'url')]);
    expect(result.generated.changes).toMatchObject([
      { function: 'randAlphaNum', reason: 'arguments', fields: [{ path: 'stringData.a' }] },
    ]);
    expect(result.problems).toMatchObject([
      { severity: 'warning', code: 'generated-value-changes', object: 'Secret s' },
    ]);
  });

  test('a line with a new value may be added to a Secret', async () => {
    const chart = chartOf({
      secret: secret(
        'conf: |\n  one={{ randAlphaNum 12 }}\n  {{ if eq .Values.host "b" }}two={{ randAlphaNum 12 }}{{ end }}',
      ),
    });
    const state = await begin(chart);
    const result = await over(chart, state, 'host: b');
    expect(field(result, 's', 'conf')).toContain(field(state, 's', 'conf').trim());
    expect(field(result, 's', 'conf')).toMatch(/two=\w{12}/);
    expect(new Set(field(result, 's', 'conf').match(/\w{12}/g)).size).toBe(2);
    expect(result.problems).toEqual([]);
  });

  test('a chart that looks its password up keeps its checksum', async () => {
    const password = '{{ (lookup "v1" "Secret" "ns" "s").data | default dict | dig "a" (randAlphaNum 12 | b64enc) }}';
    const lookedUp =
      '{{ with lookup "v1" "Secret" "ns" "s" }}{{ .data.a }}{{ else }}{{ randAlphaNum 12 | b64enc }}{{ end }}';
    for (const text of [password, lookedUp]) {
      const chart = chartOf({ secret: object('Secret', 's', `data:\n  a: ${text}\n`), CHECKSUM });
      const state = await begin(chart);
      const result = await over(chart, state);
      expectUnchanged(result, state);
      expectUnchanged(await over(chart, installed(result)), state);

      // A Helm upgrade finds the password too, and writes the true checksum.
      const upgraded = installed(await over(chart, state, '', { previous: undefined, remembered: undefined }));
      expectUnchanged(await over(chart, { ...upgraded, remembered: installed(result).remembered }), upgraded);
    }
  });
});

describe('certificates', () => {
  const chart = chartOf({ CERTIFICATES });
  const certificate = (from: RenderResult, key: string) =>
    new X509Certificate(Buffer.from(field(from, 'tls', key), 'base64'));

  test('a new host name gets a new certificate from the remembered authority', async () => {
    const state = await install(chart);
    const result = await over(chart, state, 'host: b');
    expect(field(result, 'tls', 'ca')).toBe(field(state, 'tls', 'ca'));
    expect(certificate(result, 'crt').subjectAltName).toContain('DNS:b');
    expect(certificate(result, 'crt').verify(certificate(result, 'ca').publicKey)).toBe(true);
    expect(result.generated.changes).toMatchObject([{ function: 'genSignedCert', reason: 'arguments' }]);
  });

  test('an authority whose key Helm threw away cannot sign again, which blocks the plan until --regenerate', async () => {
    const state = await installedByHelm(chart);
    expect((await over(chart, state, 'host: b')).problems).toContainEqual(
      expect.objectContaining({
        severity: 'error',
        code: 'generated-value-lost',
        hint: expect.stringContaining('--regenerate=rel/Secret/tls'),
      }),
    );
    const result = await over(chart, state, 'host: b', { regenerate: ['rel/Secret/tls'] });
    expect(result.problems.filter(({ severity }) => severity === 'error')).toEqual([]);
    expect(certificate(result, 'crt').verify(certificate(result, 'ca').publicKey)).toBe(true);
  });

  test('one near its end is kept, with a warning', async () => {
    const ending = chartOf({ secret: secret('crt: {{ (genSelfSignedCert "web" nil nil 10).Cert | quote }}') });
    const state = await install(ending);
    const result = await over(ending, state);
    expect(result.rendered.objects).toEqual(state.live);
    expect(result.problems).toMatchObject([{ severity: 'warning', code: 'certificate-expiring', object: 'Secret s' }]);
  });
});

describe('generating a new value', () => {
  const chart = chartOf({
    secret: secret('a: {{ randAlphaNum 12 | sha256sum | quote }}'),
    other: secret('a: {{ randAlphaNum 12 | quote }}', 'other'),
    roll: configMap('roll: "{{ .Values.host }}{{ randAlphaNum 8 }}"'),
  });
  const places = [
    ['s', 'a'],
    ['other', 'a'],
    ['c', 'roll'],
  ] as const;

  test.each<[string, Partial<GeneratedHistory>, Setup, string[], string]>([
    ['sync renews only what reaches no Secret', { refresh: true }, {}, ['c'], 'refresh'],
    ['--regenerate renews all', { regenerate: true }, {}, ['s', 'other', 'c'], 'regenerate'],
    ['--regenerate can be narrowed', { regenerate: ['rel/Secret/s', 'elsewhere'] }, {}, ['s'], 'regenerate'],
    [
      "the setting keeps Helm's behaviour",
      {},
      { settings: { generatedValues: 'fresh' } },
      ['s', 'other', 'c'],
      'setting',
    ],
  ])('%s', async (_name, history, setup, renewed, reason) => {
    for (const state of [await install(chart), await installedByHelm(chart)]) {
      const result = await over(chart, state, '', history, setup);
      const changed = places.filter(([name, key]) => field(result, name, key) !== field(state, name, key));
      expect(changed.map(([name]) => name)).toEqual(renewed);
      expect(result.generated.changes.map((change) => change.reason)).toEqual(renewed.map(() => reason));
      expect(result.generated.freshFields).toHaveLength(renewed.length);
    }
  });

  test('fresh fields have a stable part that shows real changes only', async () => {
    const stable = async (values: string) =>
      (await over(chart, undefined, values)).generated.freshFields.map((one) => one.stablePart);
    expect(await stable('')).toEqual(['*', 'a*', '*']);
    expect(await stable('host: b')).toEqual(['*', 'b*', '*']);
  });

  test('all renders of one run give the same fresh values', async () => {
    const prepared = await prepare(chart);
    const generated = { readLive: async () => undefined, regenerate: true };
    const first = await prepared.render({ ...INSTALL, generated });
    const second = await prepared.render({ ...INSTALL, revision: 2, generated });
    expect(second.rendered.manifest).toBe(first.rendered.manifest);
  });
});

test('a value in a Secret that cannot be kept blocks the plan', async () => {
  const hashed = (salt: string) => ({
    secret: secret(`a: {{ print "${salt}" (randAlphaNum 12) | sha256sum | quote }}`),
  });
  const optional = chartOf({ secret: secret('a: {{ .Values.password | default (randAlphaNum 12) | quote }}') });
  const blocked = [
    { severity: 'error', code: 'generated-value-lost', hint: expect.stringContaining('--regenerate=rel/Secret/s') },
  ];
  expect(
    (await over(chartOf(hashed('new'), '2.0.0'), await installedByHelm(chartOf(hashed('old'))))).problems,
  ).toMatchObject(blocked);
  expect(
    (await over(optional, installed(await over(optional, undefined, 'password: hunter2')))).problems,
  ).toMatchObject(blocked);
});

test('a checksum is not held when a subchart was edited under the same version', async () => {
  const edition = (text: string) =>
    chartFolder({
      'charts/db/Chart.yaml': chartYaml('db'),
      'charts/db/templates/secret.yaml': secret(`a: {{ randAlphaNum 12 | quote }}\nb: ${text}`),
      'charts/db/templates/sum.yaml': CHECKSUM,
    });
  const state = await installedByHelm(edition('old'));
  const result = await over(edition('new'), state);
  expect(field(result, 's', 'a')).toBe(field(state, 's', 'a'));
  expect(field(result, 'sum', 'sum')).not.toBe(field(state, 'sum', 'sum'));
});

describe('a password', () => {
  const chart = chartOf({ secret: `{{ if .Values.host }}${secret('a: {{ randAlphaNum 12 | quote }}')}{{ end }}` });

  test('that is live beats the record and the memory', async () => {
    const [state, { live }] = [await install(chart), await install(chart)];
    expect((await over(chart, { ...state, live })).rendered.objects).toEqual(live);
  });

  test('comes back after its Secret was deleted, its install failed, or its feature was off', async () => {
    const state = await install(chart);
    const wasOff = installed(await over(chart, state, 'host: ""'));
    expect(wasOff.live).toEqual([]);
    expect((await over(chart, wasOff)).rendered.objects).toEqual(state.live);
    expect((await over(chart, { ...state, live: [], remembered: undefined })).rendered.objects).toEqual(state.live);
    expect((await over(chart, undefined, '', { remembered: state.remembered })).rendered.objects).toEqual(state.live);
  });

  test('is reported as secret, with or without a cluster', async () => {
    const reported: unknown[] = [];
    const setup = { options: { secrets: { add: (value: unknown) => reported.push(value) } } };
    for (const result of [await over(chart, undefined, '', {}, setup), await render(chart, setup)]) {
      expect(reported.flat()).toContain(field(result, 's', 'a'));
    }
  });

  test.each([
    [{ version: 2 }, 'upgrade keelson'],
    [{ version: 1, calls: 3 }, 'delete'],
  ])('is not guessed from the memory %j', async (remembered, hint) => {
    await expect(over(chart, undefined, '', { remembered })).rejects.toMatchObject({
      hint: expect.stringContaining(hint),
    });
  });
});

test('many values in a loop each keep their own', async () => {
  const loop = (from: number) =>
    chartOf({
      secret: `{{ range untilStep ${from} 40 1 }}\n---\n${secret('a: {{ randAlphaNum 12 | quote }}', 's{{ . }}')}{{ end }}`,
    });
  const state = await install(loop(1));
  const result = await over(loop(0), state);
  expect(result.rendered.objects.slice(1)).toEqual(state.live);
  expect(result.generated.freshFields).toMatchObject([{ object: { name: 's0' } }]);
});
