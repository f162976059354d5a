import { KeelsonError } from '../../core/errors.js';
import { formatRelease } from '../../core/model/release.js';
import { buildGraph, type ReleaseGraph } from '../../stack/graph.js';
import type { Release, Stack } from '../../stack/model.js';
import type { LoadOptions } from '../runtime/options.js';
import type { Runtime } from '../runtime/runtime.js';

/** helmfile runs these whatever `needs` says, since the order of releases means nothing to them. */
const COMMANDS_WITHOUT_ORDER = ['list', 'build', 'write-values', 'repos', 'lock'];

/** The order of a stack's releases. Needs that cannot be met are an error, or a warning where helmfile allows them. */
export function graphOf(
  { releases, helmfiles, problems }: Stack,
  { command = '' }: LoadOptions,
): ReleaseGraph<Release> {
  if (helmfiles.length === 0 || !COMMANDS_WITHOUT_ORDER.includes(command)) return buildGraph(releases);
  return buildGraph(releases, (problem) => problems.push({ ...problem, severity: 'warning' }));
}

/** Refuses a release that needs one which is not installed or not selected, if the options ask for these checks. */
export function checkNeeds({ selected, graph, options }: Runtime): void {
  const chosen = new Set(selected);
  for (const release of selected.filter(({ installed }) => installed)) {
    for (const need of graph.needsOf(release)) {
      if (options.needsMustBeInstalled && !need.installed) {
        throw unmet(release, need, { why: 'has installed: false', hint: 'install it, or drop the need' });
      }
      if (options.needsMustBeSelected && !options.includeNeeds && !chosen.has(need)) {
        throw unmet(release, need, { why: 'is not selected', hint: 'pass --include-needs, or --skip-needs' });
      }
    }
  }
}

function unmet(release: Release, need: Release, { why, hint }: { why: string; hint: string }): KeelsonError {
  const message = `${formatRelease(release)} needs ${formatRelease(need)}, which ${why}`;
  return new KeelsonError('invalid-needs', message, { ...release.declaredAt, hint });
}
