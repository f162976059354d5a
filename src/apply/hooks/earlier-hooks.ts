// A run that was killed may have left a hook's Job running. To stop a migration halfway, or to run two at once, may do
// more harm than to run none.

import { groupBy } from '../../core/collections.js';
import { objectAt } from '../../core/data/json.js';
import { hasCode, KeelsonError } from '../../core/errors.js';
import { formatRef, type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { isHookObject, ownerOf, sameRelease } from '../../objects/ownership.js';
import { containerStatusesOf, runsToCompletion } from '../../objects/workloads.js';
import type { HookedRelease } from '../../plan/hooks/hooks.js';
import { markedOwnerOf } from '../../plan/safety/hook-owner.js';
import type { PlannedHook } from '../../plan/types.js';
import type { ReleaseApplyContext } from '../context.js';
import { podsOf } from '../wait/pods.js';
import { completionOf } from '../wait/readiness.js';
import { waitUntilComplete } from '../wait/wait.js';

/**
 * Waits until the Jobs and Pods from an earlier run of these hooks have ended. Call it before any hook runs, because a
 * hook may replace the ServiceAccount that they use.
 */
export async function waitForEarlierHooks(
  context: ReleaseApplyContext,
  hooks: PlannedHook[],
  hookedRelease: HookedRelease,
): Promise<void> {
  for (const object of await findEarlierHooks(context, hooks, hookedRelease)) {
    if (!(await isStillRunning(context, object))) continue;
    try {
      await waitUntilComplete(context, [object]);
    } catch (error) {
      // How it ended does not matter: the hook runs again.
      if (!(error instanceof KeelsonError) || context.signal?.aborted) throw error;
      const live = await context.client.get(refOf(object));
      if (!live || !(await isStillRunning(context, live))) continue;
      if (!hasCode(error, 'not-ready') && !hasCode(error, 'wait-timeout')) throw error;
      const message = `${formatRef(refOf(object))} from an earlier run is still running after ${context.timeout} s`;
      throw new KeelsonError('hook-running', message, {
        hint: `run the command again once it has ended, or delete the ${object.kind} if it hangs`,
        cause: error,
      });
    }
  }
}

/**
 * Finds the Jobs and Pods that have the names of these hooks. Since names may be generated, it also finds the release's
 * other Jobs and Pods of the same event.
 */
async function findEarlierHooks(
  { client }: ReleaseApplyContext,
  hooks: PlannedHook[],
  hookedRelease: HookedRelease,
): Promise<KubeObject[]> {
  const refs = hooks.flatMap(({ objects }) => objects.filter(runsToCompletion).map(refOf));
  const recorded = hookedRelease.records.active.flatMap(({ hooks }) => hooks);
  const isEarlierHook = (live: KubeObject) => {
    if (refs.some((ref) => objectKey(ref) === objectKey(refOf(live)))) return isHookObject(live) || !ownerOf(live);
    const events = live.metadata.annotations?.['helm.sh/hook'] ?? '';
    if (!hooks.some(({ event }) => events.includes(event))) return false;
    const owner = markedOwnerOf(live);
    // Helm does not mark a hook's object with its release.
    if (!owner) return recorded.some(({ kind, name }) => kind === live.kind && name === live.metadata.name);
    return sameRelease(owner, hookedRelease.release);
  };
  const places = groupBy(refs, ({ kind, namespace }) => `${kind}/${namespace}`);
  const lists = [...places.values()].map(async (group) => {
    const [first] = group;
    if (!first) return [];
    const { apiVersion, kind, namespace } = first;
    const listed = await client.list({ apiVersion, kind, namespace }).catch(unlessForbidden);
    if (listed) return listed.items;
    const found = await Promise.all(group.filter(({ name }) => name).map((ref) => client.get(ref)));
    return found.filter((live) => live !== undefined);
  });
  return (await Promise.all(lists)).flat().filter(isEarlierHook);
}

/** A hook that cannot start, or that keeps crashing, does not count as running: the new run is meant to replace it. */
async function isStillRunning({ client }: ReleaseApplyContext, object: KubeObject): Promise<boolean> {
  if (object.metadata.deletionTimestamp || completionOf(object).state !== 'progressing') return false;
  const pods = await podsOf(client, object).catch(unlessForbidden);
  return pods?.current.some(isRunning) ?? true;
}

function isRunning(pod: KubeObject): boolean {
  return containerStatusesOf(pod).some((status) => objectAt(status, 'state', 'running'));
}
