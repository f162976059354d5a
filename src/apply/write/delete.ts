import { getAt } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { formatRef, type KubeObject } from '../../core/model/object.js';
import type { ReleaseId } from '../../core/model/release.js';
import { pause } from '../../core/system/abort.js';
import type { ClusterClient } from '../../kube/client.js';
import { hasKeepPolicy, ownerOf, ownershipMetadata, sameRelease } from '../../objects/ownership.js';
import { markedOwnerOf } from '../../plan/safety/hook-owner.js';
import type { ObjectStep } from '../../plan/types.js';
import { planOutdated, retryPolicy, type WriteObjectOptions } from './retry.js';

/** Deletes the object that was planned, as long as it is still that object and still the release's. */
export function deleteObject(step: ObjectStep, client: ClusterClient, options: WriteObjectOptions): Promise<void> {
  return whileOurs(step, client, options, async (live) => {
    const { uid, resourceVersion } = live.metadata;
    if (hasKeepPolicy(live)) return;
    // The uninstall's own hooks make their objects anew.
    if (step.origin !== 'hook' && uid !== step.live?.metadata.uid) throw planOutdated(step, 'was created anew');
    await client.delete(step.ref, { uid, resourceVersion, cascade: step.cascade, signal: options.signal });
  });
}

/**
 * Marks an object as its next owner's. Were it only left alone, a run that is cut before that release's turn would
 * leave it to a release that no longer knows it, or no longer exists.
 */
export function handOver(step: ObjectStep, to: ReleaseId, client: ClusterClient, options: WriteObjectOptions) {
  return whileOurs(step, client, options, async ({ metadata: { resourceVersion } }) => {
    const body = { metadata: { ...ownershipMetadata(to), resourceVersion } };
    await client.patch(step.ref, { type: 'merge', body }, { signal: options.signal });
  });
}

/** `write` must fail on any other version than the one it is given, so that the owner cannot change unseen. */
async function whileOurs(
  step: ObjectStep,
  client: ClusterClient,
  options: WriteObjectOptions,
  write: (live: KubeObject) => Promise<void>,
): Promise<void> {
  const read = () => client.get(step.ref, { metadataOnly: true, signal: options.signal });
  const isOurHook = (live: KubeObject) => {
    const owner = markedOwnerOf(live);
    return owner ? sameRelease(owner, step.release) && !ownerOf(live) : live.metadata.uid === step.live?.metadata.uid;
  };
  const isOurs = (live: KubeObject) =>
    step.origin === 'hook' ? isOurHook(live) : sameRelease(ownerOf(live), step.release);
  const retryOrThrow = retryPolicy(step, options);
  for (let live = step.origin === 'hook' ? await read() : step.live; live && isOurs(live); live = await read()) {
    try {
      return await write(live);
    } catch (error) {
      await retryOrThrow(error);
    }
  }
}

/** Waits until the old object of a replace has left its name free. */
export async function waitUntilNameIsFree(
  old: KubeObject,
  { ref }: ObjectStep,
  client: ClusterClient,
  options: WriteObjectOptions,
) {
  const { signal, timeout = 300 } = options;
  const deadline = Date.now() + timeout * 1000;
  for (let delay = 25; ; delay = Math.min(delay * 2, 1000)) {
    const live = await client.get(ref, { metadataOnly: true, signal });
    if (!live || live.metadata.uid !== old.metadata.uid) return;
    if (Date.now() > deadline) {
      const finalizers = [getAt(live, 'metadata', 'finalizers') ?? []].flat().join(', ');
      const held = finalizers && `, held by the finalizers ${finalizers}`;
      throw new KeelsonError('wait-timeout', `${formatRef(ref)} is deleted but still there after ${timeout} s${held}`, {
        hint: 'stop what still uses it, then apply again to create the new one',
      });
    }
    await pause(delay, signal);
  }
}
