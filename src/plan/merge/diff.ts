// Says, field by field, how a live object differs from the predicted one, and why.

import { formatPath } from '../../core/data/field-path.js';
import { getAt, getOwn, isJsonObject, type Json, type JsonObject, jsonEqual } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import type { Cause, FieldChange } from '../../core/model/plan.js';
import { FIELD_MANAGER } from '../../core/model/release.js';
import { contentOf } from '../../objects/content.js';
import { isBuiltIn } from '../../objects/kinds.js';
import { type ItemKeys, itemsOf, keysByName, keysFromOwners, usualKeys } from '../../objects/list-items.js';
import { editorOf, hasRole, isAtomic, isMember, ownersOf } from '../../objects/managed-fields.js';
import { isOmitted, isServerDefault, isStoredAs, isStringMap, trailOf } from '../../objects/server-defaults.js';
import { type FieldCursor, itemCursors, keyCursors } from './field-cursor.js';
import type { FieldRules } from './field-rules.js';

interface Sides {
  before: Json | undefined;
  after: Json | undefined;
  desired: Json | undefined;
}

interface Comparison {
  builtIn: boolean;
  /** Whether the desired object differs anywhere from what an earlier revision had. */
  configChanged: boolean;
  /** The prediction is local, so it lacks the defaults that the server will put back. */
  assumeDefaults: boolean;
  /** It also lacks the server's own spelling of a value. */
  assumeSpelling: boolean;
  /** A value that nobody has written since we did is taken for what the server made of ours. */
  trustOwners: boolean;
  kind: string;
  changes: FieldChange[];
  /** How many differences were found, also those that are no change. */
  found: number;
}

interface Versions {
  live: KubeObject;
  predicted: KubeObject;
  desired: KubeObject;
}

export function changesBetween(
  { live, predicted, desired }: Versions,
  rules: FieldRules,
  { isLocal = false, assumeSpelling = false, trustOwners = false } = {},
): FieldChange[] {
  const wanted = contentOf(desired, desired);
  const previous = rules.previous.map((object) => object && contentOf(object, desired));
  const comparison: Comparison = {
    builtIn: isBuiltIn(desired),
    configChanged: previous.length === 0 || previous.some((object) => !jsonEqual(object, wanted)),
    assumeDefaults: isLocal && isBuiltIn(desired),
    assumeSpelling: assumeSpelling && isBuiltIn(desired),
    trustOwners,
    kind: desired.kind,
    changes: [],
    found: 0,
  };
  const sides = { before: contentOf(live, desired), after: contentOf(predicted, desired), desired: wanted };
  compare(sides, { path: [], owners: ownersOf(live, rules), previous, pathRules: [] }, comparison);
  return comparison.changes;
}

/** The cause of a change that only follows from these. */
export function causeOfSideEffects(changes: readonly FieldChange[]): Cause {
  return changes.some(({ cause }) => cause === 'config') ? 'config' : 'drift';
}

function compare(sides: Sides, cursor: FieldCursor, comparison: Comparison): void {
  if (jsonEqual(sides.before, sides.after)) return;
  const name = cursor.path.at(-1);
  // A label that is added is news; that the map around it is new too is not.
  const opensUp = isStringMap(name) || name === 'metadata';
  const { before = opensUp ? {} : undefined, after = opensUp ? {} : undefined } = sides;
  const { found } = comparison;
  if (isJsonObject(before) && isJsonObject(after)) compareMaps(before, after, sides.desired, cursor, comparison);
  else compareLists(sides, cursor, comparison);
  if (comparison.found === found && !(isJsonObject(sides.before) && isJsonObject(sides.after))) {
    note(sides, cursor, comparison);
  }
}

