import { formatRef, type ObjectRef } from '../core/model/object.js';
import { untilAborted } from '../core/system/abort.js';
import type { ClusterAccess } from './access.js';
import type { CallOptions, GetOptions, Query } from './client.js';
import type { DiscoveryCache } from './discovery-cache.js';
import type { DryRunSupport } from './dry-run-support.js';
import { collectionSegments } from './paths.js';
import type { Requester } from './requester.js';

/** What the parts of one client share. */
export interface Endpoint {
  access: ClusterAccess;
  requester: Requester;
  discovery: DiscoveryCache;
  dryRunSupport: DryRunSupport;
  signal?: AbortSignal;
}

interface ApiLocation {
  /** The URL path of the objects of this kind, in this namespace. */
  collection: string[];
  /** What errors call the object or the list. */
  title: string;
}

/** Combines the options of one call with the defaults of its client. */
export function callSettings(endpoint: Endpoint, options: CallOptions): CallOptions {
  return { signal: options.signal ?? endpoint.signal, urgent: options.urgent };
}

/** The `accept` header for an answer that is to hold only metadata, as one object or as a list. */
export function acceptFor({ metadataOnly }: GetOptions, shape: '' | 'List' = ''): string | undefined {
  return metadataOnly
    ? `application/json;as=PartialObjectMetadata${shape};g=meta.k8s.io;v=v1,application/json`
    : undefined;
}

export async function locateObject(endpoint: Endpoint, ref: ObjectRef, options: CallOptions): Promise<ApiLocation> {
  const { signal } = callSettings(endpoint, options);
  const type = await untilAborted(endpoint.discovery.typeOf(ref.apiVersion, ref.kind), signal);
  const namespace = type.namespaced ? ref.namespace || endpoint.access.namespace : undefined;
  return { collection: collectionSegments(type, namespace), title: formatRef({ ...ref, namespace }) };
}

export async function locateQuery(endpoint: Endpoint, query: Query, options: CallOptions): Promise<ApiLocation> {
  const { signal } = callSettings(endpoint, options);
  const type = await untilAborted(endpoint.discovery.typeOf(query.apiVersion, query.kind), signal);
  const scope = type.namespaced ? ` in ${query.namespace ? `namespace ${query.namespace}` : 'all namespaces'}` : '';
  return { collection: collectionSegments(type, query.namespace), title: type.plural + scope };
}
