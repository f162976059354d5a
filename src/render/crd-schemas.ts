import { type JsonObject, objectAt, objectsAt, stringAt } from '../core/data/json.js';
import { groupOf, type KubeObject } from '../core/model/object.js';
import { isBuiltIn } from '../objects/kinds.js';
import type { ClusterView } from './types.js';

/** Finds the CRD of a kind that the release does not install itself, if that CRD is known. */
export type CrdFinder = (type: { apiVersion: string; kind: string }) => Promise<KubeObject | undefined>;

/** A cluster as transforms see it. */
export interface CrdSource extends ClusterView {
  findCrd?: CrdFinder;
}

export function defines(crd: KubeObject, { apiVersion, kind }: { apiVersion: string; kind: string }): boolean {
  return (
    crd.kind === 'CustomResourceDefinition' &&
    stringAt(crd, 'spec', 'group') === groupOf(apiVersion) &&
    stringAt(crd, 'spec', 'names', 'kind') === kind
  );
}

/** Finds the schema of each custom resource among a release's objects. A CRD in the release itself is preferred. */
export async function readSchemas(
  objects: readonly KubeObject[],
  findCrd: CrdFinder | undefined,
): Promise<(object: KubeObject) => JsonObject | undefined> {
  const typeOf = ({ apiVersion, kind }: KubeObject) => `${apiVersion}/${kind}`;
  const types = new Map(objects.filter((object) => !isBuiltIn(object)).map((object) => [typeOf(object), object]));
  const found = [...types].map(async ([type, object]) => {
    const crd = objects.find((candidate) => defines(candidate, object)) ?? (await findCrd?.(object));
    const version = objectsAt(crd, 'spec', 'versions').find(({ name }) => object.apiVersion.endsWith(`/${name}`));
    return [type, objectAt(version, 'schema', 'openAPIV3Schema')] as const;
  });
  const schemas = new Map(await Promise.all(found));
  return (object) => schemas.get(typeOf(object));
}
