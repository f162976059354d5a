// What changed in a release's objects while its own hooks ran. Our state holds it as
// `{ <objectKey>: [{ by, path, live, rendered }] }`, with digests of the two values. No path means the whole object.

import { sortedByKey } from '../../core/collections.js';
import { stringifyExactJson } from '../../core/data/exact-json.js';
import { stepsOf } from '../../core/data/field-path.js';
import { isJsonObject, type Json, type JsonObject, jsonEqual, objectAt, objectsAt } from '../../core/data/json.js';
import { type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import type { ReleaseContent } from '../../core/model/release.js';
import { sha256 } from '../../core/sha256.js';
import { valueAt } from '../../objects/paths.js';
import type { ReleaseState } from '../../records/types.js';
import type { PlanRequest } from '../context/request.js';
import { changesBetween } from '../merge/changes.js';
import type { FieldRules } from '../merge/field-rules.js';
import { mergeObject } from '../merge/merge.js';

/** A hook of the chart, or a helmfile's command. */
type HookSource = 'chart' | 'command';

type HookChange = { by: string; path?: string; live: string; rendered: string };

/** One object of the manifest, as it was before some hooks ran and as it is after them. */
export interface Observation {
  desired: KubeObject;
  rules: FieldRules;
  before: KubeObject | undefined;
  after: KubeObject | undefined;
}

const ABSENT = 'absent';

function digestAt(object: KubeObject | undefined, path: string | undefined): string {
  const value = path === undefined ? object : valueAt(object, stepsOf(path));
  if (value === undefined) return ABSENT;
  const inOrder = (_: string, item: Json) =>
    isJsonObject(item) ? Object.fromEntries(sortedByKey(Object.entries(item))) : item;
  return sha256(stringifyExactJson(value, inOrder)).slice(0, 32);
}

/** A change counts as made by a hook until the cluster or the chart gets another value in that field. */
function standingChanges(state: ReleaseState | undefined, desired: KubeObject, live?: KubeObject): HookChange[] {
  return objectsAt(state?.hookChanges, objectKey(refOf(desired)))
    .map(({ by, path, live, rendered }) => ({
      by: String(by),
      ...(typeof path === 'string' && { path }),
      live: String(live),
      rendered: String(rendered),
    }))
    .filter(({ path, ...seen }) => seen.live === digestAt(live, path) && seen.rendered === digestAt(desired, path));
}

/** The fields of an object to leave as hooks left them, and whether it was a hook that deleted the object. */
export function leftByHooks(
  desired: KubeObject,
  live: KubeObject | undefined,
  { records, operation, hasPostsync = true }: PlanRequest,
): Pick<FieldRules, 'setByHooks' | 'deletedByHook'> {
  if (operation.type === 'uninstall') return {};
  const content = operation.type === 'deploy' ? operation.rendered : operation.to;
  // If the release no longer has such hooks, the chart's values apply again. Fields that the hooks added stay, as under
  // Helm.
  const changes = standingChanges(records.state, desired, live).filter(
    ({ by, rendered }) => rendered === ABSENT || (by === 'chart' ? hasPostHooks(content) : hasPostsync),
  );
  const paths = changes.flatMap(({ path }) => path ?? []);
  return {
    ...(paths.length > 0 && { setByHooks: paths }),
    ...(changes.length > paths.length && { deletedByHook: true }),
  };
}

function hasPostHooks({ hooks }: ReleaseContent): boolean {
  return hooks.some(({ events }) => events.some((event) => event.startsWith('post-') && event !== 'post-delete'));
}

/**
 * Adds to the state what these hooks changed. The manifest is written after the hooks that run `before` it, so for
 * those hooks only the fields that the manifest does not set are remembered.
 */
export function withHookChanges(
  state: ReleaseState,
  observations: readonly Observation[],
  { by, time }: { by: HookSource; time: 'before' | 'after' },
): ReleaseState {
  const entries = observations.flatMap((observation): [string, JsonObject[]][] => {
    const { desired, rules, after } = observation;
    const isUnrendered = (path?: string) => [desired, ...rules.previous].every((one) => digestAt(one, path) === ABSENT);
    const found = changedPaths(observation)
      .filter((path) => time === 'after' || isUnrendered(path))
      .map((path) => ({ by, ...(path && { path }), live: digestAt(after, path), rendered: digestAt(desired, path) }));
    const older = standingChanges(state, desired, after).filter((old) => !found.some(({ path }) => path === old.path));
    const changes = [...older, ...found];
    return changes.length > 0 ? [[objectKey(refOf(desired)), changes]] : [];
  });
  const hookChanges = Object.fromEntries(entries);
  if (jsonEqual(hookChanges, objectAt(state.hookChanges) ?? {})) return state;
  return { ...state, hookChanges: entries.length > 0 ? hookChanges : undefined };
}

/** The changed paths that a plan would report. The fields of controllers are left alone in any case. */
function changedPaths({ desired, rules, before, after }: Observation): (string | undefined)[] {
  if (!before || before.metadata.resourceVersion === after?.metadata.resourceVersion) return [];
  if (!after || after.metadata.deletionTimestamp) return [undefined];
  const next: FieldRules = { ...rules, previous: [desired], drift: 'revert', inherited: [], setByHooks: [] };
  const { merged, keptDrift } = mergeObject(after, desired, next);
  const reported = changesBetween({ live: after, predicted: merged, desired }, next, { isLocal: true });
  const paths = new Set([...reported, ...keptDrift].map(({ path }) => path));
  return [...paths].filter((path) => digestAt(before, path) !== digestAt(after, path));
}
