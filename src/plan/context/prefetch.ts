import type { KubeObject } from '../../core/model/object.js';
import type { ClusterReader } from '../../kube/client.js';
import type { ReleaseRecords } from '../../records/types.js';
import { readableObjects } from '../../yaml/manifest.js';
import { batchList } from './batch-list.js';
import { LiveObjects } from './live-objects.js';

/** Starts to read the objects of the last revision, so that they arrive while the chart renders. */
export async function readAhead(reader: ClusterReader, reading: Promise<ReleaseRecords>): Promise<LiveObjects> {
  const skimming = reading.then(({ active, namespace }) => inNamespace(skim(active[0]?.manifest ?? ''), namespace));
  const listing = batchList(reader, skimming);
  const [{ last, namespace }, objects] = await Promise.all([reading, skimming]);
  const live = new LiveObjects(reader);
  if (last) live.startWithBatch(listing);
  else live.startWithNamespace(namespace);
  live.prefetch(objects, { namespace, expected: true });
  return live;
}

function inNamespace(objects: KubeObject[], namespace: string): KubeObject[] {
  for (const { metadata } of objects) metadata.namespace ||= namespace;
  return objects;
}

/** Parses only each document's type and metadata. It is a guess at what to read, so it may miss objects. */
function skim(manifest: string): KubeObject[] {
  const heads = manifest.match(/^(?:---|apiVersion:.*|kind:.*|metadata:.*(?:\r?\n(?:[ #].*|(?=\r?\n)))*)/gm) ?? [];
  return readableObjects(heads.join('\n').replace(/^kind: *List\b.*/gm, '$&\nitems: []'));
}
