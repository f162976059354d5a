import { jsonEqual } from '../../core/data/json.js';
import { groupBy } from '../../core/groups.js';
import { objectKey } from '../../core/model/object.js';
import type { FieldChange } from '../../core/model/plan.js';
import { exceedsShown } from '../hooks/existing-objects.js';
import type { ObjectStep, ReleaseWork } from '../types.js';

/**
 * Whether a new plan of a release does something that the approved one did not show. Doing less is no such thing, nor
 * is writing the approved manifest over the objects, given by `objectKey`, that the release's own hooks have changed.
 */
export function goesBeyond(replan: ReleaseWork, approved: ReleaseWork, changedByHooks?: ReadonlySet<string>): boolean {
  if (replan.action === 'none') return false;
  if (replan.action !== approved.action) return true;
  const hooks = new Set(approved.hooks.map(({ event, hook }) => `${event} ${hook.manifest}`));
  if (replan.hooks.some(({ event, hook }) => !hooks.has(`${event} ${hook.manifest}`))) return true;
  const shown = approved.hooks.flatMap(({ namesakes = [] }) => namesakes);
  if (replan.hooks.some(({ namesakes = [] }) => namesakes.some((step) => exceedsShown(step, shown)))) return true;
  const steps = new Map(approved.steps.map((step) => [objectKey(step.ref), step]));
  return replan.steps.some((step) => {
    const key = objectKey(step.ref);
    const shownStep = steps.get(key);
    return !(changedByHooks?.has(key) && writesSameObject(step, shownStep)) && stepGoesBeyond(step, shownStep);
  });
}

function writesSameObject({ action, dataLoss, desired }: ObjectStep, approved: ObjectStep | undefined): boolean {
  return (action === 'create' || action === 'update') && !dataLoss && jsonEqual(desired, approved?.desired);
}

function stepGoesBeyond(step: ObjectStep, approved: ObjectStep | undefined): boolean {
  if (step.action === 'none') return false;
  if (!approved || (step.dataLoss && !approved.dataLoss)) return true;
  // The old owner of a moving object may have passed it on already, which leaves an update.
  const isRestOfMove = approved.action === 'move' && step.action === 'update';
  if (step.action !== approved.action && !isRestOfMove) return true;
  if (step.action === 'create') return !jsonEqual(step.desired, approved.desired);
  if (step.origin !== 'hook' && step.live?.metadata.uid !== approved.live?.metadata.uid) return true;
  return unapprovedChange(step.changes, approved.changes) !== undefined;
}

/** The first change that is not among the approved ones, with the same values on both sides. */
export function unapprovedChange(
  changes: readonly FieldChange[],
  approved: readonly FieldChange[],
): FieldChange | undefined {
  const byPath = groupBy(approved, ({ path }) => path);
  return changes.find(
    ({ path, before, after }) =>
      !byPath.get(path)?.some((shown) => jsonEqual(shown.before, before) && jsonEqual(shown.after, after)),
  );
}
