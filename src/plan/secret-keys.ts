import { formatPath } from '../core/field-path.js';
import { getAt, objectAt } from '../core/json.js';
import { type KubeObject, objectKey, refOf } from '../core/object.js';
import { pathsAddedByHand } from './field-rules.js';
import { rememberedFields } from './inherited-fields.js';
import { isKind } from './kinds.js';
import { hasRole, ownersOf, ownersOfKey } from './managed-fields.js';
import type { Scene } from './scene.js';

/** The keys of a Secret whose values were written by hand and are in no revision, so that it may hold the only copy. */
export function keysWrittenByHand(live: KubeObject, desired: KubeObject | undefined, scene: Scene): string[] {
  if (!isKind(live, 'Secret')) return [];
  const id = objectKey(refOf(live));
  const rendered = [desired, ...scene.previous.map((set) => set.get(id))];
  const remembered = pathsAddedByHand(rememberedFields(scene.request.records.state, id, true));
  const owners = ownersOfKey(ownersOf(live), 'data');
  const isByHand = (key: string) =>
    hasRole(ownersOfKey(owners, key), 'hand') || remembered.includes(formatPath(['data', key]));
  return Object.entries(objectAt(live, 'data') ?? {})
    .filter(([key, value]) => isByHand(key) && !rendered.some((object) => getAt(object, 'data', key) === value))
    .map(([key]) => key);
}
