// Just before a hook runs, checks the objects that already have its names.
import { KeelsonError } from '../../core/errors.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import { sameContent } from '../../objects/content.js';
import { exceedsShown, successorProblems } from '../../plan/hooks/existing-objects.js';
import { type HookedRelease, planHooksAlone } from '../../plan/hooks/hooks.js';
import type { PlannedHook } from '../../plan/types.js';
import type { ReleaseApplyContext } from '../context.js';
import { unlessKindIsGone } from '../wait/wait.js';
import { outdatedPlanError } from '../write/retry.js';

/**
 * The objects that the hook is about to overwrite or delete. If the plan did not see one as it is now, and this run has
 * not `created` it, it is checked again. The run stops if it needs a consent that the plan did not show.
 */
export async function readExistingObjects(
  context: ReleaseApplyContext,
  plannedHook: PlannedHook,
  hookedRelease: HookedRelease,
  created: readonly KubeObject[],
): Promise<KubeObject[]> {
  const named = plannedHook.objects.filter(({ metadata }) => metadata.name);
  const found = await Promise.all(named.map((object) => context.client.get(refOf(object)).catch(unlessKindIsGone)));
  const existingObjects = found.filter((live) => live !== undefined);
  const isCreated = (live: KubeObject) => created.some(({ metadata }) => metadata.uid === live.metadata.uid);
  const isPlanned = (live: KubeObject) =>
    plannedHook.existingObjects.some((planned) => sameContent(planned.live, live));
  if (existingObjects.every((live) => isCreated(live) || isPlanned(live))) return existingObjects;

  const now = (await planHooksAlone([plannedHook], hookedRelease, context.client.reader)).flatMap(
    (one) => one.existingObjects,
  );
  const surprise = now.find((one) => !isCreated(one.live) && exceedsShown(one, plannedHook.existingObjects));
  if (surprise) throw outdatedPlanError(surprise, surprise.takeover ? "became someone else's" : 'came to hold data');
  return now.map(({ live }) => live);
}

/** Throws if the hook would delete an object that holds data or is not ours, and could not create it again. */
export async function checkSuccessors(
  { client }: ReleaseApplyContext,
  plannedHook: PlannedHook,
  existingObjects: KubeObject[],
): Promise<void> {
  for (const planned of plannedHook.existingObjects) {
    const live = existingObjects.find(({ metadata }) => metadata.uid === planned.live.metadata.uid);
    if (!live) continue;
    const [problem] = await successorProblems({ ...planned, live }, plannedHook, client.reader, 'apply');
    if (problem) throw new KeelsonError(problem.code, problem.message, { hint: problem.hint });
  }
}
