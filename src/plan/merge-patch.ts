import { getOwn, isJsonObject, type JsonObject, jsonEqual, setOwn } from '../core/json.js';

/** The JSON merge patch that turns `from` into `to`. Lists go whole, as that format has it. */
export function mergePatch(from: JsonObject, to: JsonObject): JsonObject {
  const patch: JsonObject = {};
  for (const key of new Set([...Object.keys(from), ...Object.keys(to)])) {
    const [before, after] = [getOwn(from, key), getOwn(to, key)];
    if (jsonEqual(before, after)) continue;
    setOwn(patch, key, isJsonObject(before) && isJsonObject(after) ? mergePatch(before, after) : (after ?? null));
  }
  return patch;
}
