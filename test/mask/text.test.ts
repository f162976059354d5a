import { readFile } from 'node:fs/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sha256 } from '../../src/core/sha256.js';
import { runProgram } from '../../src/core/system/program.js';
import { maskError } from '../../src/mask/messages.js';
import { SecretSet } from '../../src/mask/secret-set.js';
import { base64 } from '../support/base64.js';
import { programs } from '../support/programs.js';
import { tempFolder } from '../support/temp.js';

function knowing(...values) {
  const secrets = new SecretSet();
  secrets.add(values);
  return secrets;
}

test('a secret is hidden in every spelling that Helm gives it', async () => {
  const values = {
    marks: `Zq7 "a" <b> & 'c' \\ (é)/+Xk9`,
    long: `Zq7 ${'word '.repeat(40)}Xk9`,
    lines: 'Zq7\nsecond: "line"\n\n  Xk9\n',
  };
  const pipelines = [
    'print',
    'quote',
    'squote',
    'toJson',
    'toRawJson',
    'toJson | quote',
    'toYaml',
    'urlquery',
    'html',
    'nindent 6',
    'printf "%x"',
    'sha1sum',
    'sha256sum',
    'sha512sum',
  ];
  const encoded = [
    'b64enc',
    'b64enc | b64enc',
    'printf "a%s" | b64enc',
    'printf "ab%sc" | b64enc',
    'toJson | b64enc',
    'nindent 2 | b64enc',
  ];
  const lines = Object.keys(values).flatMap((key) =>
    [...pipelines, ...encoded].map(
      (pipeline) => `${JSON.stringify(`${key} | ${pipeline}`)}: {{ .Values.${key} | ${pipeline} | toJson }}`,
    ),
  );
  const chart = tempFolder({
    'Chart.yaml': 'apiVersion: v2\nname: spell\nversion: 1.0.0\n',
    'values.yaml': JSON.stringify(values),
    'templates/all.yaml': `{${lines.join(',\n')}}`,
  });
  const output = await runProgram(programs.helm4, ['template', chart], { env: { HOME: tempFolder() } });
  const spelt = Object.entries<string>(JSON.parse(output.slice(output.indexOf('{'))));
  const secrets = knowing(values);
  expect(spelt).toHaveLength(lines.length);
  expect(
    spelt.filter(([, text]) => /\w\w/.test(secrets.maskText(text).replaceAll('<hidden>', '').replaceAll('\\n', ''))),
  ).toEqual([]);
});

test('a secret is hidden within any text, plain or in base64 at any place', () => {
  const secret = fc.stringMatching(/^[A-Z][!-~]{8,30}$/);
  const isHidden = fc.property(secret, fc.string(), fc.string(), (value, head, tail) => {
    const secrets = knowing(value);
    expect(secrets.maskText(head + value + tail)).not.toContain(value.slice(0, 8));
    const encoded = base64(head + value + tail);
    const middle = Math.floor(((head.length + 3) * 4) / 3);
    expect(secrets.maskText(`/x/${encoded}`)).not.toContain(encoded.slice(middle, middle + 6));
  });
  fc.assert(isHidden, { seed: 7, numRuns: 200 });
});

