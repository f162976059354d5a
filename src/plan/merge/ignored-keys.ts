// A list item whose key differs, as a port's number does, looks like another item. A rule on that key would never
// apply, so such items are paired before the list is merged.
import { getAt, isJsonObject, type Json, type JsonObject, jsonEqual } from '../../core/data/json.js';
import { isKind } from '../../objects/kinds.js';
import { type Item, type ItemKeys, itemsOf, keyValue } from '../../objects/list-items.js';
import { type FieldCursor, hasPathRule, itemCursors, keyCursors } from './field-cursor.js';
import type { MergeContext } from './merge-context.js';

/** The desired list, in which each item has the keys of its live counterpart if rules ignore those that differ. */
export function withIgnoredKeys(
  { live, desired, keys }: { live: Json[]; desired: Json[]; keys: ItemKeys },
  cursor: FieldCursor,
  context: MergeContext,
): Json[] {
  if (!cursor.pathRules.some(({ effect }) => effect === 'ignore')) return desired;
  const cursorOf = itemCursors(cursor, keys);
  const [liveItems, desiredItems] = [itemsOf(live, keys), itemsOf(desired, keys)];
  const isOnlyPort = cursor.path.at(-1) === 'ports' && live.length === 1 && desired.length === 1;

  /** It is the same item if it alone has that name in both lists, or if it is the only port and has no name. */
  const counterpartOf = (item: Json): Item | undefined => {
    const name = getAt(item, 'name');
    if (name === undefined && !isOnlyPort) return undefined;
    const named = (items: Map<string, Item>) =>
      [...items.values()].filter(({ value }) => getAt(value, 'name') === name);
    const [found, ...others] = named(liveItems);
    const isUnique = others.length === 0 && named(desiredItems).length === 1;
    return found && isUnique && !desiredItems.has(found.key) ? found : undefined;
  };

  return [...desiredItems].map(([id, item]) => {
    const { value } = item;
    const counterpart = liveItems.has(item.key) ? undefined : counterpartOf(value);
    if (!counterpart || !isJsonObject(value)) return value;
    const differing = keys.filter((key) => !jsonEqual(keyValue(value, key), keyValue(counterpart.value, key)));
    // A rule may name the item by its old key or by its new one.
    const at = cursorOf(counterpart.key, counterpart);
    const keyCursor = keyCursors({ ...at, pathRules: [...at.pathRules, ...cursorOf(id, item).pathRules] });
    if (!differing.every((key) => hasPathRule(keyCursor(key), 'ignore', { unit: true }))) return value;
    const paired: JsonObject = { ...value };
    // A Service's `targetPort` defaults to its `port`. The pods still listen on the port that the chart gives.
    if (isKind(context.desired, 'Service')) paired.targetPort ||= value.port;
    for (const key of differing) paired[key] = keyValue(counterpart.value, key);
    return paired;
  });
}
