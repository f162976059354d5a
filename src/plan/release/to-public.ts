import type { ObjectPlan, ReleasePlan } from '../../core/model/plan.js';
import { formatRelease } from '../../core/model/release.js';
import { contentOf } from '../../objects/content.js';
import type { ObjectChange, ReleaseChangeSet } from '../types.js';
import { chartName, currentRevision } from './reasons.js';

/** The part of the work that people read. It is not masked yet. */
export function toReleasePlan(changeSet: ReleaseChangeSet): ReleasePlan {
  const { release, context, action, reasons, records, content, values, kept } = changeSet;
  const current = currentRevision(records);
  const chart = { ...(current && { before: chartName(current) }), ...(content && { after: chartName(content) }) };
  return {
    name: release.name,
    namespace: release.namespace,
    context,
    action,
    reasons,
    ...((current || content) && { chart }),
    ...(records.last && { lastRevision: { number: records.last.number, status: records.last.status } }),
    ...(changeSet.rollbackTo !== undefined && { rollbackTo: changeSet.rollbackTo }),
    ...(values.length > 0 && { values }),
    hooks: changeSet.hooks.map(({ event, hook: { kind, name, weight } }) => ({
      type: 'chart',
      event,
      kind,
      name,
      weight,
    })),
    objects: changeSet.objectChanges.flatMap(toObjectPlan),
    ...(kept.length > 0 && { kept }),
  };
}

function toObjectPlan(change: ObjectChange): ObjectPlan[] {
  const { ref, action, verification, changes, desired, cause, from } = change;
  if (action === 'none') return [];
  return [
    {
      ...ref,
      action,
      verification,
      changes,
      ...(action === 'create' && desired && { body: contentOf(change.restores ?? desired, desired) }),
      ...(cause && { cause }),
      ...(from && { from: formatRelease(from) }),
      ...(change.restartsPods && { restartsPods: true }),
      ...(change.dataLoss && { losesData: true }),
    },
  ];
}

/** The objects that the release has and that stay as they are. */
export function countUnchanged({ objectChanges }: ReleaseChangeSet): number {
  return objectChanges.filter(({ action, desired }) => action === 'none' && desired).length;
}
