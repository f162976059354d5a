import { callSiteOf } from '../../core/call-site.js';
import { getOwn } from '../../core/json.js';
import { groupOf, type KubeObject } from '../../core/object.js';
import { BUILT_IN_KINDS } from '../../generated/kinds.js';
import { callback, text } from '../definition/basic-schemas.js';
import type { KindName, ObjectOfKind } from '../definition/kinds.js';
import { checkArguments } from '../definition/validate.js';
import type { ObjectTransform, Transform, TransformContext } from '../model.js';

/**
 * Whether an object is of a kind, given as `Kind` or `Kind.group`. The name of a built-in kind means that kind alone,
 * so `Service` is never Knative's.
 */
export function isKind<Kind extends KindName>(
  object: KubeObject,
  kind: Kind,
): object is ObjectOfKind<Kind> extends infer Narrow extends KubeObject ? Narrow : never {
  const group = groupOf(object.apiVersion);
  if (kind.includes('.')) return kind === `${object.kind}.${group}`;
  return object.kind === kind && (getOwn(BUILT_IN_KINDS, kind)?.groups.includes(group) ?? true);
}

/** A transform for the objects of one kind, which it gets with their type. */
export function forKind<Kind extends KindName>(
  kind: Kind,
  // biome-ignore lint/suspicious/noConfusingVoidType: a function that edits in place returns nothing
  edit: (object: ObjectOfKind<Kind>, context: TransformContext) => ObjectOfKind<Kind> | null | undefined | void,
): Transform {
  const declaredAt = callSiteOf(forKind);
  checkArguments({ description: 'forKind()', declaredAt }, { kind: text, edit: callback() }, { kind, edit });
  const target = { description: `kind ${kind}`, matches: (object: KubeObject) => isKind(object, kind) };
  return { type: 'each', run: edit as unknown as ObjectTransform, target, declaredAt };
}
