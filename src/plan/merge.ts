// Works out, with no server, what a live object is to become.

import type { PathStep } from '../core/field-path.js';
import { getOwn, isJsonObject, type Json, type JsonObject, jsonEqual, setOwn } from '../core/json.js';
import type { KubeObject } from '../core/object.js';
import { mergeAddedItems } from './added-items.js';
import { dropAggregatedRules } from './aggregation.js';
import { displacedItems, isDisplacedKey } from './exclusive-fields.js';
import { type FieldRules, guardsFor, pathsAddedByHand } from './field-rules.js';
import { isBuiltIn, isCrd } from './kinds.js';
import { listKeys, mergeLeftover } from './leftovers.js';
import { type ItemKeys, itemsOf, keysByName } from './list-items.js';
import { hasRole, isAtomic, isRestored, ownersOf } from './managed-fields.js';
import { carry, hold, type MergeContext, type Merged, remove } from './merge-context.js';
import { ownerOf, withOwner } from './ownership.js';
import { ignoresBelow, isGuarded, itemPlaces, keyPlaces, type Place } from './place.js';
import { mergeFilled, withFilled } from './placeholders.js';
import { isOmitted, isStoredAs, isZero, trailOf } from './server-defaults.js';
import type { KeptField } from './work.js';

export interface MergeResult {
  /** The live object as it is to be. It equals the live one wherever the server would make no difference. */
  target: KubeObject;
  /** What we apply: the desired object, but for the fields that are to be left alone. */
  claim: KubeObject;
  keptDrift: KeptField[];
  foreignKeys: string[];
  /** The places whose live value a replacement must carry over. */
  carried: PathStep[][];
  /** The places of the fields that controllers and the server hold. */
  leftAlone: Place[];
  /** Applying `claim` would not reach `target`. */
  needsPatch: boolean;
  /** Our field set lists something that `claim` lacks. */
  dropsOurs: boolean;
}

export function mergeObject(live: KubeObject, desired: KubeObject, rules: FieldRules): MergeResult {
  const owners = ownersOf(live, rules);
  const context: MergeContext = {
    desired,
    rules,
    builtIn: isBuiltIn(desired),
    isRestored: isRestored(owners),
    remembered: pathsAddedByHand(rules),
    keptDrift: [],
    foreignKeys: [],
    carried: [],
    leftAlone: [],
    needsPatch: false,
    dropsOurs: false,
  };
  const root = { path: [], owners, previous: rules.previous, guards: guardsFor(desired, rules) };
  const merged = mergeMap(live, desired, root, context);
  dropAggregatedRules(live, merged, keyPlaces(root)('rules'), context);
  const { keptDrift, foreignKeys, carried, leftAlone, needsPatch, dropsOurs } = context;
  // No ignore rule can take away an object's name or owner.
  const identified = (part: Json | undefined): KubeObject => {
    const { apiVersion, kind, metadata } = desired;
    const fields = isJsonObject(part) ? part : {};
    const { name, namespace } = metadata;
    const own = isJsonObject(fields.metadata) ? fields.metadata : {};
    const object = { ...fields, apiVersion, kind, metadata: { ...own, name, namespace } };
    const owner = ownerOf(desired);
    return owner ? withOwner(object, owner) : object;
  };
  return {
    target: identified(merged.target),
    claim: identified(merged.claim),
    keptDrift,
    foreignKeys,
    carried,
    leftAlone,
    needsPatch,
    dropsOurs,
  };
}

