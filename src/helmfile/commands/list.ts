import { ascending } from '../../core/collections.js';
import { formatColumns } from '../../core/text/columns.js';
import type { HelmfileProject } from '../read/project.js';

/** A row of `helmfile list`, with its members in the order of helmfile's JSON. */
export interface ListedRelease {
  name: string;
  namespace: string;
  enabled: boolean;
  installed: boolean;
  /** As `a:b,c:d`. */
  labels: string;
  chart: string;
  version: string;
}

/** The selected releases, by namespace and name. As in helmfile, a selector also hides those that are not enabled. */
export function listReleases({ releases, context }: HelmfileProject): ListedRelease[] {
  return releases
    .filter(
      ({ selected, enabled, state }) =>
        selected && (enabled || !(state.ownSelectors ?? context.options.selectors)?.length),
    )
    .map(({ spec: { name, namespace = '', installed = true, labels, chart }, enabled, version = '' }) => {
      const pairs = Object.keys(labels)
        .sort()
        .map((key) => `${key}:${labels[key]}`);
      return { name, namespace, enabled, installed, labels: pairs.join(','), chart, version };
    })
    .sort((a, b) => ascending(a.namespace, b.namespace) || ascending(a.name, b.name));
}

export function formatReleaseTable(releases: ListedRelease[]): string {
  const rows = releases.map((release) => Object.values(release).map(String));
  return formatColumns([['NAME', 'NAMESPACE', 'ENABLED', 'INSTALLED', 'LABELS', 'CHART', 'VERSION'], ...rows], '\t');
}
