import { formatRelease } from '../../core/model/release.js';
import { formatLocation } from '../../core/problem.js';
import { compileSelectors } from '../../stack/selectors.js';
import type { LoadContext } from '../read/context.js';
import type { HelmfileDeclaration, HelmfileProject } from '../read/project.js';
import type { VisitedState } from '../read/visit.js';
import { meetsCondition } from './condition.js';
import { versionPinner } from './lock-file.js';
import { resolveReleases } from './release-templates.js';

/** The releases of all state files, with one for each name, namespace and context. */
export function declareReleases(
  states: VisitedState[],
  context: LoadContext,
): Pick<HelmfileProject, 'releases' | 'withDuplicates'> {
  const withDuplicates = states.flatMap((state) => releasesOf(state, context));
  const byId = new Map<string, HelmfileDeclaration>();
  for (const release of withDuplicates) {
    const id = JSON.stringify([release.context, release.spec.namespace || '', release.spec.name]);
    const earlier = byId.get(id);
    if (earlier && !replaces(release, earlier, context)) continue;
    byId.delete(id);
    byId.set(id, release);
  }
  return { releases: [...byId.values()], withDuplicates };
}

function releasesOf(state: VisitedState, context: LoadContext): HelmfileDeclaration[] {
  const matches = compileSelectors(state.ownSelectors ?? context.options.selectors);
  const pin = context.options.relock ? undefined : versionPinner(state);
  return resolveReleases(state, context).map(({ spec, context }) => ({
    spec,
    context,
    state,
    ...(pin ? pin(spec) : { version: spec.version }),
    enabled: meetsCondition(spec, state.values),
    selected: matches(spec.labels),
  }));
}

/**
 * Whether the later of two releases with the same identity wins. Two are allowed if a selector or a condition picks
 * one.
 */
function replaces(later: HelmfileDeclaration, earlier: HelmfileDeclaration, context: LoadContext): boolean {
  const rank = ({ enabled, selected }: HelmfileDeclaration) => Number(enabled) * 2 + Number(selected);
  if (rank(later) !== rank(earlier) || !later.enabled || !later.selected) return rank(later) > rank(earlier);

  const { place } = later.spec;
  const message = `the release ${formatRelease(later.spec)} is also declared at ${formatLocation(earlier.spec.place.location)}`;
  const hint = 'give one of them another name, namespace or kubeContext';
  if (later.state === earlier.state) throw place.error('duplicate-release', message, hint);
  // helmfile deploys both, one after the other, so the last one remains.
  context.report({
    severity: 'warning',
    code: 'duplicate-release',
    message: `${message}; only this one is deployed`,
    hint,
    ...place.location,
  });
  return true;
}
