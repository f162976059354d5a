// Random CRDs, and resources that fit them or narrowly do not.
import fc from 'fast-check';
import { type Data, LONG } from '../data.js';
import { all, type Draw, joined, listBy, listOf, pick, some, sometimes, strings, weighted } from '../draw.js';
import { objectsOf } from './kinds.js';

const text = { type: 'string' };
const whole = { type: 'integer' };
const long = pick(`${LONG}9123456789012345678`, `${LONG}-9007199254740993`);
const rarely = (usual: Draw, rare: Draw) => weighted([9, usual], [1, rare]);
const item = joined(all({ id: pick('p', 'q', 'r') }), some({ count: pick(1, 2) }));
const itemSchema = { type: 'object', required: ['id'], properties: { id: text, count: whole } };
const anything = weighted([6, pick(0, 1.5, 'a', true, null, [], {})], [1, long]);

/** The types that a field can have, each with its schema and its values. */
const FIELDS: Record<string, [schema: Data, values: Draw]> = {
  text: [text, pick('a', 'b', '')],
  number: [{ ...whole, format: 'int64' }, weighted([3, pick(0, 1, 2)], [1, long])],
  defaulted: [{ ...text, default: 'auto' }, pick('auto', 'manual')],
  nullable: [{ ...text, nullable: true }, pick('a', null)],
  choice: [{ ...text, enum: ['on', 'off'] }, rarely(pick('on', 'off'), pick('maybe'))],
  port: [{ 'x-kubernetes-int-or-string': true }, pick(80, 'http')],
  range: [
    {
      type: 'object',
      properties: { min: whole, max: whole },
      'x-kubernetes-validations': [{ rule: 'self.min <= self.max' }],
    },
    all({ min: rarely(pick(0, 1), pick(9)), max: pick(1, 5) }),
  ],
  list: [{ type: 'array', items: { ...text, nullable: true } }, listOf(pick('a', 'b', 'c', null))],
  set: [{ type: 'array', items: text, 'x-kubernetes-list-type': 'set' }, pick([], ['a'], ['a', 'b'], ['c', 'a'])],
  atomicItems: [{ type: 'array', items: itemSchema }, listOf(item)],
  keyedItems: [
    { type: 'array', items: itemSchema, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['id'] },
    listBy('id', item),
  ],
  map: [{ type: 'object', additionalProperties: text }, strings],
  atomicMap: [{ type: 'object', additionalProperties: text, 'x-kubernetes-map-type': 'atomic' }, strings],
  free: [
    { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    joined(
      some({ a: anything, list: listOf(anything), inner: some({ b: anything }) }),
      sometimes(40, pick({ large: '$LARGE' })),
    ),
  ],
};

/** The fields of a CRD's `spec`, named after their types. Its v2 has one field more than its v1. */
export interface Shape {
  fields: string[];
  hasStatus: boolean;
}

export const shapes: Draw<Shape> = all({
  fields: fc.subarray(Object.keys(FIELDS), { minLength: 3, maxLength: 7 }),
  hasStatus: fc.boolean(),
});

const ofFields = ({ fields }: Shape, part: 0 | 1) =>
  Object.fromEntries(fields.map((name) => [name, FIELDS[name]?.[part]]));

export function crdOf(shape: Shape, group: string, versions: string[]): Data {
  const version = (name: string) => {
    const properties = { ...ofFields(shape, 0), ...(name === 'v2' && { added: text }) };
    const status = { type: 'object', properties: { phase: text } };
    return {
      name,
      served: true,
      storage: name === versions.at(-1),
      schema: { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties }, status } } },
      ...(shape.hasStatus && { subresources: { status: {} } }),
    };
  };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions: versions.map(version) },
  };
}

export function widgetsOf(shape: Shape, group: string, version: string): Draw {
  const spec = some({ ...ofFields(shape, 1), ...(version === 'v2' && { added: pick('a', 'b') }) });
  return objectsOf('Widget', { apiVersion: `${group}/${version}`, body: all({ spec }) });
}
