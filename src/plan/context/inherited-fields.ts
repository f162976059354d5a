// What our state remembers of a release's objects. It holds paths, never values:
// `{ inherited, added, foreign, crds: [ObjectRef], managers: [name] }`, the first three as `{ <objectKey>: [path] }`.

import { getAt, type JsonObject, objectsAt, stringAt } from '../../core/data/json.js';
import { type ObjectRef, objectKey } from '../../core/model/object.js';
import { KUBECTL } from '../../objects/manual-managers.js';
import type { ReleaseState } from '../../records/types.js';
import type { FieldRules } from '../merge/field-rules.js';
import type { ObjectChange, PredictedChange } from '../object-change.js';
import { isPredicted, isRendered } from '../object-change.js';

type Table = 'inherited' | 'added' | 'foreign';

function storedPaths(state: ReleaseState | undefined, table: Table, key: string): string[] | undefined {
  const paths = getAt(state?.inheritedFields, table, key);
  return Array.isArray(paths) ? paths.filter((path) => typeof path === 'string') : undefined;
}

export function rememberedFields(
  state: ReleaseState | undefined,
  key: string,
  isInManifest: boolean,
): Pick<FieldRules, Table> {
  // If an object is new to the release, all of its existing fields are older than our first write to it.
  const wasWritten =
    state?.inheritedFields !== undefined && (isInManifest || sharedCrds(state).some((ref) => objectKey(ref) === key));
  return {
    inherited: storedPaths(state, 'inherited', key) ?? (wasWritten ? [] : 'all'),
    added: storedPaths(state, 'added', key) ?? [],
    foreign: storedPaths(state, 'foreign', key) ?? [],
  };
}

/** The state after these changes. A field that is gone is forgotten, so that adding it again is ordinary drift. */
export function withInheritedFields(
  state: ReleaseState | undefined,
  objectChanges: readonly ObjectChange[],
  managers: string[],
): ReleaseState {
  // Objects from crds/ stay in the cluster when the chart drops them, so they stay on this list too.
  const current = objectChanges.filter(({ origin }) => origin === 'crds').map(({ ref }) => ref);
  const shared = [...sharedCrds(state).map((ref) => ({ ...ref, dropped: true })), ...current];
  const crds = new Map(shared.map((ref) => [objectKey(ref), { ...ref }]));
  for (const { origin, ref } of objectChanges) if (origin === 'manifest') crds.delete(objectKey(ref));

  const tableOf = (table: Table, pathsOf: (change: PredictedChange) => string[]) => {
    const entries: JsonObject = {};
    for (const key of crds.keys()) entries[key] = storedPaths(state, table, key);
    for (const change of objectChanges) {
      const [key, paths] = [objectKey(change.ref), isPredicted(change) ? pathsOf(change) : []];
      // The run may fail before it deletes the object, so its entry stays.
      if (!isRendered(change)) entries[key] = storedPaths(state, table, key);
      else entries[key] = paths.length > 0 ? paths : undefined;
    }
    return Object.fromEntries(Object.entries(entries).filter(([, paths]) => paths !== undefined));
  };
  const kept = ({ keptDrift }: PredictedChange, isInherited: boolean) =>
    keptDrift.filter(({ because }) => (because === 'inherited') === isInherited).map(({ path }) => path);
  const tables = {
    inherited: tableOf('inherited', (change) => kept(change, true)),
    added: tableOf('added', (change) => kept(change, false)),
    foreign: tableOf('foreign', ({ foreignKeys }) => foreignKeys),
  };
  return { claims: [], ...state, inheritedFields: { ...tables, crds: [...crds.values()], managers } };
}

/** The field managers whose writes counted as edits by hand at our last write. */
export function knownManagers(state: ReleaseState | undefined): string[] {
  return [getAt(state?.inheritedFields, 'managers') ?? KUBECTL].flat().map(String);
}

/** The objects that came from `crds/`, which no revision lists. */
export function sharedCrds(state: ReleaseState | undefined, { withDropped = true } = {}): ObjectRef[] {
  return objectsAt(state?.inheritedFields, 'crds')
    .filter(({ dropped }) => withDropped || !dropped)
    .map((stored) => {
      const [apiVersion = '', kind = '', name = '', namespace] = ['apiVersion', 'kind', 'name', 'namespace'].map(
        (key) => stringAt(stored, key),
      );
      return { apiVersion, kind, name, ...(namespace && { namespace }) };
    });
}
