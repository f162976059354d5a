import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cloneJson, type Json, type JsonObject } from '../../../src/core/data/json.js';
import { findViolations } from '../../../src/render/values/schema-ajv.js';
import { normalizeSchema } from '../../../src/render/values/schema-normalize.js';
import { surelyValid } from '../../../src/render/values/schema-quick.js';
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
  ['a schema that is no JSON', '{', 'a: 1'],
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

test('the quick check and Ajv agree', async () => {
  const key = fc.constantFrom('a', 'b');
  const { value, schema } = fc.letrec<{ value: Json; schema: Json }>((tie) => {
    const [inner, list] = [tie('schema'), fc.array(tie('schema'), { minLength: 1, maxLength: 2 })];
    const count = fc.nat(2);
    const rules = {
      type: fc.constantFrom<Json>('null', 'integer', 'number', 'string', 'array', 'object', ['string', 'null']),
      enum: fc.constant([1, 'a', null]),
      required: fc.uniqueArray(key),
      properties: fc.dictionary(key, inner, { noNullPrototype: true }),
      patternProperties: fc.dictionary(key, inner, { noNullPrototype: true }),
      pattern: key,
      ...{ additionalProperties: inner, items: inner, not: inner, allOf: list, anyOf: list, oneOf: list },
      ...{ minimum: count, maximum: count, minLength: count, maxItems: count },
    };
    const rule = fc.oneof(
      ...Object.entries(rules).map(([name, one]) => one.map((made): [string, Json] => [name, made])),
    );
    return {
      value: fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom<Json>(null, 1, 1.5, 'a', '', true),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.dictionary(key, tie('value'), { noNullPrototype: true }),
      ),
      schema: fc.oneof({ maxDepth: 2 }, fc.boolean(), {
        weight: 6,
        arbitrary: fc.array(rule, { minLength: 1, maxLength: 3 }).map(Object.fromEntries),
      }),
    };
  });
  const agree = fc.property(schema, fc.array(value, { minLength: 20, maxLength: 20 }), (root, samples) => {
    const normal = normalizeSchema(cloneJson(root));
    for (const sample of samples) expect(surelyValid(normal, sample)).toBe(findViolations(normal, sample).length === 0);
  });
  fc.assert(agree, { seed: 7, numRuns: 60 });
});

test('a reference into a word that is no keyword needs no Ajv, and still holds values to its rule', () => {
  const schema = normalizeSchema({
    definitions: { config: { count: { type: 'integer', readOnly: true, nullable: true } } },
    properties: { size: { $ref: '#/definitions/config/count' } },
  });
  expect([1, 'a', null].map((size) => surelyValid(schema, { size }))).toEqual([true, false, false]);
  expect(findViolations(schema, { size: null })).toMatchObject([{ steps: ['size'] }]);
});
