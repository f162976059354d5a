import type { ObjectPlan, ReleasePlan } from '../../core/model/plan.js';
import { formatRelease } from '../../core/model/release.js';
import { contentOf } from '../../objects/content.js';
import type { ObjectStep, ReleaseWork } from '../types.js';
import { chartName, currentRevision } from './reasons.js';

/** The part of the work that people read. It is not masked yet. */
export function toReleasePlan(work: ReleaseWork): ReleasePlan {
  const { release, context, action, reasons, records, content, values, kept } = work;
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
    ...(work.rollbackTo !== undefined && { rollbackTo: work.rollbackTo }),
    ...(values.length > 0 && { values }),
    hooks: work.hooks.map(({ event, hook: { kind, name, weight } }) => ({ type: 'chart', event, kind, name, weight })),
    objects: work.steps.flatMap(toObjectPlan),
    ...(kept.length > 0 && { kept }),
  };
}

function toObjectPlan(step: ObjectStep): ObjectPlan[] {
  const { ref, action, verification, changes, desired, cause, from } = step;
  if (action === 'none') return [];
  return [
    {
      ...ref,
      action,
      verification,
      changes,
      ...(action === 'create' && desired && { body: contentOf(step.restores ?? desired, desired) }),
      ...(cause && { cause }),
      ...(from && { from: formatRelease(from) }),
      ...(step.restartsPods && { restartsPods: true }),
      ...(step.dataLoss && { losesData: true }),
    },
  ];
}

/** The objects that the release has and that stay as they are. */
export function countUnchanged({ steps }: ReleaseWork): number {
  return steps.filter(({ action, desired }) => action === 'none' && desired).length;
}
