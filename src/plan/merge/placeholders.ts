// Some charts render an empty value for a controller to fill in. Once the controller has done so, its value stays.
import { formatPath } from '../../core/data/field-path.js';
import { getOwn, isJsonObject, type Json, jsonEqual } from '../../core/data/json.js';
import { isKind } from '../../objects/kinds.js';
import { itemsOf, keysByName } from '../../objects/list-items.js';
import { hasRole } from '../../objects/managed-fields.js';
import { type FieldCursor, itemCursors, keyCursors, wasRendered } from './field-cursor.js';
import { addedByHand } from './live-only-fields.js';
import { keepLive, type MergeContext, type MergeOutcome } from './merge-context.js';

/** What `b64enc` makes of an empty block of YAML. */
const ENCODED_LINE_BREAK = 'Cg==';

export function isPlaceholder(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return typeof value === 'string' && (value.trim() === '' || value === ENCODED_LINE_BREAK);
}

/** Keeps the live value where the desired one is a placeholder that has been filled. Otherwise `undefined`. */
export function mergeFilled(
  live: Json,
  desired: Json,
  cursor: FieldCursor,
  context: MergeContext,
): MergeOutcome | undefined {
  const awaitsValue = (value: Json | undefined) => isPlaceholder(value) || saysPlaceholder(value, cursor, context);
  if (!awaitsValue(desired) || awaitsValue(live) || !mayHoldPlaceholder(cursor, context)) return undefined;
  const { owners, path, previous } = cursor;
  const realValues = previous.filter((value) => value !== undefined && !awaitsValue(value));
  const isOurs = hasRole(owners, 'ours') || hasRole(owners, 'legacy');
  // The chart had a real value here and has emptied it. The live value may differ from that one if a webhook rewrote
  // it.
  if (realValues.some((value) => isOurs || jsonEqual(value, live))) return undefined;

  const hand = hasRole(owners, 'foreign') ? undefined : owners.find(({ manager }) => manager.role === 'hand');
  if (hand && isKind(context.desired, 'Secret') && path[0] === 'data') {
    return addedByHand(live, cursor, context, hand.manager);
  }
  const wasFilled = context.rules.foreign.includes(formatPath(path));
  // No revision had a placeholder here, and only we wrote the value, as for a hook or another release until now.
  if (isOurs && !hasRole(owners, 'foreign') && !wasFilled && !wasRendered(cursor)) return undefined;
  if (hand && !wasFilled && !(context.isRestored && wasRendered(cursor))) return undefined;
  // In these cases a later run cannot see from `managedFields` that a controller filled the value, so it is noted.
  if (hand || owners.some(({ within }) => within)) context.foreignKeys.push(formatPath(path));
  context.leftAlone.push(cursor);
  return keepLive(live, cursor);
}

/** A TLS Secret must have both keys, so some charts put a word there. */
function saysPlaceholder(value: Json | undefined, { path }: FieldCursor, { desired }: MergeContext): boolean {
  if (typeof value !== 'string' || value.length > 20 || path[0] !== 'data' || !isKind(desired, 'Secret')) return false;
  return /^(?:placeholder|dummy)\s*$/i.test(Buffer.from(value, 'base64').toString());
}

/** In the other fields of a built-in kind, an empty value asks for the server's default. */
function mayHoldPlaceholder({ path }: FieldCursor, { builtIn, desired }: MergeContext): boolean {
  if (path[0] === 'metadata') return path[1] === 'annotations';
  return !builtIn || (isKind(desired, 'Secret', 'ConfigMap') && (path[0] === 'data' || path[0] === 'binaryData'));
}

/** The desired atomic value, but with the live values in those placeholders that have been filled. */
export function withFilled(live: Json | undefined, desired: Json, cursor: FieldCursor, context: MergeContext): Json {
  if (live === undefined) return desired;
  if (isJsonObject(live) && isJsonObject(desired)) {
    const cursorOf = keyCursors(cursor);
    const members = Object.entries(desired).flatMap(([key, value]) =>
      value === undefined ? [] : [[key, withFilled(getOwn(live, key), value, cursorOf(key), context)]],
    );
    return Object.fromEntries(members);
  }
  if (!Array.isArray(live) || !Array.isArray(desired) || desired.length === 0) {
    return mergeFilled(live, desired, cursor, context) ? live : desired;
  }
  const keys = keysByName(live, desired);
  const [cursorOf, liveItems] = [itemCursors(cursor, keys), itemsOf(live, keys)];
  return [...itemsOf(desired, keys)].map(([id, item]) => {
    const counterpart = liveItems.get(id)?.value;
    // Items without a name are matched by index. That is trusted only if the item's other fields are equal or, for an
    // item that is itself a placeholder, if the list has the same length.
    const isSameItem =
      keys !== undefined ||
      (isPlaceholder(item.value) ? live.length === desired.length : agreesWith(counterpart, item.value));
    return isSameItem ? withFilled(counterpart, item.value, cursorOf(id, item), context) : item.value;
  });
}

/** Whether a live value has all that is desired, placeholders aside. */
function agreesWith(live: Json | undefined, desired: Json | undefined): boolean {
  if (isPlaceholder(desired)) return true;
  if (!isJsonObject(live) || !isJsonObject(desired)) return jsonEqual(live, desired);
  return Object.entries(desired).every(([key, value]) => agreesWith(getOwn(live, key), value));
}