function mergeValue(live: Json | undefined, desired: Json, place: Place, context: MergeContext): Merged {
  if (isGuarded(place, 'ignore')) return carry(live, place, context);
  if (live === desired && place.guards.length === 0) return { target: live, claim: desired };
  if (live === undefined && vanishes(desired, place, context)) return { claim: desired };
  if (live === undefined && !(isJsonObject(desired) && ignoresBelow(place))) return { target: desired, claim: desired };
  if (isJsonObject(desired) && (live === undefined || isJsonObject(live))) {
    return mergeMap(live ?? {}, desired, place, context);
  }
  if (Array.isArray(desired) && Array.isArray(live)) {
    const keys = listKeys([...desired, ...live], place, context);
    if (keys) return mergeList(live, desired, keys, place, context);
    if (desired.length === 0 && live.length > 0 && context.builtIn) {
      // To the server an empty list is an absent one, and charts write it for "none of mine".
      const previous = place.previous.map((list) => (list === undefined || isZero(list) ? undefined : list));
      const leftover = mergeLeftover(live, { ...place, previous }, context, {});
      return leftover.target === undefined ? { claim: desired } : leftover;
    }
  }
  if (isGuarded(place, 'ignore', { unit: true })) return carry(live, place, context);
  const kept = live !== undefined && mergeFilled(live, desired, place, context);
  if (kept) return kept;
  const extended = Array.isArray(desired) && Array.isArray(live) && mergeAddedItems(live, desired, place, context);
  if (extended) return extended;
  const isChangedList = !context.builtIn && Array.isArray(desired) && desired.length > 0 && !jsonEqual(live, desired);
  const wanted = isChangedList ? withFilled(live, desired, place, context) : desired;
  // Claiming it would make the controller's next write a conflict.
  if (isChangedList && jsonEqual(wanted, live)) return hold(live, place);
  const claim = ignoresBelow(place) ? withIgnored(live, wanted, place) : wanted;
  const trail = trailOf(context.desired.kind, place.path);
  const same = live === claim || (context.builtIn && isStoredAs(claim ?? null, live ?? null, trail));
  return { target: same ? live : claim, claim };
}

/** Whether the live object lacks a zero value because the server leaves it out, and not because someone removed it. */
function vanishes(desired: Json, place: Place, { builtIn, desired: object }: MergeContext): boolean {
  if (!isZero(desired) || !(builtIn || place.path[0] === 'metadata')) return false;
  const { previous, owners, path } = place;
  // A value that the server has not seen yet may be a typo.
  const accepted = previous.length > 0 ? previous.every((value) => jsonEqual(value, desired)) : isCrd(object);
  // Removing a field takes it out of our set, so one that is still listed was never stored.
  const stillOurs = owners.some(({ manager, within }) => manager.role === 'ours' && !within);
  return accepted && (stillOurs || isOmitted(desired, trailOf(object.kind, path)));
}

function mergeMap(live: JsonObject, desired: JsonObject, place: Place, context: MergeContext): Merged {
  const placeOf = keyPlaces(place);
  const isPod = context.builtIn && place.path.at(-1) === 'spec' && Array.isArray(desired.containers);
  const target: JsonObject = {};
  const claim: JsonObject = {};
  let held = false;
  const put = (key: string, member: Merged) => {
    if (member.target !== undefined) setOwn(target, key, member.target);
    if (member.claim !== undefined) setOwn(claim, key, member.claim);
    held ||= member.held === true;
  };
  for (const [key, value] of Object.entries(desired)) {
    if (value !== undefined) put(key, mergeValue(getOwn(live, key), value, placeOf(key), context));
  }
  // What counts as a default may depend on a neighbour that changes, as a pull policy does on the image.
  const holder = { ...live, ...target };
  for (const [key, value] of Object.entries(live)) {
    if (value === undefined || getOwn(desired, key) !== undefined || (isPod && key === 'serviceAccount')) continue;
    const at = placeOf(key);
    const displaced = context.builtIn && isDisplacedKey(key, claim, place.path) && !isGuarded(at, 'ignore');
    put(key, displaced ? remove(at, context) : mergeLeftover(value, at, context, holder));
  }
  if (isPod && target.serviceAccountName === live.serviceAccountName) target.serviceAccount = live.serviceAccount;
  // An apply leaves the alias, from which the server would restore the old account.
  else if (isPod && live.serviceAccount && !target.serviceAccountName) context.needsPatch = true;
  // An apply that empties a map removes it, and the next one adds it again: two rollouts.
  if (Object.keys(desired).length === 0 && !jsonEqual(target, live)) context.needsPatch = true;

  if (!held || !isAtomicMap(place, context)) {
    const allIgnored = isZero(target) && isZero(live) && !isZero(desired);
    return allIgnored ? { claim: isZero(claim) ? undefined : claim } : { target, claim, held };
  }
  // An apply replaces an atomic map whole, so we must claim all that is to stay in it, or none of it.
  const leftToOthers = !hasRole(place.owners, 'ours') && jsonEqual(target, live);
  return { target, claim: leftToOthers ? undefined : target, held };
}

