// Reads a release's objects around its hooks, to learn what they changed.
import type { KubeObject } from '../../core/model/object.js';
import type { ClusterReader } from '../../kube/client.js';
import { sameContent } from '../../objects/content.js';
import { type Observation, withHookChanges } from '../../plan/changes/hook-edits.js';
import { LiveObjects } from '../../plan/context/live-objects.js';
import { planAfterHooks } from '../../plan/release/after-hooks.js';
import type { ObjectStep, ReleaseWork } from '../../plan/types.js';
import type { ReleaseState } from '../../records/types.js';

/** The object of each step at one moment. */
export type Snapshot = ReadonlyMap<ObjectStep, KubeObject | undefined>;

/** Reads the objects that a release has or deletes. */
export async function takeSnapshot(
  work: ReleaseWork,
  reader: ClusterReader,
  live = new LiveObjects(reader),
): Promise<Snapshot> {
  const steps = work.steps.filter(({ desired, action }) => desired || action === 'delete');
  const desired = steps.flatMap((step) => step.desired ?? []);
  live.prefetch(desired, { namespace: work.release.namespace, expected: true });
  return new Map(await Promise.all(steps.map(async (step) => [step, await live.get(step.ref)] as const)));
}

export function observationsBetween(before: Snapshot, after: Snapshot): Observation[] {
  return [...after].flatMap(([step, live]) => {
    const { desired, rules } = step;
    return desired && rules ? [{ desired, rules, before: before.get(step), after: live }] : [];
  });
}

/** The work that is left once the pre- hooks have run, against the cluster as they left it. */
export async function workAfterPreHooks(work: ReleaseWork, reader: ClusterReader): Promise<ReleaseWork> {
  const live = new LiveObjects(reader);
  const after = await takeSnapshot(work, reader, live);
  const before = new Map(work.steps.map((step) => [step, step.live]));
  const state = withHookChanges(work.state, observationsBetween(before, after), { by: 'chart', time: 'before' });
  // What comes from crds/ was written before the hooks.
  const isOutdated = (step: ObjectStep) => step.origin === 'manifest' && !sameContent(step.live, after.get(step));
  return planAfterHooks({ ...work, state }, { outdated: new Set([...after.keys()].filter(isOutdated)), live }, reader);
}

/** The release's state, with what has changed since the snapshot from before the post- hooks. */
export async function stateAfterPostHooks(
  work: ReleaseWork,
  before: Snapshot,
  reader: ClusterReader,
): Promise<ReleaseState> {
  const observations = observationsBetween(before, await takeSnapshot(work, reader));
  return withHookChanges(work.state, observations, { by: 'chart', time: 'after' });
}
