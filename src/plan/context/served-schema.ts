import { type JsonObject, objectAt, objectsAt } from '../../core/data/json.js';
import { groupOf } from '../../core/model/object.js';
import { isApiError } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import { schemaOf } from '../../objects/crd-schema.js';
import type { Typed } from '../../objects/kinds.js';

/** The schema that the cluster has for a custom resource. `undefined` where the kind is not served or has no CRD. */
export async function readServedSchema(type: Typed, reader: ClusterReader): Promise<JsonObject | undefined> {
  const served = (await reader.discover()).find(type.apiVersion, type.kind);
  if (!served) return undefined;
  const name = `${served.plural}.${groupOf(type.apiVersion)}`;
  try {
    const crd = await reader.get({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name });
    return crd && schemaOf(crd, type.apiVersion.split('/')[1]);
  } catch (error) {
    if (!isApiError(error, 403)) throw error;
  }
  // Every user may read the OpenAPI document, but it is larger and follows a changed CRD only after a moment.
  const schemas = objectAt(await reader.openApi(type.apiVersion), 'components', 'schemas') ?? {};
  const describesType = (name: string) =>
    objectsAt(schemas, name, 'x-kubernetes-group-version-kind').some(
      ({ group, version, kind }) => kind === type.kind && `${group}/${version}` === type.apiVersion,
    );
  const found = Object.keys(schemas).find(describesType);
  return found === undefined ? undefined : objectAt(schemas, found);
}
