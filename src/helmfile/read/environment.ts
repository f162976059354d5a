import type { DataMap } from '../data/data.js';
import { mergeStateValues } from '../data/merge-values.js';
import type { HelmFlags } from '../format/helm-flags.js';
import type { StateSpec } from '../format/spec.js';

/** The state values of one environment, in the three layers that helmfile keeps separate. */
export interface Environment {
  name: string;
  kubeContext?: string;
  /** From the top-level `values`. */
  defaults: DataMap;
  /** From the environment's `values` and `secrets`, and from the files or the parent that override them. */
  values: DataMap;
  /** From `--state-values-set`. */
  overrides: DataMap;
}

export function emptyEnvironment(name: string): Environment {
  return { name, defaults: {}, values: {}, overrides: {} };
}

/** What templates see as `.Values`. */
export function stateValuesOf({ defaults, values, overrides }: Environment): DataMap {
  return mergeStateValues(mergeStateValues(defaults, values), overrides, 'all');
}

/** One state file with its parts and bases merged, for one environment. */
export interface State {
  file: string;
  /** Where its relative paths start, including those in its bases. */
  folder: string;
  spec: StateSpec;
  /** The keys that decide the context of its releases. They differ from those of `spec` only under `keepsContexts`. */
  placement: Pick<StateSpec, 'kubeContext' | 'helmDefaults'>;
  environment: Environment;
  /** What templates see as `.Values`. */
  values: DataMap;
  /** What `helmDefaults` passes to Helm when it installs. These come last, so they beat a release's keys. */
  helmFlags: HelmFlags;
}
