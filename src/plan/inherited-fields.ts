// Remembers which fields had been added by hand before keelson first wrote a release. Only paths are stored.
import { getAt, isJsonObject, type JsonObject } from '../core/json.js';
import { type ObjectRef, objectKey } from '../core/object.js';
import type { ReleaseState } from '../records/types.js';
import type { FieldRules } from './field-rules.js';
import type { ObjectStep } from './work.js';

/** `isNewcomer` is for an object that no revision had: what it brings along is older than our first write to it. */
export function inheritedFields(
  state: ReleaseState | undefined,
  key: string,
  isNewcomer: boolean,
): FieldRules['inherited'] {
  if (state?.inheritedFields === undefined) return 'all';
  const paths = getAt(state.inheritedFields, key);
  if (!Array.isArray(paths)) return isNewcomer ? 'all' : [];
  return paths.filter((path) => typeof path === 'string');
}

/** The state after these steps. A field that is gone is forgotten, so that adding it again is plain drift. */
export function withInheritedFields(state: ReleaseState | undefined, steps: readonly ObjectStep[]): ReleaseState {
  const fields: JsonObject = {};
  const stored = isJsonObject(state?.inheritedFields) ? state.inheritedFields : {};
  for (const { ref, origin, desired, keptDrift } of steps) {
    const key = objectKey(ref);
    const paths = keptDrift.filter(({ because }) => because === 'inherited').map(({ path }) => path);
    // No revision lists what came from `crds/`, so an entry is what tells that it is no newcomer.
    if (paths.length > 0 || origin === 'crds') fields[key] = paths;
    // The delete may never happen.
    else if (!desired && stored[key]) fields[key] = stored[key];
  }
  return { claims: [], ...state, inheritedFields: fields };
}

/** The CRDs that came from `crds/`. Helm's record lacks those of subcharts. */
export function sharedCrds(state: ReleaseState | undefined): ObjectRef[] {
  const type = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
  const prefix = objectKey({ ...type, name: '' });
  const entries = Object.entries(isJsonObject(state?.inheritedFields) ? state.inheritedFields : {});
  const shared = entries.filter(([key, paths]) => key.startsWith(prefix) && Array.isArray(paths) && paths.length === 0);
  return shared.map(([key]) => ({ ...type, name: key.slice(prefix.length) }));
}
