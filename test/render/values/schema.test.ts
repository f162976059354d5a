import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cloneJson, type Json, type JsonObject, jsonEqual } from '../../../src/core/data/json.js';
import { findViolations } from '../../../src/render/values/schema-ajv.js';
import { normalizeSchema } from '../../../src/render/values/schema-normalize.js';
import { surelyValid, WELL_FORMED } from '../../../src/render/values/schema-quick.js';
import { chartFolder, chartYaml, render, tryHelmTemplate, yamlLayer } from '../chart-harness.js';

const draft = (version: string) => ({ $schema: `http://json-schema.org/draft-${version}/schema#` });
const about = (a: Json, rest: JsonObject = {}) => ({ properties: { a }, ...rest });
const SHARED = { definitions: { text: { type: 'string' } } };

test.concurrent.each<[string, JsonObject | string, string]>([
  ['a whole float as an integer', about({ type: 'integer' }), 'a: 1.0'],
  ['the wrong type', about({ type: 'string' }), 'a: 1'],
  ['nullable, which means nothing', about({ type: 'string', nullable: true }), 'a: null'],
  ['a format in draft 7', about({ format: 'ipv4' }, draft('07')), 'a: nope'],
  ['a format in the newest draft', about({ format: 'ipv4' }), 'a: nope'],
  [
    'a sibling of $ref in draft 7',
    about({ $ref: '#/definitions/text', minLength: 5 }, { ...SHARED, ...draft('07') }),
    'a: x',
  ],
  ['a sibling of $ref in the newest draft', about({ $ref: '#/definitions/text', minLength: 5 }, SHARED), 'a: x'],
  ['an exclusive bound in draft 4', about({ minimum: 1, exclusiveMinimum: true }, draft('04')), 'a: 1'],
  ["a pattern in Go's syntax", about({ pattern: '^(?i)[[:alpha:]]\\z' }), 'a: X'],
  ['a condition', about({ if: { type: 'string' }, else: { minimum: 5 } }), 'a: 4'],
  ['an unresolved URN', about({ $ref: 'urn:example:x' }), 'a: 1'],
  ['a faulty rule that no value reaches', about({ required: true }), 'b: 1'],
  ['a schema that is not JSON', '{', 'a: 1'],
])('agrees with Helm on %s', async (_name, schema, values) => {
  const chart = chartFolder({ 'values.schema.json': typeof schema === 'string' ? schema : JSON.stringify(schema) });
  const accepted = await render(chart, { layers: [yamlLayer(values)] }).then(
    () => true,
    (error) => (error.name === 'KeelsonError' ? false : Promise.reject(error)),
  );
  expect(accepted).toBe((await tryHelmTemplate(chart, ['--values=-'], values)).exitCode === 0);
});

test('reports every violation with its file and line, in subcharts too, unless told to skip', async () => {
  const chart = chartFolder({
    'values.schema.json': JSON.stringify({ properties: { replicas: { type: 'integer' } } }),
    'charts/db/Chart.yaml': chartYaml('db'),
    'charts/db/values.schema.json': JSON.stringify({
      properties: { global: {}, size: {} },
      additionalProperties: false,
    }),
  });
  const layers = [yamlLayer('replicas: many\ndb:\n  sise: 1', 'prod.yaml')];
  await expect(render(chart, { layers })).rejects.toMatchObject({
    problems: [
      { message: 'replicas must be integer', file: 'prod.yaml', line: 1 },
      { message: 'db.sise is not allowed', hint: 'did you mean "size"?', file: 'prod.yaml', line: 3 },
    ],
  });
  await expect(render(chart, { layers, settings: { skipSchemaValidation: true } })).resolves.toBeDefined();
});

test('says that a remote reference is not followed', async () => {
  const chart = chartFolder({
    'values.schema.json': JSON.stringify(about({ $ref: 'https://example.invalid/s.json#/a' })),
  });
  expect((await render(chart)).problems).toMatchObject([{ severity: 'warning', code: 'schema-not-checked' }]);
});

