// Decides about what the live object has and the desired one lacks: most rows of "who wins a field".

import { formatPath } from '../../core/data/field-path.js';
import { isJsonObject, type Json, type JsonObject, jsonEqual, setOwn } from '../../core/data/json.js';
import { isKind } from '../../objects/kinds.js';
import { type ItemKeys, itemsOf, keysFromOwners, usualKeys } from '../../objects/list-items.js';
import { hasRole, isAtomic, isMember, type Manager } from '../../objects/managed-fields.js';
import { isAmong, isRanchersOwn } from '../../objects/manual-managers.js';
import { isKeepPolicy, RESOURCE_POLICY_ANNOTATION } from '../../objects/ownership.js';
import { isServerDefault, isStoredAs, isStringMap, trailOf } from '../../objects/server-defaults.js';
import { mergeAddedItems } from './added-items.js';
import { isGuarded, itemPlaces, keyPlaces, type Place, wasRendered } from './field-cursor.js';
import type { KeptField } from './merge-context.js';
import { carry, hold, type MergeContext, type Merged, remove } from './merge-context.js';

/** Structures that are invalid once a part is gone, so they leave whole when the chart drops them. */
const INDIVISIBLE = /^(?:\w+Probe|conversion)$/;

/** `holder` is the map around it; a list item has none. */
export function mergeLeftover(live: Json, place: Place, context: MergeContext, holder?: JsonObject): Merged {
  const rendered = wasRendered(place);
  if (isGuarded(place, 'ignore')) return carry(live, place, context);
  if (isGuarded(place, 'keep') || (!rendered && isGuarded(place, 'keep-unless-ours'))) {
    context.leftAlone.push(place);
    return hold(live, place);
  }
  if (!rendered && isRememberedAsForeign(place, context)) return leaveToOthers(live, place, context);
  if (
    !rendered &&
    place.owners.every(({ manager }) => manager.role === 'foreign') &&
    !holdsRemembered(place, context)
  ) {
    // Whoever wrote a structure also owns its defaults, which are no reason to keep it.
    return place.owners.length === 0 || isDefault(live, place, context, holder)
      ? { target: live }
      : leaveToOthers(live, place, context);
  }
  if (holder && context.builtIn && rendered && INDIVISIBLE.test(String(place.path.at(-1)))) {
    return remove(place, context);
  }
  if (holder && isJsonObject(live) && Object.keys(live).length > 0) return pruneMap(live, place, context);
  const keys = Array.isArray(live) ? listKeys(live, place, context) : undefined;
  if (holder && Array.isArray(live) && keys) return pruneList(live, keys, place, context);
  return decide(live, place, context, holder);
}

/** The owner of an atomic map is merely whoever wrote it last, so what our state says of a key counts for more. */
function isRememberedAsForeign({ owners, path }: Place, { rules: { foreign } }: MergeContext): boolean {
  return foreign.length > 0 && owners.every(({ within }) => within) && foreign.includes(formatPath(path));
}

/** Whether a field that was added by hand is known to lie here or below, whoever seems to own it now. */
function holdsRemembered({ path }: Place, { remembered }: MergeContext): boolean {
  if (remembered.length === 0) return false;
  const here = formatPath(path);
  return remembered.some((known) => known === here || known.startsWith(`${here}.`) || known.startsWith(`${here}[`));
}

/** The keys by which a list merges; `undefined` for one that is replaced whole. */
export function listKeys(list: Json[], { owners, path }: Place, { builtIn }: MergeContext): ItemKeys | undefined {
  if (owners.length > 0) return keysFromOwners(owners);
  return builtIn || path[0] === 'metadata' ? usualKeys(path.at(-1), list) : undefined;
}

function pruneMap(live: JsonObject, place: Place, context: MergeContext): Merged {
  const placeOf = keyPlaces(place);
  const target: JsonObject = {};
  const claim: JsonObject = {};
  let held = false;
  for (const [key, value] of Object.entries(live)) {
    if (value === undefined) continue;
    const member = mergeLeftover(value, placeOf(key), context, live);
    if (member.target !== undefined) setOwn(target, key, member.target);
    if (member.claim !== undefined) setOwn(claim, key, member.claim);
    held ||= member.held === true;
  }
  const untouched = jsonEqual(target, live);
  const name = place.path.at(-1);
  const madeHere =
    wasRendered(place) ||
    // The server fills in a StatefulSet's only where all of it is missing.
    (context.builtIn && name === 'updateStrategy') ||
    place.owners.some((owner) => owner.manager.role !== 'foreign' && (isMember(owner) || owner.manager.applies));
  // The defaults that the server put into a structure go with it. The keys of a string map stand for themselves.
  const goesWhole = !held && madeHere && !untouched && !isStringMap(name) && name !== 'metadata';
  const isEmptied = Object.keys(target).length === 0 && (madeHere || !hasRole(place.owners, 'foreign'));
  if (goesWhole || isEmptied) return remove(place, context);
  if (!held && untouched && isAtomic(place.owners) && wasRendered(place)) return remove(place, context);
  if (hasRole(place.owners, 'ours')) context.needsPatch = true;
  // Changing an atomic map takes it from its owner. Unless we claim it, nothing shows any more that it is atomic.
  if (isAtomic(place.owners)) return held && !untouched ? { target, claim: target, held } : hold(target, place);
  return { target, claim: Object.keys(claim).length > 0 ? claim : undefined, held };
}

