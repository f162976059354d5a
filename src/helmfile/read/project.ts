import type { Helmfile, Release } from '../../stack/model.js';
import type { ReleaseSpec } from '../format/spec.js';
import type { LoadContext } from './context.js';
import type { VisitedState } from './visit.js';

/** A release as its helmfile declares it. */
export interface HelmfileDeclaration {
  spec: ReleaseSpec & { name: string; chart: string; labels: Record<string, string> };
  state: VisitedState;
  /** The kubeconfig context that the release goes to, if the helmfile names one. */
  context?: string;
  /** The version that the lock file pins, or else the declared one. */
  version?: string;
  /** Set if the lock file has no fitting version. It is thrown only if the release is rendered. */
  lockFailure?: Error;
  enabled: boolean;
  /** Whether the selectors that apply to its file pick it. */
  selected: boolean;
}

/** A loaded helmfile, with all that helmfile's own commands need to know. */
export interface HelmfileProject extends Helmfile {
  states: VisitedState[];
  /** One for each name, namespace and context. */
  releases: HelmfileDeclaration[];
  /** Also those that another release of the same name, namespace and context replaced. */
  withDuplicates: HelmfileDeclaration[];
  context: LoadContext;
  /** The files that decide which releases there are: its state files and their state values. */
  texts: LoadContext['valuesTexts'];
}

/** Only `loadHelmfile` makes a `Helmfile`. The stack's model leaves out the members that only this folder reads. */
export function projectOf(helmfile: Helmfile): HelmfileProject {
  return helmfile as HelmfileProject;
}

export interface ReleaseOrigin {
  project: HelmfileProject;
  declared: HelmfileDeclaration;
}

/** The helmfile that declares a release, and its entry there; `undefined` for a release of a stack file's own. */
export function originOf({ fromHelmfile }: Release): ReleaseOrigin | undefined {
  if (!fromHelmfile) return undefined;
  const project = projectOf(fromHelmfile.helmfile);
  const declared = project.releases[fromHelmfile.index];
  return declared && { project, declared };
}
