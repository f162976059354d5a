import type { KubeObject } from '../core/model/object.js';
import type { ReleaseId } from '../core/model/release.js';
import type { ClusterReader } from '../kube/client.js';
import { type LabelCondition, labelSelector } from '../kube/selector.js';

/** Keeps the URL short and the answer of moderate size. */
const MAX_BATCH = 50;

/**
 * Lists the objects whose `name` label is a release's name. Calls in the same tick share one request for each
 * namespace, because the server goes through all of a namespace's Secrets for every such list.
 */
export async function listForRelease(
  reader: ClusterReader,
  { namespace, name }: ReleaseId,
  { kind, labels }: { kind: string; labels: Record<string, LabelCondition> },
): Promise<KubeObject[]> {
  // Checked alone first, so that one bad name does not fail the others.
  labelSelector({ name });
  const { items } = await reader.batches.join({
    key: JSON.stringify([kind, namespace, labels]),
    member: name,
    maxMembers: MAX_BATCH,
    send: (names) =>
      reader.list({ apiVersion: 'v1', kind, namespace, labelSelector: labelSelector({ ...labels, name: names }) }),
  });
  return items.filter((object) => object.metadata.labels?.name === name);
}
