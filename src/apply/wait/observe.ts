import { groupBy } from '../../core/collections.js';
import { type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import { pause } from '../../core/system/abort.js';
import { isApiError } from '../../kube/api-error.js';
import type { ClusterClient } from '../../kube/client.js';

/** Beyond this, one watch of the whole kind costs less than one for each name. */
const MAX_SINGLE_WATCHES = 4;
const POLL_MS = 1000;
/** A Job's TTL may leave only a moment in which to see how it ended. */
const JOB_POLL_MS = 200;

/** Takes an object's key and its new state; `undefined` once it is gone. */
type Observer = (key: string, live: KubeObject | undefined) => void;

/** Reports each change of the objects after the given state. It ends only by throwing, when the signal aborts. */
export async function observe(
  client: ClusterClient,
  objects: KubeObject[],
  see: Observer,
  signal: AbortSignal,
): Promise<void> {
  const kinds = groupBy(objects, ({ apiVersion, kind, metadata }) => `${apiVersion}/${kind}/${metadata.namespace}`);
  const groups = [...kinds.values()].flatMap((kind) =>
    kind.length > MAX_SINGLE_WATCHES ? [kind] : kind.map((one) => [one]),
  );
  await Promise.all(
    groups.map((group) =>
      watchGroup(client, group, see, signal).catch((error) => {
        // The user may not watch, the kind has no watches, or its definition was just deleted.
        if (!isApiError(error, 403, 404, 405)) throw error;
        return pollGroup(client, group, see, signal);
      }),
    ),
  );
}

async function watchGroup(
  client: ClusterClient,
  group: KubeObject[],
  see: Observer,
  signal: AbortSignal,
): Promise<void> {
  const [first, second] = group;
  if (!first) return;
  const { apiVersion, kind, metadata } = first;
  const keys = new Map(group.map((object) => [object.metadata.name, objectKey(refOf(object))]));
  const query = {
    apiVersion,
    kind,
    namespace: metadata.namespace,
    fields: second ? undefined : { 'metadata.name': metadata.name },
  };

  for await (const event of client.watch(query, { signal, after: second ? undefined : metadata.resourceVersion })) {
    if (event.type === 'listed') {
      const listed = new Map(event.objects.map((object) => [object.metadata.name, object]));
      for (const [name, key] of keys) see(key, listed.get(name));
      continue;
    }
    const key = keys.get(event.object.metadata.name);
    if (key === undefined) continue;
    // The last state of a deleted Job may be the only sign of how it ended.
    see(key, event.object);
    if (event.type === 'deleted') see(key, undefined);
  }
}

async function pollGroup(
  client: ClusterClient,
  group: KubeObject[],
  see: Observer,
  signal: AbortSignal,
): Promise<void> {
  for (;;) {
    await Promise.all(group.map(refOf).map(async (ref) => see(objectKey(ref), await client.get(ref, { signal }))));
    await pause(group[0]?.kind === 'Job' ? JOB_POLL_MS : POLL_MS, signal);
  }
}
