// A replace deletes an object and then creates it. In case the run stops in between, a Secret keeps a copy of the
// object.

import { numberAt, objectAt, stringAt } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import { formatRef, type KubeObject, type ObjectRef, objectKey, refOf } from '../core/model/object.js';
import type { ReleaseId } from '../core/model/release.js';
import { sha256 } from '../core/sha256.js';
import type { ClusterClient } from '../kube/client.js';
import { pack, unpack } from './packing.js';
import { STATE_OWNER } from './state.js';
import type { ReleaseRecords } from './types.js';

const FORMAT_VERSION = 1;
const TYPE = 'keelson.dev/replaced';

export function copyRef({ namespace, name }: ReleaseId, of: ObjectRef): ObjectRef {
  const digest = sha256(objectKey(of)).slice(0, 16);
  return { apiVersion: 'v1', kind: 'Secret', namespace, name: `keelson.replaced.${name}.${digest}` };
}

export function isCopy(secret: KubeObject): boolean {
  return secret.type === TYPE;
}

export async function saveCopy(client: ClusterClient, release: ReleaseId, live: KubeObject): Promise<void> {
  const { apiVersion, kind, ...identity } = copyRef(release, refOf(live));
  const document = { formatVersion: FORMAT_VERSION, object: { ...live, status: undefined } };
  await client.apply({
    apiVersion,
    kind,
    metadata: { ...identity, labels: { owner: STATE_OWNER, name: release.name } },
    type: TYPE,
    data: { object: pack(document).toString('base64') },
  });
}

/** The saved copies of the objects that an unfinished run was replacing. */
export function savedObjects({ copies = [], active }: ReleaseRecords): KubeObject[] {
  // A copy is out of date once a revision has succeeded or the release is gone.
  return active.length === 0 || active[0]?.status === 'deployed' ? [] : copies.map(decodeCopy);
}

export function savedObject(records: ReleaseRecords, ref: ObjectRef): KubeObject | undefined {
  return savedObjects(records).find((object) => objectKey(refOf(object)) === objectKey(ref));
}

function decodeCopy(secret: KubeObject): KubeObject {
  const document = unpack(Buffer.from(stringAt(secret, 'data', 'object') ?? '', 'base64'));
  const name = formatRef(refOf(secret));
  if ((numberAt(document, 'formatVersion') ?? 0) > FORMAT_VERSION) {
    throw new KeelsonError('newer-format', `${name} was written by a newer keelson`, { hint: 'upgrade keelson' });
  }
  const object = objectAt(document, 'object');
  if (stringAt(object, 'apiVersion') && stringAt(object, 'metadata', 'name')) return object as KubeObject;
  throw new KeelsonError('bad-state', `${name} is not a readable copy of a replaced object`, {
    hint: 'restore it from a backup, or delete it; the object is then created as rendered',
  });
}

export async function deleteCopies(client: ClusterClient, { copies = [] }: ReleaseRecords): Promise<void> {
  await Promise.all(copies.map((secret) => client.delete(refOf(secret), { repeatable: true })));
}
