// Keeps a stack's claim on a release up to date.
import { jsonEqual } from '../../core/data/json.js';
import { readRecords } from '../../records/history.js';
import { saveState } from '../../records/state.js';
import type { Claim, Need, ReleaseState } from '../../records/types.js';
import type { Release } from '../../stack/model.js';
import type { PlannedRelease } from '../plan/types.js';
import { claimOf, sameClaim, splitClaims } from '../runtime/claims.js';
import { underLock } from '../runtime/lease.js';
import type { Run } from '../runtime/run.js';
import { idOf, type Target } from '../runtime/targets.js';

/** The claims of a release once this stack has deployed it. */
export function claimsAfterDeploy({ declared }: Target, state: ReleaseState | undefined, run: Run): Claim[] {
  const claim = claimOf(run.runtime);
  const claims = state?.claims ?? [];
  if (!claim || !declared) return claims;
  const own = { ...claim, needs: needsOf(declared, run) };
  const at = claims.findIndex((other) => sameClaim(other, claim));
  return at === -1 ? [...claims, own] : claims.with(at, own);
}

function needsOf(declared: Release, { runtime, clusters }: Run): Need[] {
  const contextOf = ({ context }: Release) => context ?? clusters.kubeconfig.currentContext;
  return runtime.graph.needsOf(declared).map((needed) => ({
    name: needed.name,
    namespace: needed.namespace,
    context: contextOf(needed) === contextOf(declared) ? undefined : contextOf(needed),
  }));
}

/**
 * A named stack claims even a release that it has nothing to do to, or another environment that shares the release
 * could prune it from under this one. And it gives up its claim on a release that stays only for the others.
 */
export async function updateClaims(planned: PlannedRelease, run: Run): Promise<void> {
  const { target, changeSet } = planned;
  if (!changedClaims(planned, run)) return;
  await underLock(target, run, async () => {
    const records = await readRecords(run.clusters.client(target.context).reader, idOf(target));
    await updateClaimsUnderLock({ ...planned, changeSet: { ...changeSet, records } }, run);
  });
}

export async function updateClaimsUnderLock(planned: PlannedRelease, run: Run): Promise<void> {
  const { last, state } = planned.changeSet.records;
  const claims = changedClaims(planned, run);
  if (last && claims) await saveState(run.clusters.client(planned.target.context), last, { ...state, claims });
}

/** What to store for a release that needs no change, or `undefined` if its claims are right. */
function changedClaims({ target, intent, changeSet }: PlannedRelease, run: Run): Claim[] | undefined {
  const { state } = changeSet.records;
  if (intent.type === 'uninstall') {
    const { own, foreign } = splitClaims(state, claimOf(run.runtime));
    // The last claim stays, so that the release is still reported.
    return own.length > 0 && foreign.length > 0 ? foreign : undefined;
  }
  const claims = claimsAfterDeploy(target, state, run);
  // That a release needs nothing is not worth a write of its own.
  const spelled = (all: Claim[]) =>
    all.map(({ needs = [] }) => needs.map(({ name, namespace = '', context = '' }) => [context, namespace, name]));
  return intent.type === 'deploy' && !jsonEqual(spelled(claims), spelled(state?.claims ?? [])) ? claims : undefined;
}
