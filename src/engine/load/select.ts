import type { ReleaseGraph } from '../../stack/graph.js';
import type { Release } from '../../stack/model.js';
import { releaseSelector } from '../../stack/selectors.js';
import type { LoadOptions } from '../runtime/options.js';
import { optionsFor } from './release-options.js';

/**
 * The releases that the selectors match, and their needs. The release that matched decides how far needs are followed.
 */
export function selectReleases(graph: ReleaseGraph<Release>, options: LoadOptions): Release[] {
  const matches = releaseSelector(options.selectors);
  const matching = (depth: LoadOptions['includeNeeds']) => (release: Release) =>
    matches(release) && optionsFor(release.fromHelmfile?.helmfile, options).includeNeeds === depth;
  if (!options.includeNeeds) return graph.select(matches);
  const selected = new Set([
    ...graph.select(matching('direct'), { includeNeeds: true }),
    ...graph.select(matching('transitive'), { includeTransitiveNeeds: true }),
  ]);
  return graph.order.filter((release) => selected.has(release));
}
