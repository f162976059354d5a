import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '../../core/data/json.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import { isApiError } from '../../kube/api-error.js';
import type { ClusterClient, Query } from '../../kube/client.js';

export const NODE_NAME = 'sandbox';

/** The field manager is not `helm`, so that the node's writes count as those of a controller. */
export const AS_NODE = { fieldManager: 'sandbox-node' };

const RETRY_SECONDS = 1;

/** What the parts of the simulated node work with. */
export interface Agent {
  client: ClusterClient;
  signal: AbortSignal;
  onError(error: unknown): void;
}

export interface Reconciler {
  /** Moves an object towards its desired state. It may return the seconds after which it must be called again. */
  reconcile(object: KubeObject): Promise<number | undefined>;
  forget?(uid: string): void;
}

/** Hands every version of every matching object to `reconciler`, one call at a time per object, until stopped. */
export async function follow(agent: Agent, query: Query, reconciler: Reconciler): Promise<void> {
  const { client, signal, onError } = agent;
  const latest = new Map<string, KubeObject>();
  const busy = new Set<string>();
  const timers = new Map<string, NodeJS.Timeout>();

  const visit = async (uid: string): Promise<void> => {
    const object = latest.get(uid);
    if (!object || busy.has(uid) || signal.aborted) return;
    busy.add(uid);
    clearTimeout(timers.get(uid));
    const seconds = await reconciler.reconcile(object).catch((error) => {
      // With 404 or 409 the object has changed or been deleted, and the watch will soon report that.
      if (!isApiError(error, 404, 409) && !signal.aborted) onError(error);
      return RETRY_SECONDS;
    });
    busy.delete(uid);
    if (latest.get(uid) !== object) return visit(uid);
    if (seconds !== undefined) timers.set(uid, setTimeout(visit, seconds * 1000, uid).unref());
  };
  const see = (object: KubeObject) => {
    latest.set(uidOf(object), object);
    void visit(uidOf(object));
  };
  const forget = (uid: string) => {
    latest.delete(uid);
    timers.delete(uid);
    reconciler.forget?.(uid);
  };

  while (!signal.aborted) {
    try {
      for await (const event of client.watch(query, { signal })) {
        if (event.type === 'listed') {
          const present = new Set(event.objects.map(uidOf));
          for (const uid of latest.keys()) if (!present.has(uid)) forget(uid);
          event.objects.forEach(see);
        } else if (event.type === 'changed') see(event.object);
        else forget(uidOf(event.object));
      }
    } catch (error) {
      if (signal.aborted) return;
      onError(error);
      await sleep(RETRY_SECONDS * 1000, undefined, { ref: false });
    }
  }
}

export function uidOf(object: KubeObject): string {
  return object.metadata.uid ?? '';
}

/** The patch names the UID, so that a late write cannot change a newer object of the same name. */
export async function writeStatus({ client }: Agent, object: KubeObject, status: JsonObject): Promise<void> {
  const body = { metadata: { uid: uidOf(object) }, status };
  await client.patch(refOf(object), { type: 'merge', body }, { ...AS_NODE, subresource: 'status' });
}

export async function recordWarning(agent: Agent, object: KubeObject, warning: { reason: string; message: string }) {
  const now = timestamp();
  const event = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: `${uidOf(object)}.${Date.now().toString(16)}`, namespace: object.metadata.namespace },
    involvedObject: { ...refOf(object), uid: uidOf(object) },
    type: 'Warning',
    ...warning,
    source: { component: AS_NODE.fieldManager, host: NODE_NAME },
    count: 1,
    firstTimestamp: now,
    lastTimestamp: now,
  };
  // As with a real kubelet, a refused event is not an error. A namespace that is being deleted refuses all events.
  await agent.client.create(event, AS_NODE).catch((error) => {
    if (!isApiError(error, 403, 404)) throw error;
  });
}

export function timestamp(milliseconds = Date.now()): string {
  return new Date(milliseconds).toISOString().replace(/\.\d+/, '');
}