function pruneList(live: Json[], keys: ItemKeys, place: Place, context: MergeContext): Merged {
  const placeOf = itemPlaces(place, keys);
  const items = [...itemsOf(live, keys)].map(([id, item]) => mergeLeftover(item.value, placeOf(id, item), context));
  const target = items.flatMap((item) => (item.target === undefined ? [] : [item.target]));
  const claim = items.flatMap((item) => (item.claim === undefined ? [] : [item.claim]));
  if (target.length === 0) return remove(place, context);
  if (hasRole(place.owners, 'ours')) context.needsPatch = true;
  return { target, claim: claim.length > 0 ? claim : undefined, held: items.some(({ held }) => held) };
}

/** For a value that stays or goes as a whole. */
function decide(live: Json, place: Place, context: MergeContext, holder: JsonObject | undefined): Merged {
  const { owners, path } = place;
  const members = owners.filter(isMember);
  const rendered = wasRendered(place);
  if (isGuarded(place, 'ignore', { unit: true })) return carry(live, place, context);
  const added =
    (rendered || hasRole(owners, 'ours')) && holder && Array.isArray(live) && mergeAddedItems(live, [], place, context);
  if (added) return added;
  const others = members.filter(({ manager }) => manager.role === 'foreign');
  // A tool that deployed the object before us goes on sharing each value that we did not change.
  const isOursToDrop = () => !holder || others.every(({ within }) => within) || isAsRendered(live, place, context);
  if (rendered && isOursToDrop()) return remove(place, context);
  const remembered = context.remembered.includes(formatPath(path));
  if (others.some(({ within }) => !(within && remembered))) return leaveToOthers(live, place, context);

  const ours = owners.find(({ manager }) => manager.role === 'ours');
  if (isDefault(live, place, context, holder) && (!ours || ours.within)) return { target: live };

  const hand = members.find(({ manager }) => manager.role === 'hand')?.manager;
  if (remembered || (hand && !ours)) return addedByHand(live, place, context, hand);
  // A key that we never rendered looks ours after a replace, or a restore under our manager's name.
  if (isKind(context.desired, 'Secret') && path[0] === 'data') return hold(live, place);
  if (ours) return remove(place, context);

  // Helm 3 also owns all that the server defaulted. Defaults can go stale, and working them out anew would restart pods.
  const byHelm = members.some(({ manager }) => manager.role === 'legacy' && manager.name === 'helm');
  const hasPast = context.rules.previous.some((object) => object !== undefined);
  if (byHelm && (!holder || isStringMap(path.at(-2)) || !hasPast)) return remove(place, context);
  return { target: live, held: !holder };
}

function isDefault(live: Json, { path }: Place, { builtIn, desired }: MergeContext, holder?: JsonObject): boolean {
  return holder !== undefined && builtIn && isServerDefault(live, trailOf(desired.kind, path), holder);
}

function isAsRendered(live: Json, { path, previous }: Place, { builtIn, desired }: MergeContext): boolean {
  const trail = trailOf(desired.kind, path);
  return previous.some((old) => old !== undefined && (builtIn ? isStoredAs(old, live, trail) : jsonEqual(old, live)));
}

/** Writing an atomic map makes all its keys look ours, so those of others are noted for later runs. */
function leaveToOthers(live: Json, place: Place, context: MergeContext): Merged {
  if (place.owners.every(({ within }) => within)) context.foreignKeys.push(formatPath(place.path));
  context.leftAlone.push(place);
  return { target: live, held: true };
}

export function addedByHand(live: Json, place: Place, context: MergeContext, manager: Manager | undefined): Merged {
  if (isRanchersOwn(manager?.name, context.desired.apiVersion, place.path)) return leaveToOthers(live, place, context);
  const path = formatPath(place.path);
  const because = reasonToKeep(live, place, context, manager);
  if (!because) return remove(place, context);
  context.keptDrift.push({ path, before: live, cause: 'drift', manager: manager?.name, time: manager?.time, because });
  return carry(live, place, context);
}

function reasonToKeep(
  live: Json,
  { path }: Place,
  { desired, rules }: MergeContext,
  manager: Manager | undefined,
): KeptField['because'] | undefined {
  const [top, second, key] = path;
  if (top === 'metadata' && second === 'annotations' && key === RESOURCE_POLICY_ANNOTATION && isKeepPolicy(live)) {
    return 'keep-policy';
  }
  if (isKind(desired, 'Secret') && top === 'data') return 'secret-key';
  if (isKind(desired, 'Namespace') && top === 'metadata' && isStringMap(second)) return 'namespace-metadata';
  if (rules.drift === 'revert') return undefined;
  if (rules.inherited === 'all' || rules.inherited.includes(formatPath(path))) return 'inherited';
  const isNewManager = manager && rules.manualManagers && !isAmong(manager.name, rules.manualManagers.known);
  return isNewManager ? 'inherited' : rules.drift;
}
