import { setImmediate } from 'node:timers/promises';
import type { KubeObject } from '../core/model/object.js';
import type { ReleaseId } from '../core/model/release.js';
import type { ClusterReader } from '../kube/client.js';
import { type LabelCondition, labelSelector } from '../kube/selector.js';

/** Keeps the URL short and the answer of moderate size. */
const MAX_BATCH = 50;

interface Batch {
  names: string[];
  objects: Promise<KubeObject[]>;
}

const openBatches = new WeakMap<ClusterReader, Map<string, Batch>>();

/**
 * Lists the objects whose `name` label is a release's name. Calls of the same moment share one request for each
 * namespace, because the server goes through all of a namespace's Secrets for every such list.
 */
export async function listForRelease(
  reader: ClusterReader,
  { namespace, name }: ReleaseId,
  { kind, labels }: { kind: string; labels: Record<string, LabelCondition> },
): Promise<KubeObject[]> {
  const batches = openBatches.get(reader) ?? new Map<string, Batch>();
  openBatches.set(reader, batches);
  // Checked alone first, so that one bad name does not fail the others.
  labelSelector({ name });

  const key = JSON.stringify([kind, namespace, labels]);
  let batch = batches.get(key);
  if (!batch || batch.names.length === MAX_BATCH) {
    const names: string[] = [];
    const objects = setImmediate().then(async () => {
      batches.delete(key);
      const selector = labelSelector({ ...labels, name: names });
      return (await reader.list({ apiVersion: 'v1', kind, namespace, labelSelector: selector })).items;
    });
    batch = { names, objects };
    batches.set(key, batch);
  }
  batch.names.push(name);
  return (await batch.objects).filter((object) => object.metadata.labels?.name === name);
}
