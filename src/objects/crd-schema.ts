// A CRD's structural schema, read locally for the time before the server has it.
import { formatPath, type PathStep } from '../core/data/field-path.js';
import { getAt, isJsonObject, type Json, type JsonObject, objectAt, objectsAt } from '../core/data/json.js';
import type { KubeObject } from '../core/model/object.js';
import type { FieldError } from './field-error.js';

export function versionsOf(crd: KubeObject): JsonObject[] {
  return objectsAt(crd, 'spec', 'versions');
}

export function schemaOf(crd: KubeObject, version: Json | undefined): JsonObject | undefined {
  return objectAt(
    versionsOf(crd).find(({ name }) => name === version),
    'schema',
    'openAPIV3Schema',
  );
}

/** The unknown fields and wrong types in a custom resource. Its status is the controller's affair. */
export function schemaErrors(object: KubeObject, crd: KubeObject): FieldError[] {
  const schema = schemaOf(crd, object.apiVersion.split('/')[1]);
  const { status: _status, ...content } = object;
  return schema ? check(content, { ...schema, 'x-kubernetes-embedded-resource': true }, []) : [];
}

function check(value: Json | undefined, schema: JsonObject, path: PathStep[]): FieldError[] {
  if (value === undefined || value === null) return [];
  if (schema['x-kubernetes-int-or-string'] && !hasType(value, 'integer') && !hasType(value, 'string')) {
    return [{ code: 'wrong-type', field: formatPath(path), message: 'expected integer or string' }];
  }
  if (!hasType(value, schema.type)) {
    return [{ code: 'wrong-type', field: formatPath(path), message: `expected ${schema.type}` }];
  }
  const items = objectAt(schema, 'items');
  if (Array.isArray(value)) return items ? value.flatMap((item, index) => check(item, items, [...path, index])) : [];
  if (!isJsonObject(value)) return [];
  return Object.entries(value).flatMap(([key, member]): FieldError[] => {
    if (schema['x-kubernetes-embedded-resource'] && ['apiVersion', 'kind', 'metadata'].includes(key)) return [];
    const below = memberSchema(schema, key);
    if (below) return check(member, below, [...path, key]);
    return takesAnyKey(schema)
      ? []
      : [{ code: 'unknown-field', field: formatPath([...path, key]), message: 'unknown field' }];
  });
}

export function hasType(value: Json, type: Json | undefined): boolean {
  if (typeof value === 'bigint') return !type || type === 'integer' || type === 'number';
  if (type === 'integer') return Number.isInteger(value);
  return !type || type === (Array.isArray(value) ? 'array' : typeof value);
}

export function memberSchema(schema: JsonObject, key: string): JsonObject | undefined {
  return objectAt(schema, 'properties', key) ?? objectAt(schema, 'additionalProperties');
}

export function takesAnyKey(schema: JsonObject): boolean {
  return schema['x-kubernetes-preserve-unknown-fields'] === true || Boolean(schema.additionalProperties);
}

/** Whether the new schema may prune something that the old one kept. */
export function dropsFields(old: JsonObject | undefined, next: JsonObject | undefined): boolean {
  if (!old || !next) return false;
  if (takesAnyKey(old) && !takesAnyKey(next)) return true;
  const dropsMember = (key: string) => {
    const below = memberSchema(next, key);
    return below ? dropsFields(objectAt(old, 'properties', key), below) : !takesAnyKey(next);
  };
  if (Object.keys(objectAt(old, 'properties') ?? {}).some(dropsMember)) return true;
  return ['items', 'additionalProperties'].some((key) => dropsFields(objectAt(old, key), objectAt(next, key)));
}

export function storageVersion(crd: KubeObject): Json | undefined {
  return getAt(
    versionsOf(crd).find(({ storage }) => storage),
    'name',
  );
}
