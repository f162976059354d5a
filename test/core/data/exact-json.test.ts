import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonInteger, parseExactJson, stringifyExactJson } from '../../../src/core/data/exact-json.js';
import { parseObjects } from '../../../src/yaml/manifest.js';
import { parseYaml } from '../../../src/yaml/parse.js';

test.each([
  ['9007199254740991', 9007199254740991],
  ['9007199254740993', 9007199254740993n],
  ['9223372036854775807', 9223372036854775807n],
  ['-9223372036854775808', -9223372036854775808n],
  ['9000000000000000000', 9e18],
  ['9223372036854775809', 2 ** 63],
  ['0.9123456789012345678', 0.9123456789012345],
  ['9123456789012345678e0', 9123456789012346000],
  ['"9123456789012345678"', '9123456789012345678'],
  ['"a\\": 9123456789012345678,"', 'a": 9123456789012345678,'],
  ['["\\\\", 9123456789012345678]', ['\\', 9123456789012345678n]],
])('JSON and manifests read %s alike', (text, value) => {
  expect(parseExactJson(text)).toEqual(value);
  expect(parseObjects(`apiVersion: a/v1\nkind: A\nmetadata:\n  name: a\nid: ${text}`)[0].id).toEqual(value);
});

test('a values file has floats only, as in Helm', () => {
  expect(parseYaml('id: 9123456789012345678')).toEqual({ id: 9123456789012346000 });
});

test('what is written is read back', () => {
  const integer = fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n);
  const text = fc.tuple(fc.string(), integer).map(([start, digits]) => `${start}:${digits},`);
  const member = fc.oneof(integer.map(jsonInteger), text, fc.integer(), fc.constant(null));
  const document = fc.dictionary(text, fc.array(member), { noNullPrototype: true });
  fc.assert(
    fc.property(document, fc.nat(2), (value, indent) => {
      expect(parseExactJson(stringifyExactJson(value, undefined, indent))).toEqual(value);
    }),
    { seed: 1 },
  );
});