function compareMaps(
  before: JsonObject,
  after: JsonObject,
  desired: Json | undefined,
  cursor: FieldCursor,
  into: Comparison,
) {
  const placeOf = keyCursors(cursor);
  for (const key of [...new Set([...Object.keys(before), ...Object.keys(after)])].sort()) {
    // The server mirrors `serviceAccountName` into this alias.
    if (key === 'serviceAccount' && into.builtIn && after.containers) continue;
    const sides = { before: getOwn(before, key), after: getOwn(after, key), desired: getAt(desired, key) };
    if (sides.before === sides.after) continue;
    const mayReturn = into.assumeDefaults && sides.after === undefined;
    if (mayReturn && isServerDefault(sides.before ?? null, trailOf(into.kind, [...cursor.path, key]), after))
      into.found++;
    else compare(sides, placeOf(key), into);
  }
}

/** Notes nothing where the lists are best shown whole. */
function compareLists({ before = [], after = [], desired }: Sides, cursor: FieldCursor, comparison: Comparison): void {
  if (!Array.isArray(before) || !Array.isArray(after) || ![...before, ...after].every(isJsonObject)) return;
  const keys = displayKeys(before, after, cursor, comparison);
  if (!keys && before.length !== after.length) return;
  const [old, now, wanted] = [itemsOf(before, keys), itemsOf(after, keys), itemsOf(desired, keys)];
  const common = (items: Map<string, unknown>, other: Map<string, unknown>) =>
    [...items.keys()].filter((id) => other.has(id));
  if (!jsonEqual(common(old, now), common(now, old))) return;

  const placeOf = itemCursors(cursor, keys);
  for (const [id, item] of new Map([...old, ...now])) {
    const sides = { before: old.get(id)?.value, after: now.get(id)?.value, desired: wanted.get(id)?.value };
    compare(sides, placeOf(id, item), comparison);
  }
}

function displayKeys(
  before: Json[],
  after: Json[],
  cursor: FieldCursor,
  { builtIn }: Comparison,
): ItemKeys | undefined {
  const usual = builtIn && !isAtomic(cursor.owners) ? usualKeys(cursor.path.at(-1), [...before, ...after]) : undefined;
  return keysFromOwners(cursor.owners) ?? usual ?? keysByName(before, after);
}

/** Whoever changes a value takes it from its owner, and whoever removes one leaves it with none. */
function isAsWeLeftIt({ owners, path, previous }: FieldCursor, desired: Json | undefined): boolean {
  const isSetByUs = previous.length > 0 && (desired !== undefined || path.some((step) => typeof step !== 'string'));
  return isSetByUs && isAtomic(owners) && owners.every(({ manager }) => manager.name === FIELD_MANAGER);
}

function isOnlyRespelled(before: Json | undefined, after: Json | undefined, trail: readonly string[]): boolean {
  if (after === undefined) return false;
  return before === undefined ? isOmitted(after, trail) : isStoredAs(after, before, trail);
}

function note({ before, after, desired }: Sides, cursor: FieldCursor, comparison: Comparison): void {
  const { previous, owners } = cursor;
  const asBefore = previous.every((value) => jsonEqual(value, desired));
  comparison.found++;
  if (comparison.trustOwners && asBefore && isAsWeLeftIt(cursor, desired)) return;
  // A value that the server has not seen yet may be a typo.
  const isKnown = comparison.assumeSpelling && asBefore && previous.length > 0;
  if (isKnown && isOnlyRespelled(before, after, trailOf(comparison.kind, cursor.path))) return;
  // What no revision ever set was either added by someone, or follows from another change, as a default does.
  const wasSetByUs = desired !== undefined && previous.length > 0;
  const isDrift = asBefore && (wasSetByUs || hasRole(owners, 'hand') || !comparison.configChanged);
  // Owning a part of a list says nothing about who reordered it.
  const editor = editorOf(Array.isArray(before) && Array.isArray(after) ? owners.filter(isMember) : owners);
  comparison.changes.push({
    path: formatPath(cursor.path),
    ...(before !== undefined && { before }),
    ...(after !== undefined && { after }),
    cause: isDrift ? 'drift' : 'config',
    ...(isDrift && editor && { manager: editor.name, ...(editor.time && { time: editor.time }) }),
  });
}
