// Reads a release's objects around its hooks, to learn what they changed.
import type { KubeObject } from '../../core/model/object.js';
import type { ClusterReader } from '../../kube/client.js';
import { sameContent } from '../../objects/content.js';
import { type Observation, withHookChanges } from '../../plan/changes/hook-edits.js';
import { LiveObjects } from '../../plan/context/live-objects.js';
import type { ObjectChange } from '../../plan/object-change.js';
import { isDelete, isPredicted, isRendered } from '../../plan/object-change.js';
import { planAfterHooks } from '../../plan/release/after-hooks.js';
import type { ReleaseChangeSet } from '../../plan/types.js';

/** The object of each change, as it was at one moment. */
export type Snapshot = ReadonlyMap<ObjectChange, KubeObject | undefined>;

/** Reads the objects that a release has or deletes. */
export async function takeSnapshot(
  changeSet: ReleaseChangeSet,
  reader: ClusterReader,
  live = new LiveObjects(reader),
): Promise<Snapshot> {
  const objectChanges = changeSet.objectChanges.filter((change) => isRendered(change) || isDelete(change));
  const desired = objectChanges.filter(isRendered).map((change) => change.desired);
  live.prefetch(desired, { namespace: changeSet.release.namespace, expected: true });
  return new Map(await Promise.all(objectChanges.map(async (change) => [change, await live.get(change.ref)] as const)));
}

export function observationsBetween(before: Snapshot, after: Snapshot): Observation[] {
  return [...after].flatMap(([change, live]) => {
    if (!isPredicted(change) && change.action !== 'stay-deleted') return [];
    return [{ desired: change.desired, rules: change.rules, before: before.get(change), after: live }];
  });
}

/** The changes that remain after the pre- hooks have run, planned against the cluster as the hooks left it. */
export async function changeSetAfterPreHooks(
  changeSet: ReleaseChangeSet,
  reader: ClusterReader,
): Promise<ReleaseChangeSet> {
  const live = new LiveObjects(reader);
  const after = await takeSnapshot(changeSet, reader, live);
  const before = new Map(changeSet.objectChanges.map((change) => [change, change.live]));
  const state = withHookChanges(changeSet.state, observationsBetween(before, after), { by: 'chart', time: 'before' });
  // What comes from crds/ was written before the hooks.
  const isOutdated = (change: ObjectChange) =>
    change.origin === 'manifest' && !sameContent(change.live, after.get(change));
  return planAfterHooks(
    { ...changeSet, state },
    { outdated: new Set([...after.keys()].filter(isOutdated)), live },
    reader,
  );
}
