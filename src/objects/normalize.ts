import { isJsonObject, type Json, type JsonObject, objectAt, objectsAt, setOwn } from '../core/data/json.js';
import type { KubeObject } from '../core/model/object.js';
import { SERVER_METADATA } from './content.js';
import { isBuiltIn, isKind } from './kinds.js';
import { withStoredNulls } from './nulls.js';
import { podSpecOf } from './pods.js';

/** The values that charts put in a `caBundle` that a controller will inject. `Cg==` is a line break in base64. */
const EMPTY_BUNDLES = new Set<Json | undefined>(['', 'Cg==']);

/**
 * A copy of a rendered object in the form that is compared and sent. `namespace` is absent for cluster-scoped kinds.
 * `schema` says which nulls a custom resource keeps.
 */
export function normalize(rendered: KubeObject, namespace: string | undefined, schema?: JsonObject): KubeObject {
  const object = withStoredNulls(rendered, schema);
  for (const key of SERVER_METADATA) delete object.metadata[key];
  if (namespace === undefined) delete object.metadata.namespace;
  else object.metadata.namespace = namespace;
  if (!isBuiltIn(object)) return object;

  delete object.status;
  if (object.kind === 'Secret') foldStringData(object);
  if (object.aggregationRule !== undefined) delete object.rules;
  dropEmptyBundles(object);
  resolveAccountAlias(podSpecOf(object));
  return object;
}

/** When a key is dropped from `stringData`, the server leaves it in `data`. So we send only `data`. */
function foldStringData(secret: KubeObject): void {
  const { data = {}, stringData = {} } = secret;
  if (!isJsonObject(data) || !isJsonObject(stringData)) return;
  for (const [key, value] of Object.entries(data)) {
    // Go's base64 decoder skips line breaks, so the server gives the value back without them.
    if (typeof value === 'string') setOwn(data, key, value.replace(/[\r\n]/g, ''));
  }
  for (const [key, value] of Object.entries(stringData)) {
    // A value of the wrong type stays, so that the server reports it.
    if (typeof value !== 'string') continue;
    setOwn(data, key, Buffer.from(value).toString('base64'));
    delete stringData[key];
  }
  if (Object.keys(data).length > 0) secret.data = data;
  if (Object.keys(stringData).length === 0) delete secret.stringData;
}

function dropEmptyBundles(object: KubeObject): void {
  const holders = [
    ...objectsAt(object, 'webhooks').map((webhook) => objectAt(webhook, 'clientConfig')),
    isKind(object, 'APIService') ? objectAt(object, 'spec') : undefined,
    objectAt(object, 'spec', 'conversion', 'webhook', 'clientConfig'),
  ];
  for (const holder of holders) if (holder && EMPTY_BUNDLES.has(holder.caBundle)) delete holder.caBundle;
}

/** `serviceAccount` is an old name for `serviceAccountName`, which wins where both are set. */
function resolveAccountAlias(pod: JsonObject | undefined): void {
  if (typeof pod?.serviceAccount !== 'string') return;
  pod.serviceAccountName ||= pod.serviceAccount;
  delete pod.serviceAccount;
}