/** Where nobody owns a map, as after a replace, only its name can tell. */
function isAtomicMap({ path, owners }: Place, { builtIn, desired }: MergeContext): boolean {
  if (owners.length > 0) return path.length > 0 && isAtomic(owners);
  return builtIn && (path.at(-1) === 'nodeSelector' || (desired.kind === 'Service' && path.at(-1) === 'selector'));
}

function mergeList(live: Json[], desired: Json[], keys: ItemKeys, place: Place, context: MergeContext): Merged {
  const placeOf = itemPlaces(place, keys);
  const [liveItems, desiredItems] = [itemsOf(live, keys), itemsOf(desired, keys)];
  const isDisplaced = displacedItems(context.builtIn ? desired : [], place.path);

  // An item that stays goes behind the desired item that it followed, so that an unchanged list keeps its order.
  const first: Merged[] = [];
  const following = new Map<string, Merged[]>();
  let run = first;
  for (const [id, item] of liveItems) {
    // The server cannot apply to a list that repeats a key.
    if (id !== item.key) context.needsPatch = true;
    if (desiredItems.has(id)) {
      run = [];
      following.set(id, run);
      continue;
    }
    const at = placeOf(id, item);
    const displaced = (id !== item.key || isDisplaced(item.value)) && !isGuarded(at, 'ignore');
    run.push(displaced ? remove(at, context) : mergeLeftover(item.value, at, context));
  }
  // As with a map, an apply that empties a list removes it, and the next one adds it again.
  if (desired.length === 0 && live.length > 0 && !context.builtIn) context.needsPatch = true;
  const items = [...first];
  for (const [id, item] of desiredItems) {
    const [counterpart, at] = [liveItems.get(id)?.value, placeOf(id, item)];
    if (counterpart !== undefined)
      items.push(withKeys(mergeValue(counterpart, item.value, at, context), item.value, keys));
    else if (!isGuarded(at, 'ignore')) items.push({ target: item.value, claim: item.value });
    items.push(...(following.get(id) ?? []));
  }
  const target = items.flatMap((item) => (item.target === undefined ? [] : [item.target]));
  const claim = items.flatMap((item) => (item.claim === undefined ? [] : [item.claim]));
  return { target, claim, held: items.some(({ held }) => held) };
}

/** A claimed item needs its keys, even where they are ignored. */
function withKeys(item: Merged, desired: Json, keys: ItemKeys): Merged {
  if (!isJsonObject(item.claim) || !isJsonObject(desired)) return item;
  for (const key of keys) if (item.claim[key] === undefined) setOwn(item.claim, key, getOwn(desired, key));
  return item;
}

/** An atomic value as desired, but with the live values at the ignored paths within it. */
function withIgnored(live: Json | undefined, desired: Json | undefined, place: Place): Json | undefined {
  if (isGuarded(place, 'ignore')) return live;
  if (!ignoresBelow(place)) return desired;
  if (isJsonObject(live) && isJsonObject(desired)) {
    const placeOf = keyPlaces(place);
    const keys = new Set([...Object.keys(desired), ...Object.keys(live)]);
    const members = [...keys].map((key) => [key, withIgnored(getOwn(live, key), getOwn(desired, key), placeOf(key))]);
    return Object.fromEntries(members.filter(([, value]) => value !== undefined));
  }
  if (!Array.isArray(live) || !Array.isArray(desired)) return desired;
  const keys = keysByName(live, desired);
  const [placeOf, liveItems, desiredItems] = [itemPlaces(place, keys), itemsOf(live, keys), itemsOf(desired, keys)];
  return [...new Map([...desiredItems, ...liveItems])].flatMap(([id, item]) => {
    const value = withIgnored(liveItems.get(id)?.value, desiredItems.get(id)?.value, placeOf(id, item));
    return value === undefined ? [] : [value];
  });
}