test.each([
  ['overlapping secrets', ['abc-123-def', 'def-456-ghi'], 'x abc-123-def-456-ghi y', 'x <hidden> y'],
  ['one that starts another', ['abc-123', 'abc-123-456'], 'abc-123-456 abc-123-4', '<hidden> <hidden>-4'],
  ['white space around it', ['abc-123'], '  a \n\n  abc-123\t\t b\n', '  a \n\n  <hidden>\t\t b\n'],
  ['one line of several', ['first-line-of-the-key\nsecond-line-of-the-key'], '# second-line-of-the-key', '# <hidden>'],
  ['wrapped base64', ['abc-123-def'], base64(`${'x'.repeat(52)}abc-123-def`).replace(/.{76}/, '$&\n'), '<hidden>'],
  [
    'the lines of a secret config file',
    ['kubernetes_sd_configs:\n  - action: replace\n  password: opensesame'],
    'password: opensesame\nkubernetes_sd_configs:\n- role: pod\n- action: replace',
    '<hidden>\nkubernetes_sd_configs:\n- role: pod\n- action: replace',
  ],
  ['a number', [48151623], 'pin 48151623', 'pin <hidden>'],
  ['the password of a secret URL', ['redis://:Zq7-Xk9@cache'], 'AUTH Zq7-Xk9', 'AUTH <hidden>'],
  ['a word', ['admin'], 'user=admin, as admin.', 'user=<hidden>, as <hidden>.'],
  ['a word in base64', ['admin'], `${base64('admin')} ${base64('root:admin')}`, '<hidden> <hidden>'],
  ['the digest of a word, even in a name', ['admin'], `a-${sha256('admin')}`, 'a-<hidden>'],
  ['no digest of a trivial value', ['1'], `31 ${sha256('1')}`, `31 ${sha256('1')}`],
  ['no digest of a file with a secret in it', ['abc-123'], sha256('key: abc-123'), sha256('key: abc-123')],
  ['a word in a password', ['admin'], 'password=admin-2', 'password=<hidden>-2'],
  ['a word within names', ['admin'], 'cluster-admin administrator admin/ui', 'cluster-admin administrator admin/ui'],
  ['a trivial value', ['1', true], 'replicas: 1\nwait: true\nv1', 'replicas: 1\nwait: true\nv1'],
  ['a trivial password', ['1'], 'password: 1, Invalid value: "1"', 'password: <hidden>, Invalid value: "<hidden>"'],
  ['nothing', ['', ' \n', null], 'a b', 'a b'],
  ['a URL', [], 'postgres://app:p@ss@db:5432/app', 'postgres://app:<hidden>@db:5432/app'],
  ['a token as user', [], 'https://ghp_0123456789abcdefghij@git.test', 'https://<hidden>@git.test'],
  [
    'a token in a query',
    [],
    'https://a.test/x?v=1&access_token=abc&w=2',
    'https://a.test/x?v=1&access_token=<hidden>&w=2',
  ],
  [
    'no credential',
    [],
    'ssh://git@a.test:22 http://b:80/c@d db://u:$(PASS)@e',
    'ssh://git@a.test:22 http://b:80/c@d db://u:$(PASS)@e',
  ],
])('masking %s', (_name, values, text, masked) => {
  expect(knowing(...values).maskText(text)).toBe(masked);
});

test('thousands of secrets with a long common start are all found', () => {
  const values = Array.from({ length: 3000 }, (_, index) => `${'shared-'.repeat(12)}${index}!`);
  expect(knowing(values).maskText(values.join(' '))).toBe(values.map(() => '<hidden>').join(' '));
});

test('secrets that are added after a search count, and a child adds none to its parent', () => {
  const parent = knowing('first-secret');
  const child = new SecretSet(parent);
  expect(child.maskText('first-secret later-secret')).toBe('<hidden> later-secret');
  parent.add('later-secret');
  child.add('child-secret');
  expect(child.maskText('later-secret child-secret')).toBe('<hidden> <hidden>');
  expect(parent.maskText('child-secret')).toBe('child-secret');
});

test('a masked refusal of the system can still be told from a bug', async () => {
  const masked = maskError(await readFile('/abc-123/file').catch((error) => error), knowing('abc-123'));
  expect({ ...masked }).toEqual({ name: 'Error', code: 'ENOENT', syscall: 'open' });
  expect(masked.message).toContain('/<hidden>/file');
});

test('foundIn names the secrets that a value holds, in any spelling', () => {
  const secrets = knowing('first-secret', 'other-secret', 'unused-secret', true);
  expect(secrets.foundIn({ a: ['x first-secret'], b: base64('other-secret'), c: true })).toEqual([
    'first-secret',
    'other-secret',
  ]);
});
