import type { Json } from '../../core/data/json.js';
import { type JsonObject, objectAt, objectsAt } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import { groupOf } from '../../core/model/object.js';
import { isApiError } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import { schemaOf } from '../../objects/crd-schema.js';
import type { Typed } from '../../objects/kinds.js';

/** The CRD of a kind. `undefined` if the kind is not served or has no CRD. */
export async function readCrd({ apiVersion, kind }: Typed, reader: ClusterReader): Promise<KubeObject | undefined> {
  const served = (await reader.discover()).find(apiVersion, kind);
  const name = `${served?.plural}.${groupOf(apiVersion)}`;
  return served && reader.get({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name });
}

/** The schema that the cluster has for a custom resource. `undefined` if the kind is not served or has no CRD. */
export async function readServedSchema(type: Typed, reader: ClusterReader): Promise<JsonObject | undefined> {
  try {
    const crd = await readCrd(type, reader);
    return crd && schemaOf(crd, type.apiVersion.split('/')[1]);
  } catch (error) {
    if (!isApiError(error, 403)) throw error;
    return readPublishedSchema(type, reader);
  }
}

/** Every user may read the OpenAPI document, but it is larger than a CRD, and shows a change only after a moment. */
export async function readPublishedSchema(type: Typed, reader: ClusterReader): Promise<JsonObject | undefined> {
  const schemas = objectAt(await reader.openApi(type.apiVersion), 'components', 'schemas') ?? {};
  const describesType = (schema: Json | undefined) =>
    objectsAt(schema, 'x-kubernetes-group-version-kind').some(
      ({ group, version, kind }) => kind === type.kind && `${group}/${version}` === type.apiVersion,
    );
  return objectAt(Object.values(schemas).find(describesType));
}
