// Our state remembers which fields had been added by hand before keelson first wrote a release, as
// `{ objects: { <objectKey>: [path] }, crds: [ObjectRef] }`. No value is stored. `crds` names what came from `crds/`,
// which no revision lists.
import { getAt, type JsonObject, objectsAt, stringAt } from '../core/json.js';
import { type ObjectRef, objectKey } from '../core/object.js';
import type { ReleaseState } from '../records/types.js';
import type { FieldRules } from './field-rules.js';
import type { ObjectStep } from './work.js';

/** What an object brings along that is new to the release is older than our first write to it, too. */
export function inheritedFields(
  state: ReleaseState | undefined,
  key: string,
  isInManifest: boolean,
): FieldRules['inherited'] {
  if (state?.inheritedFields === undefined) return 'all';
  const paths = getAt(state.inheritedFields, 'objects', key);
  if (Array.isArray(paths)) return paths.filter((path) => typeof path === 'string');
  return isInManifest || sharedCrds(state).some((ref) => objectKey(ref) === key) ? [] : 'all';
}

/** The state after these steps. A field that is gone is forgotten, so that adding it again is plain drift. */
export function withInheritedFields(state: ReleaseState | undefined, steps: readonly ObjectStep[]): ReleaseState {
  const objects: JsonObject = {};
  for (const { ref, desired, keptDrift } of steps) {
    const key = objectKey(ref);
    const paths = keptDrift.filter(({ because }) => because === 'inherited').map(({ path }) => path);
    if (paths.length > 0) objects[key] = paths;
    // The delete may never happen.
    else if (!desired) objects[key] = getAt(state?.inheritedFields, 'objects', key);
  }
  // They stay in the cluster when the chart drops them, and so they stay on this list.
  const shared = [...sharedCrds(state), ...steps.filter(({ origin }) => origin === 'crds').map(({ ref }) => ref)];
  const crds = new Map(shared.map((ref) => [objectKey(ref), { ...ref }]));
  for (const { origin, ref } of steps) if (origin === 'manifest') crds.delete(objectKey(ref));
  const planned = new Set(steps.map(({ ref }) => objectKey(ref)));
  for (const key of crds.keys()) if (!planned.has(key)) objects[key] = getAt(state?.inheritedFields, 'objects', key);
  return { claims: [], ...state, inheritedFields: { objects, crds: [...crds.values()] } };
}

export function sharedCrds(state: ReleaseState | undefined): ObjectRef[] {
  return objectsAt(state?.inheritedFields, 'crds').map((stored) => {
    const [apiVersion = '', kind = '', name = '', namespace] = ['apiVersion', 'kind', 'name', 'namespace'].map((key) =>
      stringAt(stored, key),
    );
    return { apiVersion, kind, name, ...(namespace && { namespace }) };
  });
}
