import { describe, expect, test } from 'vitest';
import { KeelsonError } from '../../src/core/errors.js';
import { parseYaml, toYaml, toYamlPretty } from '../../src/yaml/index.js';
import { throughHelm } from './oracle.js';
import { randomMaps, SCALARS } from './samples.js';

const DOCUMENTS = [
  ...SCALARS.map((text) => `v: ${text}`),
  ...SCALARS.map((text) => `v:\n- ${text}\n- a:\n    ${text}`),
  // Helm refuses a key that only an unsigned 64-bit integer can hold; we take it.
  ...SCALARS.filter((text) => text !== '9223372036854775808').map((text) => `${text}: v`),
  ...['v: .inf', 'v: .NaN', '.inf: v', '3.14159265358979: v', '1e6: v', '{1.10: a, yes: b, "no": c, "1.10":d}'],
  ...['a: 1\na: 2', '__proto__: {a: 1}\nconstructor: 2', 'a: &x {__proto__: 1}\nb: {<<: *x}'],
  // Merges
  'x: &x {a: 1, b: 1}\nv:\n  a: 2\n  <<: *x\n  b: 2',
  'x: &x {a: 1}\nv:\n  a: 2\n  <<: *x\n  a: 3',
  'x: &x {80: a, 81: a}\nv:\n  81: b\n  <<: *x\n  80: b',
  'x: &x {a: 1}\nz: &z {a: 2, b: 2}\nv: {<<: [*x, *z]}\nw: {<<: *x, <<: *z}',
  'x: &x {a: 1}\nz: &z\n  <<: *x\n  b: [k: 1]\nv:\n  <<: *z\n  "c": 3\n  ? d\n  : 4',
  ...['v: {<<: {a: 1}}', 'v: {"<<": {a: 1}}', 'v: <<', 'v: {<<: 1}', 'v: {<<: [1]}', 'v:\n  <<:\n  a: 1'],
  // Anchors
  ...['a: &x 0644\nb: *x', 'a:\n- &x yes\n- *x', 'a: &x\n  1\nb: *x', 'a: &x\nb: *x', 'a: *x', 'a: &x [*x]'],
  ...['&x a: 1\nb: *x', 'a: &x k\n*x : 1', 'a: &x 1\nb: &x 2\nc: *x', 'a: &x [1]\n*x : 1'],
  // Tags
  ...['!!str 1', '!!str', '!!int "1"', '!!int a', '!!float 1', '!!bool "yes"', '!!null ""', '!!null a', '! 1']
    .concat('!!binary aGk=', '!!binary a', '!own 1', '!own {a: 1}', '!own [1]', '!!map {a: 1}', '!!set {a, b}')
    .concat('!!str\n  1', '!own')
    .map((value) => `v: ${value}`),
  // Keys that JSON cannot have
  ...['v: {{ x }}', 'v: {{ .a.b }}-c', '[a]: 1', '{a: 1}: 1', '? [a]\n: 1', '? a: 1\n: 1', 'v: {[a]: 1}'],
  ...['a:\n  b: 1\n:c: 2', 'a:\n- 1\n:c: 2', 'a: |\n  x\n:c: 2', '? 1.10\n: a'],
  // Block scalars at the very end
  ...['|', '|+', '|-', '>', '>+'].flatMap((header) =>
    ['', '\n', '\n\n', '\n ', '\n  ', '\n    ', ' ', '\n# c', '\n\n  y'].map((end) => `v: ${header}\n  x${end}`),
  ),
  ...['v: |', 'v: |+', 'v: |+\n', 'v: "a\\n"', 'v: |\r\n  a\r\n  b\r\n', 'v: |2\n   a\n  b\n', 'v: |\n  a\n  \tb\n'],
  // Loose syntax
  ...['v: [\n1,\n2\n]', 'a:\n  v: "x\ny"', 'a:\n  v: {\nb: 1}', 'v: [a, b,]', 'v: {a:1}', 'v: {"a":1}', 'v: [a: 1]'],
  ...['v: "a"#c', 'v:\t1', 'v: 1\t# c', 'v: "\\e\\x41\\u00e9"', 'v: "\\d"', 'v: a: b', 'v: - a', 'v: @a', 'v: `a`'],
  ...['v: %a', 'v: "a" b', 'v: [a', 'v: "a', 'a:\n\tb: 1', 'a: 1\n b: 2', 'a:\n    b: 1\n  c: 2', 'v: \u0001'],
  ...['v: [http://a:80/b]', 'v: {a: , b}', 'v: a\n  b\n\n  c', 'v: a\n  - b', 'v: [\n  a, # c\n  b\n]', 'v: -', 'v: ?'],
  // Empty items at the end of an inner list
  ...['v:\n- args:\n  -\n- name: b', 'v:\n- - \n- a', 'v:\n- a:\n  - x\n  - # c\n\n  # d\n- b', 'v:\r\n- -\r\n- a'],
  ...['v: |\n  a:\n    - \n  - b\n', 'v: "a\n    -\n  - b"', 'v: a\n    -\n  - b', 'v:\n- |\n  -\n- b'],
  // What only Go takes
  ...[
    'v:\n|\n  a\nw: 1',
    'a:\n  v:\n  |-\n    a\n  w: # c\n\n  >\n   b\n',
    'a:\n- v:\n  |\n    a\n',
    'a:\n  v: 1\n  |\n    a',
  ],
  ...['a:\n  v:\n|\n    a', 'v: [cat, -]', 'v: [-, {a: -}]'],
  // Stray text, which must not cut a document short
  ...['a:\n  b: 1\n- c\nd: 1', 'a: 1\n}\nb: 1', '  a: 1\n  - b', '{a: 1}\nb: 1', '---\na: 1\n]'],
  // Documents
  ...['\ufeffa: 1', 'a: 1\r\nb: 2\r\n', '---\na: 1\n---\nb: [', 'a: 1\n...\n', '%YAML 1.1\n---\na: 1', '  a: 1\nb: 2'],
  ...['--- {a: 1}', '# c\n--- # c\na: 1', 'a: |\n  x\n---\nb: 1'],
];

