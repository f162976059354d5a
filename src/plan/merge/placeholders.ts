// A chart renders an empty value where a controller is to put the real one. Once that is there, it stays.
import { formatPath } from '../../core/data/field-path.js';
import { getOwn, isJsonObject, type Json, jsonEqual } from '../../core/data/json.js';
import { isKind } from '../../objects/kinds.js';
import { itemsOf, keysByName } from '../../objects/list-items.js';
import { hasRole } from '../../objects/managed-fields.js';
import { type FieldCursor, itemCursors, keyCursors, wasRendered } from './field-cursor.js';
import { addedByHand } from './live-only-fields.js';
import { hold, type MergeContext, type MergeOutcome } from './merge-context.js';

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
  // The chart has emptied a value of its own, which a webhook may have rewritten on its way in.
  if (realValues.some((value) => isOurs || jsonEqual(value, live))) return undefined;

  const hand = hasRole(owners, 'foreign') ? undefined : owners.find(({ manager }) => manager.role === 'hand');
  if (hand && isKind(context.desired, 'Secret') && path[0] === 'data') {
    return addedByHand(live, cursor, context, hand.manager);
  }
  const wasFilled = context.rules.foreign.includes(formatPath(path));
  if (hand && !wasFilled && !(context.isRestored && wasRendered(cursor))) return undefined;
  // Here the field managers will not tell a later run that it was no hand edit.
  if (hand || owners.some(({ within }) => within)) context.foreignKeys.push(formatPath(path));
  context.leftAlone.push(cursor);
  return hold(live, cursor);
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

/** An atomic value as desired, but with the live values in its filled placeholders. */
export function withFilled(live: Json | undefined, desired: Json, cursor: FieldCursor, context: MergeContext): Json {
  if (live === undefined) return desired;
  if (isJsonObject(live) && isJsonObject(desired)) {
    const placeOf = keyCursors(cursor);
    const members = Object.entries(desired).flatMap(([key, value]) =>
      value === undefined ? [] : [[key, withFilled(getOwn(live, key), value, placeOf(key), context)]],
    );
    return Object.fromEntries(members);
  }
  if (!Array.isArray(live) || !Array.isArray(desired) || desired.length === 0) {
    return mergeFilled(live, desired, cursor, context) ? live : desired;
  }
  const keys = keysByName(live, desired);
  const [placeOf, liveItems] = [itemCursors(cursor, keys), itemsOf(live, keys)];
  return [...itemsOf(desired, keys)].map(([id, item]) => {
    const counterpart = liveItems.get(id)?.value;
    // Without a name, only the rest of an item, or of the list, shows that it is the one that was filled.
    const isSameItem =
      keys !== undefined ||
      (isPlaceholder(item.value) ? live.length === desired.length : agreesWith(counterpart, item.value));
    return isSameItem ? withFilled(counterpart, item.value, placeOf(id, item), context) : item.value;
  });
}

/** Whether a live value has all that is desired, placeholders aside. */
function agreesWith(live: Json | undefined, desired: Json | undefined): boolean {
  if (isPlaceholder(desired)) return true;
  if (!isJsonObject(live) || !isJsonObject(desired)) return jsonEqual(live, desired);
  return Object.entries(desired).every(([key, value]) => agreesWith(getOwn(live, key), value));
}
