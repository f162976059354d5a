import { hasCode } from '../core/errors.js';
import { groupOf, type KubeObject, type ObjectRef, refOf } from '../core/object.js';
import { isApiError } from '../kube/api-error.js';
import type { ClusterReader } from '../kube/client.js';
import type { Revision } from '../records/types.js';
import { parseObjects } from '../yaml/manifest.js';
import { podsOf, troublesOf } from './wait/pods.js';
import { describeTrouble } from './wait/progress.js';
import { completionOf, groupKind, readinessOf } from './wait/readiness.js';

/** Large, and with no status to look at. */
const DATA_KINDS = ['/Secret', '/ConfigMap'];

export interface ObjectStatus {
  object: ObjectRef;
  state: 'ready' | 'progressing' | 'failed' | 'missing' | 'terminating' | 'unknown';
  /** Empty for one that is ready. */
  reason: string;
}

/** How the objects of a revision are doing now, in the order of its manifest. */
export async function readStatus(revision: Revision, reader: ClusterReader): Promise<ObjectStatus[]> {
  const refs = parseObjects(revision.manifest).map(refOf);
  return Promise.all(
    refs.map((ref) =>
      statusOf(ref, revision.namespace, reader).catch((error): ObjectStatus => {
        const isLocal = isApiError(error) || hasCode(error, 'api-unavailable');
        if (!isLocal) throw error;
        return { object: ref, state: 'unknown', reason: error.message };
      }),
    ),
  );
}

async function statusOf(ref: ObjectRef, releaseNamespace: string, reader: ClusterReader): Promise<ObjectStatus> {
  const { kind, name } = ref;
  // The manifest may name a version that has since been removed.
  const type = (await reader.discover()).findInGroup(groupOf(ref.apiVersion), kind);
  if (!type) return { object: ref, state: 'missing', reason: `the cluster does not serve ${kind}` };
  const object = {
    apiVersion: type.apiVersion,
    kind,
    name,
    ...(type.namespaced && { namespace: ref.namespace ?? releaseNamespace }),
  };
  if (!name) return { object, state: 'unknown', reason: 'its name was generated' };

  const live = await reader.get(object, { metadataOnly: DATA_KINDS.includes(groupKind(object)) });
  if (!live) return { object, state: 'missing', reason: 'it does not exist' };
  if (live.metadata.deletionTimestamp) return { object, state: 'terminating', reason: 'it is being deleted' };
  return { object, ...(await judge(live, reader)) };
}

async function judge(live: KubeObject, reader: ClusterReader): Promise<Omit<ObjectStatus, 'object'>> {
  const completion = completionOf(live);
  const readiness = live.kind === 'Job' || completion.state === 'failed' ? completion : readinessOf(live);
  if (readiness.state === 'ready') return { state: 'ready', reason: '' };

  const pods = await podsOf(reader, live).catch((error) => {
    if (!isApiError(error, 403)) throw error;
  });
  const [trouble] = troublesOf(pods?.current ?? []);
  const hasFailed = readiness.state !== 'progressing' || trouble?.type === 'image' || trouble?.type === 'crash';
  const reason = trouble ? `${readiness.reason}; ${describeTrouble(trouble)}` : readiness.reason;
  return { state: hasFailed ? 'failed' : 'progressing', reason };
}
