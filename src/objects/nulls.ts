// Decides which nulls of a rendered object the server stores. It treats the others as absent fields, or refuses them.
import { getAt, type Json, type JsonObject, setOwn } from '../core/data/json.js';
import type { KubeObject } from '../core/model/object.js';
import { schemaOfItems, schemaOfMember } from './crd-schema.js';
import { isBuiltIn, isCrd } from './kinds.js';

/** Maps of strings, in which the server reads a null as the empty string. */
const STRING_MAPS = new Set(['labels', 'annotations', 'matchLabels', 'nodeSelector', 'data', 'stringData']);
/** Parts of a CRD's schema that hold any JSON, which the server stores as it is. */
export const SCHEMA_LITERALS = new Set(['default', 'enum', 'example']);

export function holdsNull(value: Json | undefined): boolean {
  return typeof value === 'object' && (value === null || Object.values(value).some(holdsNull));
}

/** A deep copy with only the nulls that the server stores. `schema` is that of a custom resource, if it is known. */
export function withStoredNulls(object: KubeObject, schema: JsonObject | undefined): KubeObject {
  const copy = (value: Json, key: string, own: JsonObject | undefined): Json => {
    if (typeof value !== 'object' || value === null) return value;
    if (holdsAnyJson(object, key)) return value;
    if (Array.isArray(value)) {
      const items = schemaOfItems(own);
      const keepsNulls = items !== undefined && (items.nullable === true || items.type === undefined);
      return value.filter((item) => item !== null || keepsNulls).map((item) => copy(item, '', items));
    }
    const isOwnMetadata = value === getAt(object, 'metadata', key);
    const holdsStrings = STRING_MAPS.has(key) && (isOwnMetadata || (isBuiltIn(object) && !isCrd(object)));
    const isResource = value === object || own?.['x-kubernetes-embedded-resource'] === true;
    const members: JsonObject = {};
    for (const name of Object.keys(value)) {
      const member = value[name];
      // Whatever a schema says, the server reads metadata into a Go struct.
      const below = isResource && name === 'metadata' ? undefined : schemaOfMember(own, name);
      if (member === null && holdsStrings) setOwn(members, name, '');
      else if (member === null ? below?.nullable : member !== undefined)
        setOwn(members, name, copy(member ?? null, name, below));
    }
    return members;
  };
  const stored = copy(object, '', schema) as KubeObject;
  // Generated manifests often have `status: null` for "no status", and a status subresource never stores it.
  if (stored.status === null) delete stored.status;
  return stored;
}

/** The few fields of built-in kinds that have no schema: a CRD's literals, and the parameters of a device driver. */
function holdsAnyJson(object: KubeObject, key: string): boolean {
  if (key === 'opaque') return object.apiVersion.startsWith('resource.k8s.io/');
  return SCHEMA_LITERALS.has(key) && isCrd(object);
}
