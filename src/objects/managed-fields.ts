import { getOwn, isJsonObject, type JsonObject, objectAt, objectsAt, stringAt } from '../core/data/json.js';
import type { KubeObject } from '../core/model/object.js';
import { FIELD_MANAGER } from '../core/model/release.js';
import { isAmong, MANUAL_MANAGERS } from './manual-managers.js';

type Role =
  /** Server-side applies by keelson and Helm 4. */
  | 'ours'
  /** Creates and patches by Helm 3 or keelson, and `before-first-apply`. These also own the server's defaults. */
  | 'legacy'
  /** kubectl, a dashboard, or a manager that the stack names. */
  | 'hand'
  | 'foreign';

export interface Manager {
  name: string;
  role: Role;
  /** Whether it wrote by server-side apply. */
  applies: boolean;
  time?: string;
}

/** The part of a manager's entry in `managedFields` that covers one field and all below it. */
export interface Owner {
  manager: Manager;
  fields: JsonObject;
  /** The field lies within an atomic value, which the manager owns as a whole. */
  within?: true;
}

export function managerOf(entry: JsonObject, manual: readonly string[] = MANUAL_MANAGERS): Manager {
  const name = stringAt(entry, 'manager') ?? '';
  const applies = entry.operation === 'Apply';
  let role: Role = 'foreign';
  if (name === FIELD_MANAGER && !entry.subresource) role = applies ? 'ours' : 'legacy';
  else if (name === 'before-first-apply') role = 'legacy';
  else if (isAmong(name, manual)) role = 'hand';
  return { name, role, applies, time: stringAt(entry, 'time') };
}

/** The owners of an object's top level. Writers of its status are left out. */
export function ownersOf(object: KubeObject, rules?: { manualManagers?: { now: string[] } }): Owner[] {
  return objectsAt(object, 'metadata', 'managedFields')
    .filter((entry) => entry.subresource !== 'status')
    .map((entry) => ({
      manager: managerOf(entry, rules?.manualManagers?.now),
      fields: objectAt(entry, 'fieldsV1') ?? {},
    }))
    .map((owner) => (object.kind === 'Secret' && owner.manager.role === 'hand' ? withStringData(owner) : owner));
}

/** An apply of `stringData` is recorded under that name, though its keys land in `data`. */
function withStringData({ manager, fields }: Owner): Owner {
  const keys = objectAt(fields, 'f:stringData');
  return { manager, fields: keys ? { ...fields, 'f:data': { ...objectAt(fields, 'f:data'), ...keys } } : fields };
}

export function hasRole(owners: readonly Owner[], role: Role): boolean {
  return owners.some(({ manager }) => manager.role === role);
}

/** No field manager is ours or Helm's, as after a restore from backup. */
export function isRestored(owners: readonly Owner[]): boolean {
  return !hasRole(owners, 'ours') && !hasRole(owners, 'legacy');
}

export function hasChildren({ fields }: Owner): boolean {
  for (const key in fields) if (key !== '.') return true;
  return false;
}

/** Whether the manager owns the field itself, and not only something below it. */
export function isMember(owner: Owner): boolean {
  return '.' in owner.fields || !hasChildren(owner);
}

/** Whether the server tracks the value as one piece. An empty map that someone wrote looks the same. */
export function isAtomic(owners: readonly Owner[]): boolean {
  return owners.length > 0 && !owners.some(hasChildren);
}

export function ownersWithin(owners: readonly Owner[]): Owner[] {
  return owners.map((owner) => ({ ...owner, within: true }));
}

export function ownersOfKey(owners: readonly Owner[], key: string): Owner[] {
  const found: Owner[] = [];
  for (const owner of owners) {
    const fields = getOwn(owner.fields, `f:${key}`);
    if (owner.within) found.push(owner);
    else if (isJsonObject(fields)) found.push({ manager: owner.manager, fields });
  }
  return found;
}

/** The manager that a plan names for drift in this field: of the owners other than us, the one that wrote last. */
export function editorOf(owners: readonly Owner[]): Manager | undefined {
  const others = owners.map(({ manager }) => manager).filter(({ role }) => role === 'hand' || role === 'foreign');
  return others.sort((a, b) => (b.time ?? '').localeCompare(a.time ?? ''))[0];
}
