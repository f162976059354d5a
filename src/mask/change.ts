import { parseExactJson, stringifyExactJson } from '../core/data/exact-json.js';
import type { PathStep } from '../core/data/field-path.js';
import { getAt, getOwn, isJsonObject, type Json, type JsonObject, jsonEqual } from '../core/data/json.js';
import { maskChangedLines, splitLines } from './changed-lines.js';
import { isSecretByPath } from './named-secrets.js';
import type { SecretSet } from './secret-set.js';
import { HIDDEN, HIDDEN_CHANGED, hideSpans } from './spans.js';
import {
  hideValue,
  isSecretField,
  isSecretObject,
  leastStrengthAt,
  mapMembers,
  maskValue,
  nameAt,
  revealsSecrets,
  scalarsOf,
  stepTo,
} from './value.js';

/** A value before and after; `undefined` means absent. */
export type Pair = [before: Json | undefined, after: Json | undefined];

export interface ChangeMasking {
  secrets: SecretSet;
  /** Is called with an old secret that was recognized because a known secret replaces it, and with its key. */
  onReplaced?: (name: string, secret: string) => void;
}

/** Masks both sides of a change, including an old value that a secret replaces. The masked sides still differ. */
export function maskPair([before, after]: Pair, steps: readonly PathStep[], masking: ChangeMasking): Pair {
  const { secrets } = masking;
  const alone = (value: Json | undefined) => (value === undefined ? undefined : maskValue(value, steps, secrets));
  if (before === undefined || after === undefined || jsonEqual(before, after)) return [alone(before), alone(after)];
  if (revealsSecrets(steps)) return hidePair([before, after], secrets);

  if (isJsonObject(before) && isJsonObject(after)) {
    return mapPair(before, after, secrets, (pair, key) =>
      (isSecretObject(before) || isSecretObject(after)) && isSecretField(key)
        ? hidePair(pair, secrets)
        : maskPair(pair, [...steps, key], masking),
    );
  }
  if (typeof before === 'string' && typeof after === 'string') return maskTexts(before, after, steps, masking);
  if (isTextList(before) && isTextList(after)) {
    const toLines = (texts: string[]) => texts.map((text) => ({ text, secrets: secrets.find(text) }));
    const masked = maskChangedLines(toLines(before), toLines(after));
    for (const [lead, secret] of masked.replaced) masking.onReplaced?.(lead, secret);
    return [masked.before, masked.after];
  }
  if (Array.isArray(before) && Array.isArray(after) && canMatchItems(before, after)) {
    const pairs = before.map((item, index) => maskPair([item, after[index]], [...steps, stepTo(item, index)], masking));
    return [pairs.map(([item]) => item ?? null), pairs.map(([, item]) => item ?? null)];
  }

  // The parts of the two sides cannot be matched, so any old value that is gone may be one that a secret replaced.
  const shownAfter = maskValue(after, steps, secrets);
  if (jsonEqual(shownAfter, after)) return [alone(before), shownAfter];
  const shownBefore = hideValue(before, secrets, new Set(scalarsOf(shownAfter)));
  return [shownBefore, jsonEqual(shownBefore, shownAfter) ? markChanged(shownAfter) : shownAfter];
}

/** Hides all values on both sides, and shows only which members differ. */
export function hidePair([before, after]: Pair, secrets: SecretSet): Pair {
  if (isJsonObject(before) && isJsonObject(after))
    return mapPair(before, after, secrets, (pair) => hidePair(pair, secrets));
  const [shownBefore, shownAfter] = [before, after].map((side) =>
    side === undefined ? side : hideValue(side, secrets),
  );
  const differs = before !== undefined && !jsonEqual(before, after);
  return [shownBefore, differs && shownAfter !== undefined ? markChanged(shownAfter) : shownAfter];
}

function maskTexts(before: string, after: string, steps: readonly PathStep[], masking: ChangeMasking): Pair {
  const least = leastStrengthAt(steps);
  const find = (text: string) =>
    isSecretByPath(text, steps) ? [{ start: 0, end: text.length }] : masking.secrets.find(text, least);
  const [inBefore, inAfter] = [find(before), find(after)];
  if (inBefore.length + inAfter.length === 0) return [before, after];
  const masked = maskChangedLines(splitLines(before, inBefore), splitLines(after, inAfter));
  if (hideSpans(after, inAfter).trim() === HIDDEN) masking.onReplaced?.(nameAt(steps), before);
  for (const [lead, secret] of masked.replaced) masking.onReplaced?.(lead, secret);
  const [shownBefore, shownAfter] = [joinLines(masked.before), joinLines(masked.after)];
  return [shownBefore, shownBefore === shownAfter ? markChanged(shownAfter) : shownAfter];
}

/** Joins the lines. A run of hidden lines, such as a private key, becomes one line. */
function joinLines(lines: string[]): string {
  const isHidden = (line: string) => [HIDDEN, HIDDEN_CHANGED].includes(line.trim());
  return lines.filter((line, index) => line !== lines[index - 1] || !isHidden(line)).join('\n');
}

function markChanged(value: Json): Json {
  return parseExactJson(stringifyExactJson(value).replaceAll(HIDDEN, HIDDEN_CHANGED));
}

function mapPair(
  before: JsonObject,
  after: JsonObject,
  secrets: SecretSet,
  map: (pair: Pair, key: string) => Pair,
): Pair {
  const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
  const pairs = new Map([...keys].map((key) => [key, map([getOwn(before, key), getOwn(after, key)], key)]));
  const side = (object: JsonObject, index: 0 | 1) =>
    mapMembers(object, secrets, (_, key) => pairs.get(key)?.[index] ?? null);
  return [side(before, 0), side(after, 1)];
}

function isTextList(value: Json): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string' && !item.includes('\n'));
}

function canMatchItems(before: Json[], after: Json[]): boolean {
  const isSame = (item: Json, index: number) => getAt(item, 'name') === getAt(after[index], 'name');
  const isNamed = before.every((item) => getAt(item, 'name') !== undefined);
  return before.length === after.length && ((isNamed && before.every(isSame)) || differInOne(before, after));
}

/** If only one item differs, as in `[sh, -c, SCRIPT]`, the new item replaces the old one. */
function differInOne(before: Json[], after: Json[]): boolean {
  return before.filter((item, index) => !jsonEqual(item, after[index])).length === 1;
}
