// What a new schema prunes. crd-safety.test.ts runs these cases without a cluster, and crd-safety.cluster.test.ts
// checks that a real server loses the same fields.
import type { JsonObject } from '../../../src/core/data/json.js';
import { object } from '../../fixtures/objects.js';

export const text = { type: 'string' };
export const fields = (properties: JsonObject) => ({ type: 'object', properties });
const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const listOf = (items: JsonObject) => ({ type: 'array', items });
const mapOf = (additionalProperties: JsonObject) => ({ type: 'object', additionalProperties });
export const [A, AB] = [fields({ a: text }), fields({ a: text, b: text })];
export const BOTH = { a: '1', b: '2' };
const POD = { apiVersion: 'v1', kind: 'Pod' };

/** The schemas of `spec` in v1, v2 and so on. The last version is the stored one. */
export function crdWith(specs: JsonObject | JsonObject[], group = 'example.com', more: JsonObject = {}) {
  const versions = [specs].flat().map((spec, index, all) => ({
    name: `v${index + 1}`,
    served: true,
    storage: index === all.length - 1,
    schema: { openAPIV3Schema: fields({ spec, ...more }) },
  }));
  const spec = { group, scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions };
  return object('CustomResourceDefinition', `widgets.${group}`, { spec }, 'apiextensions.k8s.io/v1');
}

type Case = [title: string, old: JsonObject, next: JsonObject | JsonObject[], spec: JsonObject, lost: string[]];

// biome-ignore format: a table
export const PRUNING_CASES: Case[] = [
  ['a new field loses nothing', A, AB, { a: '1' }, []],
  ['a dropped field that is in use is lost', AB, A, BOTH, ['spec.b']],
  ['a dropped field that is not in use loses nothing', AB, A, { a: '1' }, []],
  ['a dropped field with an empty value is lost', AB, A, { b: '' }, ['spec.b']],
  ['a dropped structure is lost whole', fields({ a: text, x: AB }), A, { x: BOTH }, ['spec.x']],
  ["a dropped field of a list's items is lost", fields({ x: listOf(AB) }), fields({ x: listOf(A) }), { x: [BOTH, BOTH] }, ['spec.x[*].b']],
  ["a dropped field of a map's values is lost", mapOf(AB), mapOf(A), { x: BOTH }, ['spec.x.b']],
  ['a map that gets fixed fields loses its other keys', mapOf(text), A, BOTH, ['spec.b']],
  ['fixed fields that become a map lose nothing', AB, mapOf(text), BOTH, []],
  ['a schema that stops preserving unknown fields loses them', anything, A, BOTH, ['spec.b']],
  ['a schema that starts to preserve unknown fields loses nothing', AB, anything, BOTH, []],
  ['a preserved field that gets a schema loses what that lacks', anything, { ...anything, properties: { x: A } }, { x: BOTH, y: BOTH }, ['spec.x.b']],
  ['preserved fields that become a map lose what its values lack', anything, mapOf(A), { x: BOTH }, ['spec.x.b']],
  ['a map that gets a schema for one key loses what that lacks', mapOf(AB), fields({ x: A }), { x: BOTH }, ['spec.x.b']],
  ['a list that preserves unknown fields keeps those of its items', fields({ x: listOf(AB) }), fields({ x: { ...anything, ...listOf(A) } }), { x: [BOTH] }, []],
  ['a structure that becomes a string loses its fields', fields({ x: AB }), fields({ x: text }), { x: BOTH }, ['spec.x.a', 'spec.x.b']],
  ["a list that becomes a structure loses its items' fields", fields({ x: listOf(A) }), fields({ x: A }), { x: [{ a: '1' }] }, ['spec.x[*].a']],
  ['a string that becomes a number loses nothing', A, fields({ a: { type: 'integer' } }), { a: 'x' }, []],
  ['an embedded resource keeps its apiVersion and kind', { ...AB, 'x-kubernetes-embedded-resource': true }, { ...A, 'x-kubernetes-embedded-resource': true }, { ...POD, ...BOTH }, ['spec.b']],
  ['a resource that is no longer embedded loses them', { ...A, 'x-kubernetes-embedded-resource': true }, A, POD, ['spec.apiVersion', 'spec.kind']],
  ['a new stored version with more fields loses nothing', A, [A, AB], { a: '1' }, []],
  ['a new stored version that lacks a field loses it', AB, [AB, A], BOTH, ['spec.b']],
];
