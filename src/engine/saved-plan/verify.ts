import { KeelsonError } from '../../core/errors.js';
import { formatRef } from '../../core/model/object.js';
import { maskPlan } from '../../mask/plan.js';
import { NOT_UNDONE } from '../../plan/changes/partial-rollback.js';
import { digestChanges } from '../plan/digest.js';
import { internalsOf, type PlanInternals, type PreparedPlan } from '../plan/prepared-plan.js';
import { releaseHasChanges } from '../plan/to-public.js';
import type { PlannedRelease } from '../plan/types.js';
import { FreshValues } from '../render/fresh-values.js';
import { comparePlans } from './compare.js';
import { parseSavedPlan, type SavedPlan } from './parse.js';

const UNSEEN_DIFFERENCE = 'something that the plan does not show differs: a secret, a hook, or an edit by hand';

/** The digest is slow on purpose. A plan that was checked before the user confirmed it is not checked again. */
const accepted = new WeakMap<PlanInternals, unknown>();

/** Throws, saying what differs, unless the plan that was just made is the one that was reviewed. */
export function checkReviewed(prepared: PreparedPlan, reviewed: unknown): Promise<void> {
  return verifySavedPlan(internalsOf(prepared), reviewed);
}

export async function verifySavedPlan(internals: PlanInternals, reviewed: unknown): Promise<void> {
  if (accepted.has(internals) && accepted.get(internals) === reviewed) return;
  const saved = parseSavedPlan(reviewed);
  const differences = await differencesFrom(saved, internals);
  if (differences.length > 0) {
    const { secrets } = internals.runtime;
    const refused = unforeseenRefusals(saved, internals);
    const rights = refused.length > 0 ? ', with rights that allow a dry run,' : '';
    throw new KeelsonError('plan-outdated', 'the saved plan no longer holds, so nothing was written', {
      hint: `make the plan again${rights} and have it reviewed`,
      problems: [...differences, ...refused].map((text) => ({
        severity: 'error',
        code: 'plan-differs',
        message: secrets.maskText(text),
      })),
    });
  }
  accepted.set(internals, reviewed);
}

/** Changes that a rollback cannot undo, and that the saved plan missed because it had no dry run. Another read-only plan would miss them too. */
function unforeseenRefusals(saved: SavedPlan, { unmasked }: PlanInternals): string[] {
  const objects = saved.releases.flatMap((release) => release.objects);
  const unverified = objects.filter(({ verification }) => verification === 'unavailable').map(formatRef);
  return unmasked.problems
    .filter(({ code, object = '' }) => code === NOT_UNDONE && unverified.includes(object))
    .map(({ message }) => message);
}

async function differencesFrom(
  saved: SavedPlan,
  { unmasked, stackChanges, runtime }: PlanInternals,
): Promise<string[]> {
  const { releases } = stackChanges;
  const fresh = new FreshValues(releases);
  const compareWith = (plan: unknown) => comparePlans(saved, parseSavedPlan(plan), fresh);

  // The saved plan may have been made with --show-secrets, but the message may quote only the masked plan.
  const shown = compareWith(maskPlan(unmasked, runtime.secrets));
  const isCertain = ({ certain }: { certain: boolean }) => certain;
  const differs = shown.some(isCertain) && compareWith(unmasked).some(isCertain);
  if (!differs && (await sameDigest(saved, releases))) return [];
  return shown.length > 0 ? shown.map(({ text }) => text) : [UNSEEN_DIFFERENCE];
}

async function sameDigest({ secretDigest }: SavedPlan, releases: PlannedRelease[]): Promise<boolean> {
  if (!secretDigest) return !releases.some(releaseHasChanges);
  return (await digestChanges(releases, secretDigest.salt)).digest === secretDigest.digest;
}
