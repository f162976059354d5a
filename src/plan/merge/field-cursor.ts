import { ANY_STEP, type PathStep } from '../../core/data/field-path.js';
import { getAt, isJsonObject, type Json } from '../../core/data/json.js';
import { type Item, type ItemKeys, itemsOf, namesItem, ownersByItem, stepOf } from '../../objects/list-items.js';
import { isAtomic, isMember, type Owner, ownersOfKey, ownersWithin } from '../../objects/managed-fields.js';
import type { PathRule } from './field-rules.js';

/** One field of an object, with what the merge knows about it. */
export interface FieldCursor {
  path: PathStep[];
  /** Who owns it in the live object. */
  owners: Owner[];
  /** Its value in each earlier revision. */
  previous: (Json | undefined)[];
  /** The rules whose path covers this field or a field below it. */
  pathRules: PathRule[];
}

function rulesAlong({ path, pathRules }: FieldCursor, matches: (step: PathStep) => boolean): PathRule[] {
  return pathRules.filter(({ steps }) => {
    const step = steps[path.length];
    return step === undefined || step === ANY_STEP || matches(step);
  });
}

/** Gives the cursor for each member of a map. */
export function keyCursors(cursor: FieldCursor): (key: string) => FieldCursor {
  const { path, previous } = cursor;
  let { owners } = cursor;
  if (isAtomic(owners)) {
    // An empty map that we applied looks like an atomic value of ours, but the keys that it has now are not ours.
    const wroteEmpty = previous.length > 0 && previous.every((map) => isJsonObject(map) && !Object.keys(map).length);
    const isOurs = ({ manager, within }: Owner) => !within && (manager.role === 'ours' || manager.role === 'legacy');
    owners = path.length === 0 ? [] : ownersWithin(owners.filter((owner) => !(wroteEmpty && isOurs(owner))));
  }
  return (key) => ({
    path: [...path, key],
    owners: ownersOfKey(owners, key),
    previous: previous.map((map) => getAt(map, key)),
    pathRules: rulesAlong(cursor, (step) => step === key),
  });
}

/** Gives the cursor for each item of a list, by the id that `itemsOf` gives the item for the same keys. */
export function itemCursors(cursor: FieldCursor, keys: ItemKeys | undefined): (id: string, item: Item) => FieldCursor {
  const within = isAtomic(cursor.owners) ? ownersWithin(cursor.owners) : undefined;
  const owners = keys && !within ? ownersByItem(cursor.owners, keys) : undefined;
  const previous = cursor.previous.map((list) => itemsOf(list, keys));
  return (id, item) => ({
    path: [...cursor.path, stepOf(item, keys)],
    owners: within ?? owners?.get(item.key) ?? [],
    previous: previous.map((items) => items.get(id)?.value),
    pathRules: rulesAlong(cursor, (step) => namesItem(step, item.value, item.index)),
  });
}

/** Whether an earlier revision set it. */
export function wasRendered({ previous }: FieldCursor): boolean {
  return previous.some((value) => value !== undefined);
}

/**
 * Whether a rule with this effect covers the field. A rule that names a field manager counts only if the field is a
 * `unit`, which is a value that is kept or changed as a whole.
 */
export function hasPathRule(cursor: FieldCursor, effect: PathRule['effect'], { unit = false } = {}): boolean {
  const owns = (name: string) => cursor.owners.some((owner) => owner.manager.name === name && isMember(owner));
  return cursor.pathRules.some(
    (pathRule) =>
      pathRule.effect === effect &&
      pathRule.steps.length <= cursor.path.length &&
      (pathRule.manager === undefined || (unit && owns(pathRule.manager))),
  );
}

export function ignoresBelow({ pathRules }: FieldCursor): boolean {
  return pathRules.some(({ effect, manager }) => effect === 'ignore' && manager === undefined);
}
