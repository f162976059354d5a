import type { PathStep } from '../../core/data/field-path.js';
import { isJsonObject, type Json } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import type { FieldChange } from '../../core/model/plan.js';
import { itemsOf, keysFromOwners, ownersByItem } from '../../objects/list-items.js';
import { hasChildren, hasRole, type Owner, ownersOfKey } from '../../objects/managed-fields.js';
import type { FieldCursor } from './field-cursor.js';
import type { FieldRules } from './field-rules.js';

/** What one merge works from, and what it notes on its way. */
export interface MergeContext {
  readonly desired: KubeObject;
  readonly builtIn: boolean;
  readonly rules: FieldRules;
  /** No field manager is ours or Helm's, as after a restore, so the managers do not say who first wrote a value. */
  readonly isRestored: boolean;
  /** The paths that our state remembers as added by hand. */
  readonly remembered: readonly string[];
  readonly keptDrift: KeptField[];
  /** The paths of controllers' keys in atomic maps. */
  readonly foreignKeys: string[];
  /** The places that hold a value by hand or by an ignore rule, which a replacement must carry over. */
  readonly carried: PathStep[][];
  /** The places that hold a value of a controller or the server, which a replacement starts without. */
  readonly leftAlone: FieldCursor[];
  /** A server-side apply would not reach the target. */
  needsPatch: boolean;
  /** Our field set lists something that we no longer set. */
  dropsOurs: boolean;
}

/** The outcome at one place. `undefined` means absent. */
export interface MergeOutcome {
  /** What the live object is to hold. */
  merged?: Json;
  /** What we apply, and so own. */
  applyConfig?: Json;
  /** Someone else's value stays here or below, so the place must not be removed whole. */
  held?: boolean;
}

/** Leaves a value as it is. If it is ours we must go on applying it, or the server would remove it. */
export function hold(live: Json | undefined, cursor: FieldCursor): MergeOutcome {
  const ours = cursor.owners.find(({ manager }) => manager.role === 'ours');
  return { merged: live, applyConfig: ownedPart(live, ours), held: live !== undefined };
}

function ownedPart(value: Json | undefined, owner: Owner | undefined): Json | undefined {
  if (!owner || !hasChildren(owner)) return owner && value;
  if (isJsonObject(value)) {
    const members = Object.keys(value).map((key) => [key, ownedPart(value[key], ownersOfKey([owner], key)[0])]);
    return Object.fromEntries(members.filter(([, member]) => member !== undefined));
  }
  const keys = keysFromOwners([owner]);
  if (!Array.isArray(value) || !keys) return value;
  const owners = ownersByItem([owner], keys);
  const items = [...itemsOf(value, keys).values()].map((item) => ownedPart(item.value, owners.get(item.key)?.[0]));
  return items.filter((item) => item !== undefined);
}

export function carry(live: Json | undefined, cursor: FieldCursor, context: MergeContext): MergeOutcome {
  context.carried.push(cursor.path);
  return hold(live, cursor);
}

/** An apply removes only what is ours alone. */
export function remove({ owners }: FieldCursor, context: MergeContext): MergeOutcome {
  if (hasRole(owners, 'ours')) context.dropsOurs = true;
  if (owners.length !== 1 || !hasRole(owners, 'ours')) context.needsPatch = true;
  return {};
}

export interface KeptField extends FieldChange {
  /** The rule that keeps it. */
  because: 'keep-added' | 'inherited' | 'secret-key' | 'namespace-metadata' | 'keep-policy';
}
