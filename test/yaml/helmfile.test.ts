import { expect, test } from 'vitest';
import { parseHelmfileTree, parseHelmfileYaml, toHelmfileYaml, toYamlPretty } from '../../src/yaml/index.js';
import { throughHelmfile } from './oracle.js';
import { randomMaps, SCALARS } from './samples.js';

test('reads and writes as helmfile does', () => {
  const texts = [
    ...[...SCALARS, '.inf', '-.inf', '.nan', '1000000', '1000000.0', '!!float 1', '!!str 1'].map(
      (text) => `v: ${text}`,
    ),
    'x: &x {a: 1, b: 1}\nv:\n  a: 2\n  <<: *x\n  b: 2',
    'x: &x {a: 1}\nz: &z {a: 2, b: 2}\nv: {<<: [*x, *z]}',
    'yes: 1\nv: |\n  a',
    ...randomMaps(300, 3).map((value) => JSON.stringify(value).replace(/[\u2028\ufeff]/g, '')),
  ];
  const written = throughHelmfile('fromYaml | toYaml', texts);
  expect(written).toHaveLength(texts.length);
  for (const [index, text] of texts.entries()) {
    expect.soft(toYamlPretty(parseHelmfileTree(text, (value) => value)[0]), text).toBe(written[index]);
  }
});

test('gives JSON with dates in RFC 3339 and `yes` as a string', () => {
  expect(parseHelmfileYaml('a: yes\nb: 0644\nc: 2001-01-01\n---\nd: 1.0')).toEqual([
    { a: 'yes', b: 420, c: '2001-01-01T00:00:00Z' },
    { d: 1 },
  ]);
});

test('keeps scalars as typed for those who ask', () => {
  expect(parseHelmfileTree('version: &v 1.10\nagain: *v', (_value, text) => text)).toEqual([
    { version: '1.10', again: '1.10' },
  ]);
});

test('refuses a repeated key, at its line', () => {
  expect(() => parseHelmfileYaml('a: 1\nb: 2\na: 3', { file: 'helmfile.yaml' })).toThrow(
    expect.objectContaining({ file: 'helmfile.yaml', line: 3, message: expect.stringContaining('twice') }),
  );
});

test('writes whole numbers of plain JSON as integers', () => {
  expect(toHelmfileYaml({ b: [1000000, 1.5], a: 2n ** 63n }, { keepOrder: true })).toBe(
    'b:\n  - 1000000\n  - 1.5\na: 9223372036854775808\n',
  );
});
