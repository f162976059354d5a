// Tells from the cluster's OpenAPI document whether a kind can have a field.
import { ANY_STEP, type PatternStep } from '../../core/data/field-path.js';
import { type Json, type JsonObject, objectAt, objectsAt, stringAt } from '../../core/data/json.js';
import { groupOf } from '../../core/model/object.js';
import type { Typed } from '../../objects/kinds.js';
import { readingsOfNextStep } from '../merge/rule-paths.js';

/** It is true wherever the document does not rule the field out. */
export function canHaveField(type: Typed, path: readonly PatternStep[], document: JsonObject | undefined): boolean {
  const schemas = objectAt(document, 'components', 'schemas') ?? {};

  function allows(given: Json | undefined, steps: readonly PatternStep[]): boolean {
    const [step, ...rest] = steps;
    const reference = stringAt(objectsAt(given, 'allOf')[0], '$ref') ?? stringAt(given, '$ref');
    const schema = reference ? objectAt(schemas, reference.replace(/.*\//, '')) : objectAt(given);
    if (step === undefined || !schema?.type || schema['x-kubernetes-preserve-unknown-fields']) return true;
    if (schema.type === 'array') {
      const keys = typeof step === 'object' ? step.keys : [];
      return (
        typeof step !== 'string' && keys.every(([key]) => allows(schema.items, [key])) && allows(schema.items, rest)
      );
    }
    if (schema.type !== 'object' || (typeof step !== 'string' && step !== ANY_STEP)) return false;
    const properties = objectAt(schema, 'properties');
    return readingsOfNextStep(steps).some(({ step: key, taken }) => {
      if (!properties) return allows(schema.additionalProperties, steps.slice(taken));
      return Object.entries(properties).some(
        ([name, property]) => (key === ANY_STEP || key === name) && allows(property, steps.slice(taken)),
      );
    });
  }

  const describesType = (schema: Json | undefined) =>
    objectsAt(schema, 'x-kubernetes-group-version-kind').some(
      ({ group, version, kind }) =>
        kind === type.kind && group === groupOf(type.apiVersion) && version === type.apiVersion.split('/').at(-1),
    );
  return allows(Object.values(schemas).find(describesType), path);
}
