import { KeelsonError } from '../../core/errors.js';
import { formatRelease } from '../../core/model/release.js';
import type { Release } from '../../stack/model.js';
import type { Runtime } from '../runtime/runtime.js';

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
