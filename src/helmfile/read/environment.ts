import type { DataMap } from '../data/data.js';
import { layOver } from '../data/merge-values.js';

/** The state values of one environment, in the three layers that helmfile keeps apart. */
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
  return layOver(layOver(defaults, values), overrides, 'all');
}
