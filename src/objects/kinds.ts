import { getOwn } from '../core/data/json.js';
import { groupOf, type ObjectRef } from '../core/model/object.js';
import { BUILT_IN_KINDS } from '../generated/kinds.js';

export type Typed = Pick<ObjectRef, 'apiVersion' | 'kind'>;

const BUILT_IN_GROUPS = new Set(Object.values(BUILT_IN_KINDS).flatMap(({ groups }) => groups));

/**
 * Whether it is built in, and not a custom resource. The server decodes a built-in kind into a Go struct, which drops zero values and
 * rewrites quantities. The API group decides, so that the kinds of a newer Kubernetes count too.
 */
export function isBuiltIn({ apiVersion }: Typed): boolean {
  return BUILT_IN_GROUPS.has(groupOf(apiVersion));
}

/** What is known about a built-in kind without a cluster. `undefined` for a kind that is not in the generated list. */
export function builtInKindOf({ apiVersion, kind }: Typed): { namespaced: boolean } | undefined {
  const found = getOwn(BUILT_IN_KINDS, kind);
  return found?.groups.includes(groupOf(apiVersion)) ? found : undefined;
}

/**
 * Whether it is of one of these kinds, each given as `Kind` or `Kind.group`. The name of a built-in kind never matches
 * a custom resource of the same name.
 */
export function isKind(object: Typed, ...kinds: string[]): boolean {
  return kinds.some((kind) => {
    if (kind.includes('.')) return kind === `${object.kind}.${groupOf(object.apiVersion)}`;
    return kind === object.kind && (!Object.hasOwn(BUILT_IN_KINDS, kind) || builtInKindOf(object) !== undefined);
  });
}

/** Whether a user's `Kind` or `Kind.group`, in any case, means this object's kind. */
export function namesKind(name: string, { apiVersion, kind }: Typed): boolean {
  return [kind, `${kind}.${groupOf(apiVersion)}`].some((one) => one.toLowerCase() === name.toLowerCase());
}

export function isCrd(object: Typed): boolean {
  return isKind(object, 'CustomResourceDefinition');
}
