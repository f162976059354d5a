import { formatRelease } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import type { Release } from '../../stack/model.js';

/** What `releases` gave for one cluster. A release has a context here only if it named one itself. */
export interface ClusterReleases {
  context: string | undefined;
  releases: Release[];
}

/** Gives each release its context. One that sets its own is declared once for each cluster, so only one copy is kept. */
export function placeReleases(clusters: ClusterReleases[]): Release[] {
  const identityOf = (release: Release) => `${release.context}/${formatRelease(release)}`;
  const placed = clusters.flatMap(({ context, releases }) =>
    releases.map((release) => ({ from: context, release: { ...release, context: release.context ?? context } })),
  );
  // The copy to keep is the one declared for its own cluster, else the first.
  const keptFrom = new Map<string, string | undefined>();
  for (const { from, release } of placed) {
    if (from === release.context || !keptFrom.has(identityOf(release))) keptFrom.set(identityOf(release), from);
  }
  return placed.filter(({ from, release }) => keptFrom.get(identityOf(release)) === from).map(({ release }) => release);
}

/**
 * With `--kube-context`, nothing goes to any other cluster. If the stack names that context, only its releases are
 * kept. Otherwise that context replaces all the contexts that the stack names.
 */
export function confineReleases(
  releases: Release[],
  context: string,
  listed: string[],
  problems: Problem[],
): Release[] {
  const isNamed = listed.includes(context) || releases.some((release) => release.context === context);
  const home = listed.length === 0 || listed.includes(context) ? context : listed[0];
  const kept = isNamed ? releases.filter((release) => (release.context ?? home) === context) : releases;
  if (kept.length < releases.length) {
    problems.push({
      severity: 'notice',
      code: 'other-cluster',
      message: `only ${kept.length} of ${releases.length} releases are meant for ${context}; the others are left out`,
    });
  }
  const confineNeed = (need: string): string[] => {
    const parts = need.split('/');
    const named = parts.slice(0, -2).join('/');
    return isNamed && named !== '' && named !== context ? [] : [parts.slice(-2).join('/')];
  };
  return kept.map((release) => ({ ...release, context, needs: release.needs.flatMap(confineNeed) }));
}
