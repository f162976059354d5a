import { getAt, type Json, type JsonObject, objectsAt, stringAt } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import { groupOf } from '../core/model/object.js';
import { isApiError } from './api-error.js';
import type { Discovery, ResourceType } from './client.js';
import { versionSegments } from './paths.js';

const AGGREGATED = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat('application/json')
  .join(',');

/** Every cluster serves these kinds in this form, so release records and locks need not wait for discovery. */
const FIXED_TYPES: ResourceType[] = [
  { apiVersion: 'v1', kind: 'Secret', plural: 'secrets', namespaced: true },
  { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true },
  { apiVersion: 'v1', kind: 'Namespace', plural: 'namespaces', namespaced: false },
  { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', plural: 'leases', namespaced: true },
];

export function fixedType(apiVersion: string, kind: string): ResourceType | undefined {
  return FIXED_TYPES.find((type) => type.kind === kind && type.apiVersion === apiVersion);
}

interface ServedVersion {
  apiVersion: string;
  /** Absent where the version does not answer. */
  types?: ResourceType[];
  /** Kinds such as `Scale`, which Helm lists among the capabilities. */
  subresourceKinds: string[];
}

type ReadDocument = (segments: string[], accept?: string) => Promise<Json>;

/** Takes two parallel requests. Servers before 1.27 need one more for each version of each group. */
export async function fetchDiscovery(read: ReadDocument): Promise<Discovery> {
  const roots = await Promise.all(
    ['api', 'apis'].map(async (root) => {
      const document = await read([root], AGGREGATED);
      if (stringAt(document, 'kind') === 'APIGroupDiscoveryList')
        return objectsAt(document, 'items').flatMap(fromGroup);
      return Promise.all(listedVersions(document).map((apiVersion) => fetchVersion(apiVersion, read)));
    }),
  );
  return indexVersions(roots.flat());
}

function fromGroup(group: JsonObject): ServedVersion[] {
  const name = stringAt(group, 'metadata', 'name');
  return objectsAt(group, 'versions').map((version) => {
    const apiVersion = name ? `${name}/${version.version}` : String(version.version);
    if (version.freshness === 'Stale') return { apiVersion, subresourceKinds: [] };
    const resources = objectsAt(version, 'resources');
    const kindOf = (resource: JsonObject) => stringAt(resource, 'responseKind', 'kind') || [];
    const types = preferredLast(resources).flatMap((resource) =>
      [kindOf(resource)].flat().map((kind) => ({
        apiVersion,
        kind,
        plural: String(resource.resource),
        namespaced: resource.scope === 'Namespaced',
      })),
    );
    const subresourceKinds = resources.flatMap((resource) => objectsAt(resource, 'subresources').flatMap(kindOf));
    return { apiVersion, types, subresourceKinds };
  });
}

/**
 * Puts the preferred resource last. If two resources have the same kind, kubectl takes the last one. A resource that
 * has no `get` verb holds no objects, so it is never preferred.
 */
function preferredLast(resources: JsonObject[]): JsonObject[] {
  const isReadable = ({ verbs }: JsonObject) => Number(Array.isArray(verbs) && verbs.includes('get'));
  return resources.toSorted((a, b) => isReadable(a) - isReadable(b));
}

function listedVersions(document: Json): string[] {
  const core = getAt(document, 'versions');
  if (Array.isArray(core)) return core.map(String);
  return objectsAt(document, 'groups').flatMap((group) =>
    objectsAt(group, 'versions').map(({ groupVersion }) => String(groupVersion)),
  );
}

async function fetchVersion(apiVersion: string, read: ReadDocument): Promise<ServedVersion> {
  try {
    const resources = objectsAt(await read(versionSegments(apiVersion)), 'resources');
    const isSubresource = ({ name }: JsonObject) => String(name).includes('/');
    const types = preferredLast(resources)
      .filter((resource) => !isSubresource(resource))
      .map(({ kind, name, namespaced }) => ({
        apiVersion,
        kind: String(kind),
        plural: String(name),
        namespaced: namespaced === true,
      }));
    return { apiVersion, types, subresourceKinds: resources.filter(isSubresource).map(({ kind }) => String(kind)) };
  } catch (error) {
    if (!isApiError(error)) throw error;
    return { apiVersion, subresourceKinds: [] };
  }
}

function indexVersions(versions: ServedVersion[]): Discovery {
  const lastOfEachKind = (all: ResourceType[]) => [...new Map(all.map((type) => [type.kind, type])).values()];
  const types = versions.flatMap((version) => lastOfEachKind(version.types ?? []));
  const broken = versions.filter((version) => !version.types).map(({ apiVersion }) => apiVersion);
  // Reversed, so that the first of several, which is the preferred one, ends up in the map.
  const byVersion = new Map(types.toReversed().map((type) => [`${type.apiVersion}/${type.kind}`, type]));
  const byGroup = new Map(types.toReversed().map((type) => [`${groupOf(type.apiVersion)}/${type.kind}`, type]));
  const working = versions.filter((version) => version.types);
  const apiVersions = working.flatMap(({ apiVersion, types = [], subresourceKinds }) => [
    apiVersion,
    ...[...types.map(({ kind }) => kind), ...subresourceKinds].map((kind) => `${apiVersion}/${kind}`),
  ]);

  const absentUnless = (brokenVersion: string | undefined, kind: string): undefined => {
    if (brokenVersion === undefined) return undefined;
    throw new KeelsonError('api-unavailable', `cannot work with ${kind}: the API ${brokenVersion} does not answer`, {
      hint: 'repair or remove its APIService; `kubectl get apiservices` shows why it is not available',
    });
  };
  return {
    apiVersions: [...new Set(apiVersions)],
    types,
    broken,
    find(apiVersion, kind) {
      const brokenVersion = broken.find((version) => version === apiVersion);
      return byVersion.get(`${apiVersion}/${kind}`) ?? absentUnless(brokenVersion, kind);
    },
    findInGroup(group, kind) {
      const brokenVersion = broken.find((version) => groupOf(version) === group);
      return byGroup.get(`${group}/${kind}`) ?? absentUnless(brokenVersion, kind);
    },
  };
}
