import { groupBy } from '../../core/collections.js';
import { formatRelease } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import type { Release } from '../../stack/model.js';
import type { Scope } from './scope.js';

/** Any release may be the one that creates its namespace, so each gets the labels of all releases in that namespace. */
export function shareNamespaceLabels(releases: Release[], { stack, problems }: Scope): Release[] {
  const keyOf = ({ context, namespace }: Release) => JSON.stringify([context, namespace]);
  const deployed = releases.filter(({ enabled, installed }) => enabled && installed);
  const labels = new Map([...groupBy(deployed, keyOf)].map(([key, group]) => [key, mergeLabels(group, problems)]));
  return releases.map((release) => {
    const namespaceLabels = { ...stack.defaults?.namespaceLabels, ...labels.get(keyOf(release)) };
    return { ...release, settings: { ...release.settings, namespaceLabels } };
  });
}

function mergeLabels(releases: Release[], problems: Problem[]): Record<string, string> {
  const labels = new Map<string, { value: string; from: Release }>();
  for (const release of releases) {
    for (const [key, value] of Object.entries(release.settings.namespaceLabels ?? {})) {
      const first = labels.get(key) ?? { value, from: release };
      labels.set(key, first);
      if (first.value === value) continue;
      problems.push({
        severity: 'error',
        code: 'invalid-stack',
        message: `${formatRelease(first.from)} and ${formatRelease(release)} give their namespace different values for the label ${key}`,
        hint: 'set the label in one of them; it holds for both',
        ...release.declaredAt,
      });
    }
  }
  return Object.fromEntries([...labels].map(([key, { value }]) => [key, value]));
}
