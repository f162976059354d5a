// A release with `installed: false` is normally uninstalled before the others are applied. This finds the exceptions.
import { awaitsController } from '../../apply/write/finalized.js';
import { groupBy } from '../../core/collections.js';
import type { Need } from '../../records/types.js';
import type { Release } from '../../stack/model.js';
import { claimOf, splitClaims } from '../runtime/claims.js';
import type { Run } from '../runtime/run.js';
import { checkTogether } from './cluster.js';
import { releaseHasChanges } from './to-public.js';
import type { PlannedRelease } from './types.js';

/**
 * Marks the uninstalls that must come after the upgrades of their round: an upgrade deletes an object with a finalizer,
 * and a release that is uninstalled may be its controller. The checks of the plan and apply both follow this mark.
 */
export function markLateUninstalls(
  planned: PlannedRelease[],
  rounds: Map<Release, number>,
  run: Run,
): PlannedRelease[] {
  const isLeaving = ({ target, intent }: PlannedRelease) =>
    target.declared !== undefined && intent.type === 'uninstall';
  const leaving = planned.filter((release) => isLeaving(release) && releaseHasChanges(release));
  if (leaving.length === 0) return planned;
  const roundOf = ({ target }: PlannedRelease) => target.declared && rounds.get(target.declared);
  // Only the check across releases shows which objects are handed over, and so are not deleted.
  const deleting = [...groupBy(planned, ({ target }) => run.clusters.clusterOf(target.context)).values()]
    .flatMap((releases) => checkTogether(releases, {}))
    .filter(({ intent, changeSet }) => intent.type !== 'uninstall' && changeSet.objectChanges.some(awaitsController));
  const isNeeded = (other: PlannedRelease) =>
    deleting.some((release) => roundOf(release) === roundOf(other) && mayNeed(release, other, run));
  // The uninstalls of one round may need each other, so all of them wait.
  const lateRounds = new Set(leaving.filter(isNeeded).map(roundOf));
  return planned.map((release) =>
    isLeaving(release) && lateRounds.has(roundOf(release))
      ? { ...release, changeSet: { ...release.changeSet, uninstallsLate: true } }
      : release,
  );
}

function mayNeed(release: PlannedRelease, { target }: PlannedRelease, run: Run): boolean {
  const isTarget = ({ name, namespace = target.namespace }: Need) =>
    name === target.name && namespace === target.namespace;
  return storedNeeds(release, run)?.some(isTarget) ?? true;
}

/** The `needs` that a release had when this stack last applied it, if they were stored. */
export function storedNeeds({ changeSet }: PlannedRelease, { runtime }: Run): Need[] | undefined {
  return splitClaims(changeSet.records.state, claimOf(runtime)).own.find(({ needs }) => needs)?.needs;
}
