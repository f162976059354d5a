import { ANY_STEP, type PathStep, parsePath } from '../core/data/field-path.js';
import { getAt, isJsonObject, type Json, setOwn } from '../core/data/json.js';
import { keysByName, namesItem, stepOf, usualKeys } from './list-items.js';

function indexIn(list: readonly Json[], step: PathStep): number {
  return list.findIndex((item, index) => namesItem(step, item, index));
}

function childOf(value: Json | undefined, step: PathStep): Json | undefined {
  if (Array.isArray(value)) return value[indexIn(value, step)];
  return typeof step === 'string' ? getAt(value, step) : undefined;
}

export function valueAt(root: Json | undefined, path: readonly PathStep[]): Json | undefined {
  return path.reduce(childOf, root);
}

/** Removes a map's key or a list's item, in place. */
export function removeAt(root: Json, path: readonly PathStep[]): void {
  const [parent, key] = [valueAt(root, path.slice(0, -1)), path.at(-1)];
  if (isJsonObject(parent) && typeof key === 'string') delete parent[key];
  const index = Array.isArray(parent) && key !== undefined ? indexIn(parent, key) : -1;
  if (Array.isArray(parent) && index >= 0) parent.splice(index, 1);
}

/** Copies the value at a path from `source` into `target`, in place, with the maps and lists that lead to it. */
export function graft(target: Json, source: Json | undefined, path: readonly PathStep[]): void {
  const [step, ...rest] = path;
  if (step === undefined || valueAt(source, path) === undefined) return;
  const from = childOf(source, step) ?? null;
  const existing = childOf(target, step);
  if (rest.length > 0 && existing !== undefined) graft(existing, from, rest);
  else if (Array.isArray(target)) {
    if (rest.length === 0) target[existing === undefined ? target.length : indexIn(target, step)] = from;
  } else if (isJsonObject(target) && typeof step === 'string') {
    const child = rest.length === 0 ? from : Array.isArray(from) ? [] : {};
    setOwn(target, step, child);
    graft(child, from, rest);
  }
}

/** Reads a path in a message of the server. An index becomes the keys of that item, if `object` has the item. */
export function readServerPath(text: string, object: Json): PathStep[] | undefined {
  let steps: PathStep[];
  try {
    // The server writes a map's key in brackets, without quotes.
    const quoted = text.replace(/\[([^\]"=]*[^\]"=\d][^\]"=]*)\]/g, '["$1"]');
    steps = parsePath(quoted).map((step) => (step === ANY_STEP ? '*' : step));
  } catch {
    return undefined;
  }
  let value: Json | undefined = object;
  return steps.map((step, at) => {
    const list = value;
    value = childOf(list, step);
    if (typeof step !== 'number' || !Array.isArray(list) || value === undefined) return step;
    return stepOf({ value, index: step, key: '' }, usualKeys(steps[at - 1], list) ?? keysByName(list));
  });
}
