import { describe, expect, test } from 'vitest';
import { findChangedScalars, locateKeys, parseYaml, parseYamlDocuments, toYaml } from '../../src/yaml/index.js';

describe('files as people save them', () => {
  test.each([
    ['CRLF', 'a: 1\r\nb: |\r\n  x\r\n', [{ a: 1, b: 'x\n' }]],
    ['a byte-order mark', '\ufeffa: 1\n', [{ a: 1 }]],
    ['no final newline', 'a: 1', [{ a: 1 }]],
    ['nothing', '', []],
    ['comments only', '# a\n# b\n', [null]],
    ['empty documents', '---\n---\na: 1\n---\n# c\n', [null, { a: 1 }, null]],
    ['other scripts', '名前: значение', [{ 名前: 'значение' }]],
  ])('%s', (_name, text, documents) => {
    expect(parseYamlDocuments(text)).toEqual(documents);
    expect(parseYaml(text)).toEqual(documents[0] ?? null);
  });
});

describe('errors', () => {
  test.each([
    ['a:\n\tb: 1', 2, 'a tab is used for indentation'],
    ['a:\n  b: 1\n\tc: 2', 3, 'a tab is used for indentation'],
    ['a:\n    b: 1\n  c: 2', 3, 'does not fit into the map'],
    ['a: 1\nb: x: hunter2', 2, 'does not fit into the map'],
    ['a: 1\nb: {{ .Values.x }}', 2, 'a map or a list is used as a key'],
    ['a: 1\nb: *hunter2', 2, 'this alias has no anchor'],
    ['a: 1\nb: !!int hunter2', 2, 'does not fit its tag !!int'],
    ['a: 1\nb: .inf', 2, 'JSON cannot hold'],
    ['a: "hunter2', 2, 'never closed'],
  ])('%j', (text, line, cause) => {
    const read = () => parseYamlDocuments(text, { file: 'values.yaml' });
    expect(read).toThrow(cause);
    expect(read).toThrow(expect.objectContaining({ code: 'invalid-yaml', file: 'values.yaml', line }));
    expect(read).not.toThrow('hunter2');
  });
});

describe('limits', () => {
  const levels = (first: string, line: (previous: string) => string) =>
    [`l0: &l0 ${first}`, ...Array.from({ length: 30 }, (_, n) => `l${n + 1}: &l${n + 1} ${line(`*l${n}`)}`)].join('\n');

  test.each([
    ['an alias bomb', levels('[a]', (alias) => `[${Array(9).fill(alias)}]`), 'yaml-too-large'],
    ['a merge bomb', levels('{a: 1}', (alias) => `{<<: [${alias}, ${alias}]}`), 'yaml-too-large'],
    ['many aliases of a long string', `a: &a ${'x'.repeat(1e5)}\nb: [${Array(1000).fill('*a')}]`, 'yaml-too-large'],
    ['deep nesting', '['.repeat(100_000), 'yaml-too-deep'],
    ['a value inside itself', 'a: &a {b: *a}', 'yaml-too-deep'],
  ])('refuses %s', (_name, text, code) => {
    expect(() => parseYaml(text)).toThrow(expect.objectContaining({ code }));
  });

  test('allows thousands of uses of one anchor, each a copy', () => {
    const { b } = parseYaml(`a: &a {k: [1]}\nb: [${Array(5000).fill('*a')}]`) as { b: object[] };
    expect(b[4999]).toEqual({ k: [1] });
    expect(b[0]).not.toBe(b[1]);
  });

  test('refuses to write a value inside itself', () => {
    const list: never[][] = [];
    list.push(list as never[]);
    expect(() => toYaml(list)).toThrow(expect.objectContaining({ code: 'yaml-too-deep' }));
  });

  test('treats __proto__ as any other key', () => {
    const value = parseYaml('a: &a {__proto__: {polluted: 1}}\nb: {<<: *a}');
    expect(toYaml(value)).toBe('a:\n  __proto__:\n    polluted: 1\nb:\n  __proto__:\n    polluted: 1\n');
    expect({}).not.toHaveProperty('polluted');
  });
});

test('writes 64-bit integers and Maps', () => {
  expect(toYaml(new Map([['a', 2n ** 63n - 1n]]))).toBe('a: 9223372036854775807\n');
});

describe('locateKeys', () => {
  const text = [
    'base: &base',
    '  a: 1',
    'list:',
    '  - x',
    '  -',
    '  - name: b',
    '    on: [1,',
    '      2]',
    'merged:',
    '  <<: *base',
    '  "quoted": {k: v}',
    '  empty:',
    '  last: 1',
    '---',
    'base:',
    '  b: 2',
  ].join('\n');

  test.each([
    [['base', 'a'], 2],
    [['list', 0], 4],
    [['list', 2, 'name'], 6],
    [['list', 2, 'true', 1], 8],
    [['merged', 'quoted', 'k'], 11],
    [['merged', 'empty'], 12],
    [['merged', 'last'], 13],
    [['merged', 'absent', 'deeper'], 9],
    [['base'], 15],
    [['absent'], undefined],
  ])('%j is on line %s', (path, line) => expect(locateKeys(text)(path)).toBe(line));

  test('can keep to one document', () => expect(locateKeys(text, { document: 0 })(['base'])).toBe(1));
  test('has no answers for a broken text', () => expect(locateKeys('a: [')(['a'])).toBeUndefined());
});

describe('findChangedScalars', () => {
  test.each([
    ['image:\n  tag: 1.10', 'image.tag: YAML reads the value 1.10 as 1.1'],
    ['x: 1\nappVersion: 2.0', 'appVersion: YAML reads the value 2.0 as 2'],
    ['pins:\n- 0644', 'pins[0]: YAML reads the value 0644 as 420'],
    ['x: 1\ncommit: 1e3', 'commit: YAML reads the value 1e3 as 1000'],
    ['x: 1\nid: 12345678901234567891', 'id: YAML reads the value 12345678901234567891 as 12345678901234567000'],
    ['x: 1\ncountry: NO', 'country: YAML reads the value NO as false'],
    ['x: 1\non: push', 'true: YAML reads the key on as true'],
  ])('%j', (text, message) => {
    expect(findChangedScalars(text, { file: 'v.yaml' })).toMatchObject([{ message, file: 'v.yaml', line: 2 }]);
  });

  test('is silent about ordinary values', () => {
    const text =
      'tag: "1.10"\nversion: 1.2\ncpu: 1.0\nratio: 0.50\ndefaultMode: 0644\nenabled: yes\n80: a\nb: 1_000\nc: [4.10]';
    expect(findChangedScalars(text)).toEqual([]);
  });
});
