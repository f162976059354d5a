// Decides whether a release needs a new revision, and why. See "What counts as a change" in the manual.
import { jsonEqual } from '../../core/data/json.js';
import type { Cause, ReleaseReason, ValueChange } from '../../core/model/plan.js';
import type { ReleaseContent } from '../../core/model/release.js';
import { expires } from '../../objects/workloads.js';
import type { ReleaseRecords, Revision } from '../../records/types.js';
import type { PlanContext } from '../context/context.js';
import { hooksDiffer } from '../hooks/hooks.js';
import { mergeObject } from '../merge/merge.js';
import type { ObjectChange } from '../object-change.js';
import { baseOf, causeOf, fieldChangesOf, isVisible, isWrite, takeoverOf } from '../object-change.js';

/** The last revision, unless the release is uninstalled and only its history is left. */
export function currentRevision({ last }: ReleaseRecords): Revision | undefined {
  return last?.status === 'uninstalled' ? undefined : last;
}

/** An install that never succeeded is still to be done, with its hooks. */
export function deployAction({ active }: ReleaseRecords): 'install' | 'upgrade' {
  return active.some(({ status }) => status === 'deployed' || status === 'superseded') ? 'upgrade' : 'install';
}

export function chartName({ chart: { metadata } }: ReleaseContent): string {
  return `${metadata.name}-${metadata.version}`;
}

/**
 * A Job that its TTL removed is not drift, and is no reason for a new revision. The same holds for an object that a
 * hook deleted. As under Helm, they are created again only if a revision is made for another reason.
 */
export function withoutExpiredJobs(objectChanges: readonly ObjectChange[]): ObjectChange[] {
  return objectChanges.map((change) => {
    if (change.action !== 'create') return change;
    const { cause, desired, rules } = change;
    const expired = expires(desired) && cause === 'drift' && jsonEqual(rules.previous[0], desired);
    return expired || rules.deletedByHook ? { ...baseOf(change), action: 'stay-deleted', desired, rules } : change;
  });
}

export function deployReasons(
  content: ReleaseContent,
  values: ValueChange[],
  objectChanges: ObjectChange[],
  context: PlanContext,
): ReleaseReason[] {
  const last = currentRevision(context.request.records);
  if (!last) return ['new'];
  const reasons: ReleaseReason[] = [];
  if (chartName(last) !== chartName(content)) reasons.push('chart');
  if (values.length > 0) reasons.push('values');
  // Changed objects and hooks are named as reasons only if no change of the chart or the values explains them.
  if (reasons.length === 0) {
    if (objectChanges.some((change) => hasCause(change, 'config')) || isRecordOutdated(objectChanges, context))
      reasons.push('manifest');
    if (hooksDiffer(last.hooks, content.hooks)) reasons.push('hooks');
  }
  if (objectChanges.some((change) => hasCause(change, 'drift'))) reasons.push('drift');
  if (last.status !== 'deployed') reasons.push('last-revision');
  return reasons;
}

function hasCause(change: ObjectChange, wanted: Cause): boolean {
  if (!isVisible(change)) return false;
  const causes = fieldChangesOf(change).map(({ cause }) => cause);
  // An object of the last revision that another release has taken is drift. Any other takeover comes from the config.
  const own = isWrite(change) && takeoverOf(change) ? (change.rules.previous[0] ? 'drift' : 'config') : causeOf(change);
  const fallback = causes.length === 0 ? 'config' : undefined;
  return (own ?? fallback) === wanted || causes.includes(wanted);
}

/**
 * Whether the manifest has changed in a way that needs no write. Either an object has left it and is kept or gone
 * already, or an edit by hand has been copied into the chart. Without a new revision, that would be reported as drift
 * for ever.
 */
function isRecordOutdated(objectChanges: ObjectChange[], { desired, previous: [recorded] }: PlanContext): boolean {
  if (!recorded || recorded === desired) return false;
  if (recorded.size !== desired.size || [...desired.keys()].some((key) => !recorded.has(key))) return true;
  return objectChanges.some((change) => {
    if (change.action !== 'unchanged' && change.action !== 'fix-ownership') return false;
    const { live, desired: object, rules } = change;
    const [last] = rules.previous;
    if (!last || jsonEqual(last, object)) return false;
    const [was, is] = [last, object].map((version) => mergeObject(live, version, rules).merged);
    return !jsonEqual(was, is);
  });
}
