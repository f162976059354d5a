import { addToGroup } from '../core/collections.js';
import { parseExactJson, stringifyExactJson } from '../core/data/exact-json.js';
import type { PathStep } from '../core/data/field-path.js';
import { getAt, isJsonObject, type Json } from '../core/data/json.js';
import type { Owner } from './managed-fields.js';

/** The fields that identify the items of a list. A set of scalars has none. */
export type ItemKeys = readonly string[];

export interface Item {
  value: Json;
  index: number;
  /** The values of its key fields, as text. Two items of one list may have the same. */
  key: string;
}

const BUILT_IN_KEYS = new Map<PathStep | undefined, ItemKeys>([
  ['containers', ['name']],
  ['initContainers', ['name']],
  ['env', ['name']],
  ['volumes', ['name']],
  ['webhooks', ['name']],
  ['volumeMounts', ['mountPath']],
  ['ownerReferences', ['uid']],
  ['finalizers', []],
]);

/** The keys of a list, read from `managedFields`, so that no schema is needed. */
export function keysFromOwners(owners: readonly Owner[]): ItemKeys | undefined {
  let keys: string[] | undefined;
  for (const { fields } of owners) {
    for (const member in fields) {
      if (member.startsWith('v:')) return [];
      if (!member.startsWith('k:')) continue;
      const names = Object.keys(JSON.parse(member.slice(2)));
      if (!keys || names.length > keys.length) keys = names;
      break;
    }
  }
  return keys;
}

/** The keys of a well-known list in a built-in kind, for when `managedFields` has none of its items. */
export function usualKeys(name: PathStep | undefined, items: readonly Json[]): ItemKeys | undefined {
  if (name !== 'ports') return BUILT_IN_KEYS.get(name);
  const port = ['containerPort', 'port'].find((key) => getAt(items[0], key) !== undefined);
  return port ? [port, 'protocol'] : undefined;
}

/** Gives `name` as the key if every item has a unique name. That is how the items of atomic lists are matched. */
export function keysByName(...lists: (readonly Json[])[]): ItemKeys | undefined {
  const named = (list: readonly Json[]) => {
    const names = new Set(list.map((item) => getAt(item, 'name')));
    return names.size === list.length && [...names].every((name) => typeof name === 'string');
  };
  return lists.every(named) ? ['name'] : undefined;
}

export function keyValue(item: Json | undefined, name: string): Json | undefined {
  return getAt(item, name) ?? (name === 'protocol' ? 'TCP' : undefined);
}

function keyOf(item: Json, keys: ItemKeys): string {
  return stringifyExactJson(keys.length === 0 ? item : keys.map((name) => keyValue(item, name)));
}

/**
 * A list's items in order, each under a unique id: its key, or its index if the list has no keys. An item that repeats
 * a key gets a number after the key.
 */
export function itemsOf(list: Json | undefined, keys: ItemKeys | undefined): Map<string, Item> {
  const items = new Map<string, Item>();
  const seen = new Map<string, number>();
  for (const [index, value] of (Array.isArray(list) ? list : []).entries()) {
    const key = keys ? keyOf(value, keys) : String(index);
    const count = seen.get(key) ?? 0;
    seen.set(key, count + 1);
    items.set(count === 0 ? key : `${key}#${count}`, { value, index, key });
  }
  return items;
}

/** The owners of each item, by the item's `key`. */
export function ownersByItem(owners: readonly Owner[], keys: ItemKeys): Map<string, Owner[]> {
  const byItem = new Map<string, Owner[]>();
  for (const { manager, fields: list } of owners) {
    for (const [member, fields] of Object.entries(list)) {
      if (!/^[kv]:/.test(member) || !isJsonObject(fields)) continue;
      const key = keyOf(parseExactJson(member.slice(2)), keys);
      addToGroup(byItem, key, { manager, fields });
    }
  }
  return byItem;
}

export function stepOf({ value, index }: Item, keys: ItemKeys | undefined): PathStep {
  const pairs = (keys ?? []).flatMap((name): [string, string | number | boolean][] => {
    const found = keyValue(value, name);
    return found === undefined || typeof found === 'object'
      ? []
      : [[name, typeof found === 'bigint' ? String(found) : found]];
  });
  return pairs.length > 0 ? { keys: pairs } : index;
}

/** Whether a step of a path names this item. */
export function namesItem(step: PathStep, item: Json, index: number): boolean {
  if (typeof step !== 'object') return step === index;
  return step.keys.every(([name, value]) => String(keyValue(item, name)) === String(value));
}
