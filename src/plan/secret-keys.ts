// Finds the values of a Secret that exist nowhere else. Field managers are not asked, since a restore rewrites them.

import { getAt, objectAt } from '../core/json.js';
import { type KubeObject, objectKey, refOf } from '../core/object.js';
import type { ReleaseContent } from '../core/release.js';
import { readableObjects } from '../yaml/manifest.js';
import { isKind } from './kinds.js';
import { isPlaceholder } from './placeholders.js';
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
    .filter((key) => !isPlaceholder(data[key]) && !refilled.includes(key) && isAtRisk(key))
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
