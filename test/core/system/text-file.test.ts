import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { expect, test } from 'vitest';
import { decodeText, readBytes } from '../../../src/core/system/text-file.js';
import { failureOf } from '../../support/failure.js';
import { bundleFolder } from '../../support/keelson.js';
import { tempFolder } from '../../support/temp.js';

const TEXT = 'a: 1\nb: Café 😀\n';
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

test.each([
  ['UTF-8', Buffer.from(TEXT), TEXT],
  ['UTF-8 with a mark', Buffer.from(`\ufeff${TEXT}`), TEXT],
  ['UTF-16 LE with a mark', utf16(`\ufeff${TEXT}`), TEXT],
  ['UTF-16 BE with a mark', utf16(`\ufeff${TEXT}`).swap16(), TEXT],
  ['UTF-8 that has U+FFFD itself', Buffer.from('a: \ufffd'), 'a: \ufffd'],
  ['no bytes', Buffer.alloc(0), ''],
])('decodes %s', (_name, bytes, text) => {
  expect(decodeText(bytes, 'a.yaml')).toBe(text);
});

test.each([
  ['Latin-1', Buffer.from('a: 1\nb: Café\n', 'latin1'), 2, /Latin-1/],
  ['Latin-1 after a UTF-8 mark', Buffer.from('\xef\xbb\xbfa: 1\nb: Café\n', 'latin1'), 2, /Latin-1/],
  ['UTF-16 LE with no mark', utf16('a: 1\n'), 1, /UTF-16/],
  ['UTF-16 BE with no mark', utf16(TEXT).swap16(), 1, /UTF-16/],
  ['UTF-16 that is cut short', utf16(`\ufeff${TEXT}`).subarray(0, -1), 2, /not valid/],
  ['UTF-32', Buffer.from([0xff, 0xfe, 0, 0, 0x61, 0, 0, 0]), 1, /NUL/],
  ['a gzip file', Buffer.from([0x1f, 0x8b, 8, 0]), 1, /binary/],
])('refuses %s', async (_name, bytes, line, cause) => {
  expect(await failureOf(() => decodeText(bytes, 'a.yaml'))).toMatchObject({
    code: 'bad-encoding',
    file: 'a.yaml',
    line,
    message: expect.stringMatching(cause),
    hint: expect.stringMatching(/save it as UTF-8/),
  });
});

test('a device that never ends is refused at the limit', () => {
  expect(() => readBytes('/dev/zero', 'values file')).toThrow('values file /dev/zero is larger than 64 MiB');
});

test.each([
  'slowly | keelson -f -',
  'slowly | keelson -f /dev/stdin',
  'keelson -f <(slowly)',
  'slowly > v; keelson -f - < v',
])('values arrive whole: %s', (line) => {
  const cwd = tempFolder({
    'chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    'chart/templates/a.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: {{ .Values.a }}}\n',
  });
  // The pause falls between the two bytes of a character.
  const script = String.raw`node=$0 main=$1
      keelson() { "$node" "$main" render web ./chart "$@"; }
      slowly() { printf 'a: Caf\303'; sleep 1; printf '\251\n'; }
      ${line}`;
  const args = ['-c', script, process.execPath, path.join(bundleFolder(), 'keelson.js')];
  expect(execFileSync('bash', args, { cwd, encoding: 'utf8' })).toContain('a: Café');
});