function ours(text: string): unknown {
  try {
    return JSON.parse(JSON.stringify(parseYaml(text)));
  } catch (error) {
    if (error instanceof KeelsonError) return 'refused';
    throw error;
  }
}

function helms(texts: string[]): unknown[] {
  return throughHelm('fromYaml | toJson', texts)
    .map((json) => JSON.parse(json))
    .map((value) => (value.Error ? 'refused' : value));
}

describe('reading', () => {
  const expected = helms(DOCUMENTS);
  test.each(DOCUMENTS.map((text, index) => [text, expected[index]] as const))('%j', (text, value) => {
    expect(ours(text)).toEqual(value);
  });

  test('random documents in both styles', () => {
    // Go takes U+2028 for a line break, as YAML 1.1 does; js-yaml does not.
    const texts = randomMaps(500, 1)
      .flatMap((value) => [toYaml(value), toYamlPretty(value), toYaml(value).slice(0, -1)])
      .filter((text) => !text.includes('\u2028'));
    const values = helms(texts);
    for (const [index, text] of texts.entries()) expect(ours(text), text).toEqual(values[index]);
  });
});

describe.each([
  ['toYaml', toYaml],
  ['toYamlPretty', toYamlPretty],
])('%s', (name, write) => {
  function expectAsHelm(values: Parameters<typeof write>[0][]) {
    const written = throughHelm(
      `fromJsonArray | first | ${name}`,
      values.map((value) => JSON.stringify([value])),
    );
    expect(written).toHaveLength(values.length);
    for (const [index, value] of values.entries()) {
      expect.soft(write(value).replace(/\n$/, ''), JSON.stringify(value)).toBe(written[index]);
    }
  }

  test('awkward values', () => {
    const long = 'word '.repeat(40);
    const keys = ['10', '9', 'B', '_', 'a10', 'a9', 'b', 'a01', 'a1', 'a001', 'a100', 'a19', ''];
    expectAsHelm([
      ...[...SCALARS, '', '<<', '\n', '\na', 'a\n\n', ' a\nb', 'a\tb\nc', 'a\u0085b', 'a \u0085\u0085 b', '\ufeffa b'],
      ...[null, true, 1e6, [], {}, [[]], [{}], [[1, [2]], { a: [1] }], long, `${long}.`, `\t${long}  x`, `${long}\n`],
      Object.fromEntries(keys.map((key) => [key, 1])),
      { a1b: 1, a1_: 1 },
      { ['k'.repeat(128)]: [1], ['k'.repeat(129)]: [1], [long]: { a: 1, b: 2 }, 'a\nb': long },
    ]);
  });

  test('random values', () => {
    const values = randomMaps(3000, 2);
    expectAsHelm([...values, ...values.slice(0, 500).flatMap((map) => Object.values(map ?? {}))]);
  });
});
