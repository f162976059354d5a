import { getOwn, setOwn } from '../../core/data/json.js';
import { isDataMap } from '../data/data.js';
import type { EnvironmentSpec, StateSpec } from './spec.js';

/** Whether Go treats a value as "not set". Such a value never replaces another, so `wait: false` loses to `true`. */
export function isUnset(value: unknown): boolean {
  return !value || (Array.isArray(value) && value.length === 0);
}

/**
 * Merges the keys of `upper` over those of `lower`. In maps such as `labels`, each entry replaces the one of the same
 * name.
 */
export function mergeFields<Spec extends object>(lower: Spec, upper: Spec, lists: 'append' | 'replace'): Spec {
  const result: Record<string, unknown> = Object.fromEntries(Object.entries(lower));
  for (const [key, value] of Object.entries(upper)) {
    const old = result[key];
    if (old === undefined) result[key] = value;
    else if (isUnset(value)) continue;
    else if (Array.isArray(old) && Array.isArray(value) && lists === 'append') result[key] = [...old, ...value];
    else if (!isDataMap(old) || !isDataMap(value)) result[key] = value;
    else result[key] = key === 'helmDefaults' ? mergeFields(old, value, lists) : { ...old, ...value };
  }
  return result as Spec;
}

/**
 * Merges a state file over one of its bases. This is the only place where two environments of the same name are merged.
 */
export function mergeOverBase(base: StateSpec, state: StateSpec): StateSpec {
  const environments = { ...base.environments };
  for (const [name, environment] of Object.entries(state.environments ?? {})) {
    const lower = getOwn(environments, name);
    setOwn(environments, name, lower ? mergeEnvironments(lower, environment) : environment);
  }
  return { ...mergeFields(base, state, 'append'), environments };
}

function mergeEnvironments(lower: EnvironmentSpec, upper: EnvironmentSpec): EnvironmentSpec {
  const merged = mergeFields(lower, upper, 'append');
  if (merged.mergeStrategy !== 'fallback') return merged;
  return { ...merged, values: [...(upper.values ?? []), ...(lower.values ?? [])] };
}
