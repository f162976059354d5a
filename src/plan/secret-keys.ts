// Finds the values of a Secret that exist nowhere else. Field managers are not asked, since a restore rewrites them.

import { formatPath } from '../core/field-path.js';
import { getAt, objectAt } from '../core/json.js';
import { type KubeObject, objectKey, refOf } from '../core/object.js';
import type { ReleaseContent } from '../core/release.js';
import { readableObjects } from '../yaml/manifest.js';
import { pathsAddedByHand } from './field-rules.js';
import { rememberedFields } from './inherited-fields.js';
import { isKind } from './kinds.js';
import { hasRole, ownersOf, ownersOfKey } from './managed-fields.js';
import type { Scene } from './scene.js';

/** The cluster fills these into a service account's token Secret, and fills them again into a new one. */
const TOKEN_KEYS = ['token', 'ca.crt', 'namespace', 'service-ca.crt'];

/**
 * The keys of a live Secret whose values are in no revision of the release, nor in one of `rendered`.
 * Only the keys that `isAtRisk` names are looked for.
 */
export async function keysHeldOnlyBy(
  live: KubeObject,
  { rendered, isAtRisk = () => true }: { rendered: KubeObject[]; isAtRisk?: (key: string) => boolean },
  scene: Scene,
): Promise<string[]> {
  if (!isKind(live, 'Secret')) return [];
  const refilled = live.type === 'kubernetes.io/service-account-token' ? TOKEN_KEYS : [];
  const data = objectAt(live, 'data') ?? {};
  const missingFrom = (versions: (KubeObject | undefined)[]) => (key: string) =>
    !versions.some((version) => getAt(version, 'data', key) === data[key]);
  const keys = Object.keys(data)
    .filter((key) => data[key] !== '' && !refilled.includes(key) && isAtRisk(key))
    .filter(missingFrom([...rendered, ...scene.previous.map((set) => set.get(objectKey(refOf(live))))]));
  return keys.length === 0 ? [] : keys.filter(missingFrom(versionsIn(await scene.history(), live, scene)));
}

/** The object as each of these revisions has it, in its manifest or as a hook. */
function versionsIn(revisions: ReleaseContent[], object: KubeObject, { catalog, request }: Scene): KubeObject[] {
  const { name } = object.metadata;
  const texts = revisions.flatMap(({ manifest, hooks }) => [manifest, ...hooks.map((hook) => hook.manifest)]);
  return [...new Set(texts)]
    .filter((text) => text.includes(name))
    .flatMap((text) => readableObjects(text))
    .filter(({ metadata }) => metadata.name === name)
    .map((version) => catalog.place(version, request.release.namespace))
    .filter((version) => objectKey(refOf(version)) === objectKey(refOf(object)));
}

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
