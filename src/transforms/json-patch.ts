import { cloneJson, getOwn, isJsonObject, type Json, type JsonObject, jsonEqual, setOwn } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import type { KubeObject } from '../core/model/object.js';
import { toKubeObject } from '../core/model/plain-data.js';
import { suggest } from '../core/text/suggest.js';

const OPERATIONS = ['add', 'remove', 'replace', 'move', 'copy', 'test'];

/** A member of a map or a list, which may not exist yet. */
interface Slot {
  read(): Json;
  add(value: Json): void;
  replace(value: Json): void;
  remove(): void;
}

/**
 * A copy of an object with a JSON patch (RFC 6902) applied. As in kustomize, `replace` creates a missing map key, and
 * a negative index counts from the end of a list.
 */
export function applyJsonPatch(object: KubeObject, operations: Json): KubeObject {
  if (!Array.isArray(operations) || !operations.every(isJsonObject)) {
    throw badPatch('a JSON patch must be a list of operations', 'write it as [{ op, path, value }]');
  }
  // The object is wrapped in a map, so that the empty pointer, which means the whole object, needs no special case.
  const holder: JsonObject = { '': cloneJson(object) };
  for (const operation of operations) applyOperation(holder, operation);
  return toKubeObject(holder[''], 'the patched object');
}

function applyOperation(holder: JsonObject, { op, path, from, value = null }: JsonObject): void {
  switch (op) {
    case 'add':
    case 'replace':
      slotAt(holder, path)[op](cloneJson(value));
      return;
    case 'remove':
      slotAt(holder, path).remove();
      return;
    case 'copy':
    case 'move': {
      const source = slotAt(holder, from);
      const taken = cloneJson(source.read());
      if (op === 'move') source.remove();
      slotAt(holder, path).add(taken);
      return;
    }
    case 'test':
      if (jsonEqual(slotAt(holder, path).read(), value)) return;
      throw badPatch(`the test of ${path} failed`, 'the object is not what the patch expects; update the patch');
    default:
      throw badPatch(`${JSON.stringify(op)} is not a JSON patch operation`, suggest(String(op), OPERATIONS));
  }
}

function slotAt(holder: JsonObject, pointer: Json | undefined): Slot {
  if (typeof pointer !== 'string' || !/^(\/|$)/.test(pointer)) {
    throw badPatch(`${JSON.stringify(pointer)} is not a JSON pointer`, 'write a path such as /spec/replicas');
  }
  const tokens = pointer.split('/');
  const slotIn = (parent: Json, depth: number): Slot => {
    const key = (tokens[depth] ?? '').replaceAll('~1', '/').replaceAll('~0', '~');
    const missing = (): never => {
      throw badPatch(
        `${tokens.slice(0, depth + 1).join('/')} does not exist`,
        'correct the path, or add its parent first; write "/" within a key as ~1',
      );
    };
    if (Array.isArray(parent)) return listSlot(parent, key, missing);
    return isJsonObject(parent) ? mapSlot(parent, key, missing) : missing();
  };
  let slot = slotIn(holder, 0);
  for (let depth = 1; depth < tokens.length; depth++) slot = slotIn(slot.read(), depth);
  return slot;
}

function mapSlot(map: JsonObject, key: string, missing: () => never): Slot {
  const read = () => {
    const value = getOwn(map, key);
    return value === undefined ? missing() : value;
  };
  const set = (value: Json) => setOwn(map, key, value);
  const remove = () => {
    read();
    delete map[key];
  };
  return { read, add: set, replace: set, remove };
}

function listSlot(list: Json[], token: string, missing: () => never): Slot {
  const indexWithin = (length: number) => {
    const given = /^-?\d+$/.test(token) ? Number(token) : missing();
    const index = given < 0 ? given + length : given;
    return index >= 0 && index < length ? index : missing();
  };
  return {
    read: () => list[indexWithin(list.length)] ?? null,
    add: (value) => list.splice(token === '-' ? list.length : indexWithin(list.length + 1), 0, value),
    replace: (value) => list.splice(indexWithin(list.length), 1, value),
    remove: () => list.splice(indexWithin(list.length), 1),
  };
}

function badPatch(message: string, hint: string): KeelsonError {
  return new KeelsonError('transform-failed', message, { hint });
}
