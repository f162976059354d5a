import type { Release, Stack } from '../../stack/model.js';
import type { ReleaseSpec } from '../format/spec.js';
import type { LoadContext } from './context.js';
import type { VisitedState } from './visit.js';

/** A release as its helmfile declares it. */
export interface HelmfileDeclaration {
  spec: ReleaseSpec & { name: string; chart: string; labels: Record<string, string> };
  state: VisitedState;
  /** The one that the lock file pins, else the declared one. */
  version?: string;
  /** Why the lock file cannot be obeyed. It matters only if the release is rendered. */
  lockFailure?: Error;
  enabled: boolean;
  /** Whether the selectors that apply to its file pick it. */
  selected: boolean;
}

/** What helmfile's own commands need to know beyond the Stack. */
export interface HelmfileProject {
  states: VisitedState[];
  /** Parallel to the stack's releases. */
  releases: HelmfileDeclaration[];
  /** The same, by name. */
  named: Map<string, HelmfileDeclaration[]>;
  /** Also those that lost to a release of the same name. */
  withNamesakes: HelmfileDeclaration[];
  context: LoadContext;
}

const projects = new WeakMap<Stack, HelmfileProject>();

export function rememberProject(stack: Stack, project: HelmfileProject): Stack {
  projects.set(stack, project);
  return stack;
}

/** The project behind a stack that was loaded from a helmfile. */
export function helmfileOf(stack: Stack): HelmfileProject | undefined {
  return projects.get(stack);
}

/** The context that a release goes to, if the helmfile names one. */
export function contextOf({ spec, state }: HelmfileDeclaration): string | undefined {
  return (
    state.helmFlags.kubeContext ||
    spec.kubeContext ||
    state.spec.environments?.[state.environment.name]?.kubeContext ||
    undefined
  );
}

/** Callers may have copied the release, and filled in its namespace and context. */
export function declarationOf({ named }: HelmfileProject, release: Release): HelmfileDeclaration {
  const candidates = (named.get(release.name) ?? []).filter(
    ({ spec }) => spec.labels.namespace === release.labels.namespace,
  );
  const found =
    candidates.find((declared) => contextOf(declared) === release.context) ??
    candidates.find((declared) => !contextOf(declared)) ??
    candidates[0];
  if (!found) throw new Error(`the release ${release.name} is not of this project`);
  return found;
}
