import { getOwn, isJsonObject, type Json, type JsonObject, jsonEqual, setOwn } from '../../core/data/json.js';
import { holdsNull } from '../../objects/nulls.js';

/** A JSON merge patch, or the operations of a JSON patch. */
export type Patch = JsonObject | Json[];

/**
 * The patch that turns `from` into `to`. Lists are replaced whole. It is a merge patch unless it has to write a null,
 * because in a merge patch a null removes the field, even within the items of a list.
 */
export function patchBetween(from: JsonObject, to: JsonObject): Patch {
  const differences = differencesBetween(from, to, []);
  return differences.some(({ value }) => holdsNull(value))
    ? differences.flatMap(toOperations)
    : toMergePatch(differences);
}

interface Difference {
  parents: string[];
  key: string;
  /** Absent for a removal. */
  value?: Json;
}

function differencesBetween(from: JsonObject, to: JsonObject, parents: string[]): Difference[] {
  return [...new Set([...Object.keys(from), ...Object.keys(to)])].flatMap((key) => {
    const [before, value] = [getOwn(from, key), getOwn(to, key)];
    if (isJsonObject(before) && isJsonObject(value)) return differencesBetween(before, value, [...parents, key]);
    return jsonEqual(before, value) ? [] : [{ parents, key, value }];
  });
}

function toMergePatch(differences: Difference[]): JsonObject {
  const patch: JsonObject = {};
  for (const { parents, key, value = null } of differences) setOwn(parents.reduce(mapUnder, patch), key, value);
  return patch;
}

function mapUnder(holder: JsonObject, key: string): JsonObject {
  const present = getOwn(holder, key);
  const map = isJsonObject(present) ? present : {};
  setOwn(holder, key, map);
  return map;
}

function toOperations({ parents, key, value }: Difference): Json[] {
  const path = [...parents, key].map((step) => `/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
  // Removing an absent field fails, and a CRD that the same run changes may have pruned the field by then. So the field
  // is added first.
  return value === undefined
    ? [
        { op: 'add', path, value: '' },
        { op: 'remove', path },
      ]
    : [{ op: 'add', path, value }];
}
