// A rollback undoes all that can be undone, and says what stays.
import { formatRef } from '../../core/model/object.js';
import { formatRelease } from '../../core/model/release.js';
import { isError, type Problem } from '../../core/problem.js';
import type { PlanContext } from '../context/context.js';
import type { FieldRules } from '../merge/field-rules.js';
import type { ChangeBase, LeaveChange, ObjectChange, SkipChange } from '../object-change.js';
import { baseOf, isRendered, isVisible } from '../object-change.js';
import { predict } from '../predict/predict.js';
import type { Prediction } from '../prediction.js';
import { objectWarning } from '../problems.js';
import type { ReleaseChangeSet } from '../types.js';
import { changeFromPrediction } from './new-change.js';

/** The code of a warning about something that a rollback leaves as it is. */
export const NOT_UNDONE = 'not-undone';

/** The errors for a change that the cluster refuses to undo, whatever the consents are. */
const REFUSALS = ['object-refused', 'invalid-object'];
/** The errors for a change that would destroy data, or remove it from other objects. */
const LOSSES = ['data-loss', 'crd-drops-stored-version', 'crd-drops-field'];

/**
 * Plans each refused update again with only the fields that the cluster accepts. If that leaves nothing to do, the
 * errors stay, so that a rollback that changes nothing does not look like a success.
 */
export async function withoutRefusedFields(
  objectChanges: ObjectChange[],
  context: PlanContext,
): Promise<ObjectChange[]> {
  const narrowed = await Promise.all(objectChanges.map((change) => acceptedPartOf(change, context)));
  return narrowed.some(isVisible) ? narrowed : objectChanges;
}

async function acceptedPartOf(change: ObjectChange, context: PlanContext): Promise<ObjectChange> {
  const refusal = change.problems.find((problem) => isError(problem) && REFUSALS.includes(problem.code));
  if (!refusal || change.action !== 'update') return change;
  const { desired, live, rules, ref } = change;
  const { reader } = context;

  let staying = change.changes.map(({ path }) => path);
  const attempt = (paths: string[]) => predict({ desired, live, rules: holding(rules, paths) }, { reader });
  let best = await attempt(staying);
  if (!isAccepted(best)) return change;
  // A refusal may not name its field, so each field is tried. A refused one may be accepted after another is rolled
  // back.
  for (let count = Number.POSITIVE_INFINITY; staying.length < count; ) {
    count = staying.length;
    for (const path of staying) {
      const others = staying.filter((other) => other !== path);
      const prediction = await attempt(others);
      if (isAccepted(prediction)) [best, staying] = [prediction, others];
    }
  }
  const text = `${staying.join(', ')} cannot be rolled back (${withoutName(refusal)})`;
  const problems = [...best.problems, objectWarning(ref, { code: NOT_UNDONE, text })];
  const provisional = change.provisional || best.provisional;
  return changeFromPrediction(
    { ...change, rules: holding(rules, staying) },
    { ...best, provisional, problems },
    context,
  );
}

function holding(rules: FieldRules, paths: string[]): FieldRules {
  return { ...rules, ignore: [...rules.ignore, ...paths.map((path) => ({ path }))] };
}

function isAccepted({ action, problems }: Prediction): boolean {
  return action !== 'create' && action !== 'replace' && !problems.some(isError);
}

/**
 * For a rollback: leaves alone the objects whose change would lose data without consent. Call it after
 * `checkAcrossReleases`.
 */
export function withoutLosses(changeSet: ReleaseChangeSet): ReleaseChangeSet {
  if (changeSet.action !== 'rollback') return changeSet;
  const narrowed = withoutBlockedChanges(changeSet, ({ code }) => LOSSES.includes(code));
  return narrowed.objectChanges.some(isVisible) ? narrowed : changeSet;
}

/** Removes the changes that the counted errors block. Each error becomes a warning that the object stays as it is. */
export function withoutBlockedChanges(
  changeSet: ReleaseChangeSet,
  counts: (error: Problem) => boolean,
): ReleaseChangeSet {
  const errors = changeSet.problems.filter((problem) => isError(problem) && counts(problem));
  const warnings: Problem[] = [];
  const objectChanges = changeSet.objectChanges.map((change): ObjectChange => {
    const error = errors.find(({ object }) => object === formatRef(change.ref));
    if (!error) return change;
    const hint = error.hint?.replace(/^to keep it, [^;]*; /, '');
    const warning = objectWarning(change.ref, {
      code: NOT_UNDONE,
      text: `stays as it is (${withoutName(error)})`,
      hint,
    });
    warnings.push({ ...warning, release: formatRelease(changeSet.release), context: changeSet.context });
    return untouched(change);
  });
  const isMoot = (problem: Problem) => warnings.some(({ object }) => object === problem.object);
  const revise = (problems: Problem[]) => [...problems.filter((problem) => !isMoot(problem)), ...warnings];
  return { ...changeSet, objectChanges, findings: revise(changeSet.findings), problems: revise(changeSet.problems) };
}

function untouched(change: ObjectChange): SkipChange | LeaveChange {
  const base: ChangeBase = { ...baseOf(change), verification: 'skipped', withoutRights: false, problems: [] };
  return isRendered(change) ? { ...base, action: 'skip', desired: change.desired } : { ...base, action: 'leave' };
}

function withoutName({ message, object }: Problem): string {
  return message.replace(`${object}: `, '');
}
