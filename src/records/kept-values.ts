// The Secret that keeps an uninstalled release's generated values until the release is installed again.

import { type JsonObject, numberAt, objectsAt, stringAt } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import { formatRef, type KubeObject, type ObjectRef, refOf } from '../core/model/object.js';
import type { ReleaseId } from '../core/model/release.js';
import { isApiError } from '../kube/api-error.js';
import type { ClusterClient, ClusterReader } from '../kube/client.js';
import { labelSelector } from '../kube/selector.js';
import { pack, unpack } from './packing.js';
import { claimToJson, readClaim, STATE_OWNER } from './state.js';
import type { KeptValues, KeptVolume } from './types.js';

const FORMAT_VERSION = 1;
const TYPE = 'keelson.dev/kept-values';
/** Kubernetes' limit on the data of a Secret. */
const SECRET_BYTES = 1024 * 1024;

export function keptValuesRef({ namespace, name }: ReleaseId): ObjectRef {
  return { apiVersion: 'v1', kind: 'Secret', namespace, name: `keelson.kept.${name}` };
}

export function decodeKeptValues(object: KubeObject): KeptValues {
  const document = unpack(Buffer.from(stringAt(object, 'data', 'values') ?? '', 'base64'));
  const version = numberAt(document, 'formatVersion');
  const subject = formatRef(refOf(object));
  if (!document || version === undefined) {
    throw new KeelsonError('bad-state', `${subject} does not hold readable values`, {
      hint: 'restore it from a backup, or delete it; the release then generates new values',
    });
  }
  if (version > FORMAT_VERSION) {
    const message = `${subject} was written by a newer keelson (format ${version})`;
    throw new KeelsonError('newer-format', message, { hint: 'upgrade keelson' });
  }
  return {
    chart: String(document.chart),
    claims: objectsAt(document, 'claims').map(readClaim),
    generated: document.generated,
    secrets: objectsAt(document, 'secrets') as KubeObject[],
    volumes: objectsAt(document, 'volumes') as (KeptVolume & JsonObject)[],
  };
}

function encode({ claims, volumes, ...rest }: KeptValues): Buffer {
  const plain = { claims: claims.map(claimToJson), volumes: volumes.map((volume) => ({ ...volume })) };
  return pack({ formatVersion: FORMAT_VERSION, ...rest, ...plain });
}

export function fitsInSecret(kept: KeptValues): boolean {
  return encode(kept).length <= SECRET_BYTES;
}

/** The volumes own the Secret, so the cluster deletes it with the last of them. */
export async function saveKeptValues(client: ClusterClient, release: ReleaseId, kept: KeptValues): Promise<void> {
  const { apiVersion, kind, namespace, name } = keptValuesRef(release);
  // If one volume cannot be an owner, none is. Otherwise the Secret could be deleted while that volume still needs it.
  const canOwn = (volume: KeptVolume) => volume.uid !== undefined && (volume.namespace ?? namespace) === namespace;
  const ownerReferences = kept.volumes.every(canOwn)
    ? kept.volumes.map(({ apiVersion, kind, name, uid }) => ({ apiVersion, kind, name, uid }))
    : undefined;
  await client.apply({
    apiVersion,
    kind,
    metadata: { name, namespace, labels: { owner: STATE_OWNER, name: release.name }, ownerReferences },
    type: TYPE,
    data: { values: encode(kept).toString('base64') },
  });
}

/**
 * The kept values of all releases with this name, in any namespace. Empty if the user may not list Secrets everywhere.
 */
export async function findKeptValues(reader: ClusterReader, name: string): Promise<(ReleaseId & KeptValues)[]> {
  const query = { labelSelector: labelSelector({ owner: STATE_OWNER, name }), fields: { type: TYPE } };
  try {
    const { items } = await reader.list({ apiVersion: 'v1', kind: 'Secret', ...query });
    return items.map((item) => ({ name, namespace: item.metadata.namespace ?? '', ...decodeKeptValues(item) }));
  } catch (error) {
    if (isApiError(error, 403)) return [];
    throw error;
  }
}
