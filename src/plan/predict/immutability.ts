// Tells whether an update was refused because a field can never change, or for another reason.

import { parsePath } from '../../core/data/field-path.js';
import { type JsonObject, objectAt, objectsAt, stringAt } from '../../core/data/json.js';
import { attempt } from '../../core/errors.js';
import type { KubeObject } from '../../core/model/object.js';
import { unlessForbidden } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import { schemaOf } from '../../objects/crd-schema.js';
import type { FieldError } from '../../objects/field-error.js';
import { isBuiltIn, isCrd } from '../../objects/kinds.js';
import { readCrd, readPublishedSchema } from './served-schema.js';

const MEMBERS = String.raw`((?:\.\??\w+)*)`;
/** A comparison of one value with its old self, as a whole operand. */
const EQUALITY = new RegExp(
  String.raw`(?<=^|[(|&?:])(?:self${MEMBERS}==oldSelf(?:\.value\(\))?\1|oldSelf(?:\.value\(\))?${MEMBERS}==self\2)(?=$|[)|&:])`,
  'g',
);

/** The errors of a refused update that are not about an immutable field. The object must be valid as a new one. */
export async function errorsBesidesImmutability(
  fieldErrors: readonly FieldError[],
  object: KubeObject,
  reader: ClusterReader,
): Promise<FieldError[]> {
  // Replacing a CRD deletes all its instances, so it is offered only for a change of scope.
  if (isCrd(object)) return fieldErrors.some(({ field }) => field === 'spec.scope') ? [] : [...fieldErrors];
  if (isBuiltIn(object)) return fieldErrors.filter(({ field }) => field === 'metadata.finalizers');
  const schema = await readSchema(object, reader);
  return fieldErrors.filter((fieldError) => {
    const rules = rulesBehind(fieldError, schema);
    // An aggregated API server has no CEL rules, and uses the same words as the built-in kinds.
    return rules.length > 0 ? !rules.every(forbidsAnyChange) : !fieldError.message.endsWith(': field is immutable');
  });
}

/** Whether a CEL rule allows no value but the old one. The rule may have a condition, such as that the field is set. */
export function forbidsAnyChange(rule: string): boolean {
  const compact = rule.replace(/\s+/g, '');
  const rest = compact.replace(EQUALITY, '');
  return rest !== compact && !/\bself\b/.test(rest.replace(/\bhas\([\w.?]+\)/g, ''));
}

/** The CEL rules that use `oldSelf` and may have caused this error. */
function rulesBehind({ field = '', message }: FieldError, schema: JsonObject | undefined): string[] {
  const rules = schemasAlong(field, schema)
    .flatMap((node, at, all) =>
      objectsAt(node, 'x-kubernetes-validations').filter((one) => at === all.length - 1 || one.fieldPath),
    )
    .filter(({ rule }) => String(rule).includes('oldSelf'));
  const wordsOf = (one: JsonObject) => stringAt(one, 'message')?.trim() ?? `failed rule: ${String(one.rule).trim()}`;
  const named = rules.filter((one) => message.endsWith(`: ${wordsOf(one)}`));
  const candidates = named.length > 0 ? named : rules.filter(({ messageExpression }) => messageExpression);
  // If a rule's `reason` is Duplicate or Required, the server leaves out the rule's message.
  const isWordless = /^Duplicate value|^Required value$/.test(message);
  return (candidates.length === 0 && isWordless ? rules : candidates).map(({ rule }) => String(rule));
}

function schemasAlong(field: string, root: JsonObject | undefined): JsonObject[] {
  // What stands in brackets is an index or a map's key, and the schema is the same for each.
  const steps = field === '' ? [] : (attempt(() => parsePath(field.replace(/\[[^\]]*\]/g, '[0]'))) ?? []);
  const nodes = [root];
  for (const step of steps) {
    const node = nodes.at(-1);
    const member = typeof step === 'string' ? objectAt(node, 'properties', step) : objectAt(node, 'items');
    nodes.push(member ?? objectAt(node, 'additionalProperties'));
  }
  return nodes.filter((node) => node !== undefined);
}

/** From the CRD or, if the kind has none or the user may not read it, from the OpenAPI document. */
async function readSchema(object: KubeObject, reader: ClusterReader): Promise<JsonObject | undefined> {
  const crd = await readCrd(object, reader).catch(unlessForbidden);
  return crd ? schemaOf(crd, object.apiVersion.split('/')[1]) : readPublishedSchema(object, reader);
}
