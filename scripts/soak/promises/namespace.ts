// A namespace that keelson creates has the labels of all its releases, however the run that created it ended.
import { get } from '../cluster/client.js';
import type { Sequence } from '../sequence.js';
import type { World } from '../world.js';
import { WrongResult } from './wrong-result.js';

export function namespaceLabelsOf(release: string, { start }: Sequence): Record<string, string> {
  if (start !== 'no namespace') return {};
  return { [`soak.example/release-${release}`]: 'yes', 'pod-security.kubernetes.io/warn': 'restricted' };
}

export async function checkNamespaceLabels({ charts, sequence, namespace, isNamespaceHelms }: World): Promise<void> {
  const wanted = charts.releases.flatMap((release) => Object.entries(namespaceLabelsOf(release, sequence)));
  if (wanted.length === 0 || isNamespaceHelms) return;
  const { labels } = (await get({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } })).metadata;
  if (wanted.some(([key, value]) => labels[key] !== value))
    throw new WrongResult('the namespace lacks its labels', JSON.stringify({ namespace, labels }));
}
