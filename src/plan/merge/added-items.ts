// An atomic list has a single owner. A controller that adds one item becomes the owner of the whole list.
import { stringifyExactJson } from '../../core/data/exact-json.js';
import { formatPath } from '../../core/data/field-path.js';
import { getOwn, isJsonObject, type Json, jsonEqual } from '../../core/data/json.js';
import { groupOf } from '../../core/model/object.js';
import { sha256 } from '../../core/sha256.js';
import { hasRole } from '../../objects/managed-fields.js';
import { isStoredAs, trailOf } from '../../objects/server-defaults.js';
import type { FieldCursor } from './field-cursor.js';
import { keepLive, type MergeContext, type MergeOutcome } from './merge-context.js';

/** The items of these lists have a meaning only together, so none is kept on its own. */
const COMMAND_LINES = ['args', 'command'];

/** The desired list with the items that controllers have added, or `undefined` if there are none. */
export function mergeAddedItems(
  live: Json[],
  desired: Json[],
  cursor: FieldCursor,
  context: MergeContext,
): MergeOutcome | undefined {
  const { owners, path, previous } = cursor;
  // An RBAC rule or subject that the chart does not have is never kept, whoever added it.
  const isRbac = groupOf(context.desired.apiVersion) === 'rbac.authorization.k8s.io';
  if (isRbac || previous.length === 0 || COMMAND_LINES.includes(String(path.at(-1)))) return undefined;
  const byController = hasRole(owners, 'foreign') && owners.every(({ manager }) => manager.role === 'foreign');
  if (!byController && context.rules.foreign.length === 0) return undefined;

  const trail = trailOf(context.desired.kind, path);
  const isStored = (item: Json, as: Json) => includes(as, item) || (context.builtIn && isStoredAs(item, as, trail));
  const rendered = previous.map((list) => (Array.isArray(list) ? list : []));
  // If one of our items is missing, the controller may have changed it, and the result would look like an added item.
  const hasOnlyAdded = rendered.some((list) => list.every((item) => live.some((as) => isStored(item, as))));
  const ours = [...desired, ...rendered.flat()];
  const idOf = (item: Json) => `${formatPath(path)}#${sha256(stringifyExactJson(item)).slice(0, 16)}`;
  const added = live.filter(
    (as) =>
      !ours.some((item) => isStored(item, as)) &&
      ((byController && hasOnlyAdded) || context.rules.foreign.includes(idOf(as))),
  );
  if (added.length === 0) return undefined;

  // After our next write we own these items too, so they are noted for later runs.
  context.foreignKeys.push(...added.map(idOf));
  const rest = live.filter((item) => !added.includes(item));
  const isUnchanged = rest.length === desired.length && desired.every((item, at) => isStored(item, rest[at] ?? null));
  if (isUnchanged && rendered.every((list) => jsonEqual(list, desired))) return keepLive(live, cursor);
  const merged = [...desired, ...added];
  return { merged, applyConfig: merged, held: true };
}

/** Whether a live item has all that a rendered one has. The server may have added defaults. */
function includes(live: Json | undefined, item: Json | undefined): boolean {
  if (!isJsonObject(live) || !isJsonObject(item)) return jsonEqual(live, item);
  return Object.entries(item).every(([key, value]) => includes(getOwn(live, key), value));
}
