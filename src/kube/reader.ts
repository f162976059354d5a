import { type JsonObject, objectAt, parseJson } from '../core/data/json.js';
import type { KubeObject, ObjectRef } from '../core/model/object.js';
import { untilAborted } from '../core/system/abort.js';
import { unlessAbsent } from './absence.js';
import { isApiError } from './api-error.js';
import { Batches } from './batches.js';
import type { CallOptions, ClusterReader, GetOptions, ListOptions, ObjectList, Query } from './client.js';
import { acceptFor, callSettings, type Endpoint, locateObject, locateQuery } from './endpoint.js';
import { buildPath, versionSegments } from './paths.js';
import type { ApiRequest } from './requester.js';
import { fieldSelector } from './selector.js';
import { isAllowed, readIdentity } from './self-review.js';
import { createWriter } from './writer.js';

export const PAGE_SIZE = 500;

interface ListPage {
  items: KubeObject[] | null;
  metadata?: { resourceVersion?: string; continue?: string };
}

export function createReader(endpoint: Endpoint): ClusterReader {
  const { access, discovery, requester, signal } = endpoint;
  const reader: ClusterReader = {
    context: access.context,
    server: access.server,
    namespace: access.namespace,
    requests: requester.counts,
    batches: new Batches(),
    version: () => untilAborted(discovery.version(), signal),
    discover: (options) => untilAborted(discovery.discover(options?.refresh), signal),
    get: (ref, options = {}) => getObject(endpoint, ref, options),
    list: (query, options = {}) => listObjects(endpoint, query, options),
    openApi: (apiVersion) => readOpenApi(endpoint, apiVersion),
    isAllowed: (right) => isAllowed(endpoint, right),
    identity: () => readIdentity(endpoint),
    offersDryRun: async ({ apiVersion, kind }) =>
      endpoint.dryRunSupport.covers(await untilAborted(discovery.typeOf(apiVersion, kind), signal), reader),
    dryRun: createWriter(endpoint, 'dryRuns'),
  };
  return reader;
}

function read<T>(
  endpoint: Endpoint,
  request: Pick<ApiRequest, 'subject' | 'path' | 'accept' | 'about'>,
  options: CallOptions,
) {
  return endpoint.requester.json<T>({
    ...request,
    ...callSettings(endpoint, options),
    counter: 'reads',
    method: 'GET',
  });
}

function readOpenApi(endpoint: Endpoint, apiVersion: string): Promise<JsonObject | undefined> {
  const path = buildPath(['openapi', 'v3', ...versionSegments(apiVersion)]);
  const request = { subject: `cannot read the schemas of ${apiVersion}`, path, ...callSettings(endpoint, {}) };
  // It is read as text, since `json` refuses a response that has no `kind`, and this document has none.
  return endpoint.requester.text({ ...request, counter: 'reads', method: 'GET' }).then(
    (text) => objectAt(parseJson(text)),
    (error) => (isApiError(error, 403, 404, 503) ? undefined : Promise.reject(error)),
  );
}

async function getObject(endpoint: Endpoint, ref: ObjectRef, options: GetOptions): Promise<KubeObject | undefined> {
  const { collection, title } = await locateObject(endpoint, ref, options);
  const request = {
    subject: `cannot read ${title}`,
    path: buildPath([...collection, ref.name]),
    accept: acceptFor(options),
    about: { apiVersion: ref.apiVersion, kind: ref.kind },
  };
  const object = await unlessAbsent(endpoint, ref, options, () => read<KubeObject>(endpoint, request, options));
  return object && withType(object, ref);
}

export async function listObjects(endpoint: Endpoint, query: Query, options: ListOptions): Promise<ObjectList> {
  const { collection, title } = await locateQuery(endpoint, query, options);
  const limit = options.limit ?? Number.POSITIVE_INFINITY;
  const readPage = (size?: number, token?: string) => {
    const path = buildPath(collection, { ...selectorsOf(query), limit: size, continue: token });
    const accept = acceptFor(options, 'List');
    const about = { apiVersion: query.apiVersion, kind: query.kind };
    return read<ListPage>(endpoint, { subject: `cannot list ${title}`, path, accept, about }, options);
  };

  let items: KubeObject[] = [];
  let page: ListPage | undefined;
  do {
    const token: string | undefined = page?.metadata?.continue;
    page = await readPage(Math.min(PAGE_SIZE, limit - items.length), token).catch((error) => {
      if (!token || !isApiError(error, 410)) throw error;
      // The continue token has expired. We list again without pages, which needs no token.
      items = [];
      return readPage();
    });
    for (const item of page.items ?? []) items.push(withType(item, query));
  } while (page.metadata?.continue && items.length < limit);

  return {
    items: items.slice(0, limit),
    resourceVersion: page.metadata?.resourceVersion ?? '',
    truncated: Boolean(page.metadata?.continue) || items.length > limit,
  };
}

export function selectorsOf(query: Query): { labelSelector?: string; fieldSelector?: string } {
  return { labelSelector: query.labelSelector || undefined, fieldSelector: fieldSelector(query.fields) };
}

/**
 * Sets `apiVersion` and `kind`. List items of built-in kinds lack them, and metadata-only responses have other ones.
 */
function withType(object: KubeObject, { apiVersion, kind }: Pick<Query, 'apiVersion' | 'kind'>): KubeObject {
  return object.kind === kind ? object : Object.assign({ apiVersion, kind }, object, { apiVersion, kind });
}