describe('the quick check and Ajv agree', () => {
  const key = fc.constantFrom('a', 'b');
  const count = fc.nat(2);
  const mapOf = <T>(member: fc.Arbitrary<T>) => fc.dictionary(key, member, { noNullPrototype: true });
  const { value } = fc.letrec<{ value: Json }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      { weight: 2, arbitrary: fc.constantFrom<Json>(null, true, false, 0, 1, 1.5, 3, '', 'a', 'b😀', 'aba') },
      fc.array(tie('value'), { maxLength: 3 }),
      mapOf(tie('value')),
    ),
  }));

  /** What each keyword may hold. */
  const rulesWith = (inner: fc.Arbitrary<Json>): Record<string, fc.Arbitrary<Json>> => {
    const [list, named, flag] = [fc.array(inner, { minLength: 1, maxLength: 2 }), mapOf(inner), fc.boolean()];
    const type = fc.constantFrom('null', 'boolean', 'integer', 'number', 'string', 'array', 'object');
    return {
      type: fc.oneof(type, fc.uniqueArray(type, { minLength: 1, maxLength: 3 })),
      enum: fc.uniqueArray(value, { minLength: 1, maxLength: 4, comparator: jsonEqual }),
      const: value,
      required: fc.uniqueArray(key),
      pattern: fc.constantFrom('a', '^b', '^.{2}$'),
      ...{ properties: named, patternProperties: named, definitions: named, $defs: named },
      ...{ additionalProperties: inner, items: inner, not: inner, allOf: list, anyOf: list, oneOf: list },
      ...{ minimum: count, maximum: count, minLength: count, maxLength: count, minItems: count, maxItems: count },
      ...{ default: value, examples: fc.array(value, { maxLength: 2 }), title: key, description: key, $comment: key },
      ...{ deprecated: flag, readOnly: flag, writeOnly: flag },
    };
  };
  const schemasWith = (extra: Record<string, fc.Arbitrary<Json>>) =>
    fc.letrec<{ schema: Json }>((tie) => {
      const rules = Object.entries({ ...rulesWith(tie('schema')), ...extra });
      const rule = fc.oneof(...rules.map(([name, held]) => fc.tuple(fc.constant(name), held)));
      const arbitrary = fc.array(rule, { minLength: 1, maxLength: 3 }).map(Object.fromEntries);
      return { schema: fc.oneof({ maxDepth: 2 }, fc.boolean(), { weight: 6, arbitrary }) };
    }).schema;

  // The targets hold no `$ref` themselves, since a schema that is only a circle of references has no meaning.
  const $ref = fc.constantFrom('#/definitions/target', '#/$defs/target');
  const target = fc.record({ target: schemasWith({}) });
  const rules = { ...rulesWith(schemasWith({ $ref })), $ref, $id: fc.constant('https://example.com/values.json') };

  test('on a set of keywords that is complete', () => {
    expect(Object.keys(rules).sort()).toEqual([...Object.keys(WELL_FORMED), '$id', '$ref'].sort());
  });

  test.each(Object.entries(rules))('on %s', (keyword, rule) => {
    const samples = fc.array(value, { minLength: 60, maxLength: 60 });
    const version = fc.constantFrom({}, draft('07'));
    const agree = fc.property(rule, target, version, samples, (held, targets, declared, values) => {
      const root = { ...declared, [keyword]: held };
      for (const place of ['definitions', '$defs']) root[place] = { ...root[place], ...targets };
      const schema = normalizeSchema(cloneJson(root));
      const judged = (isValid: (one: Json) => boolean) => values.map((one) => [one, isValid(one)]);
      expect(judged((one) => surelyValid(schema, one))).toEqual(judged((one) => !findViolations(schema, one).length));
    });
    fc.assert(agree, { seed: 7, numRuns: 8 });
  });
});

test('a reference into a word that is no keyword needs no Ajv, and still holds values to its rule', () => {
  const schema = normalizeSchema({
    definitions: { config: { count: { type: 'integer', readOnly: true, nullable: true } } },
    properties: { size: { $ref: '#/definitions/config/count' } },
  });
  expect([1, 'a', null].map((size) => surelyValid(schema, { size }))).toEqual([true, false, false]);
  expect(findViolations(schema, { size: null })).toMatchObject([{ steps: ['size'] }]);
});
