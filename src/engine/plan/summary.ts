import type { PlanSummary, ReleasePlan } from '../../core/model/plan.js';

export function summarise(releases: ReleasePlan[], unchanged: number): PlanSummary {
  const summary = { create: 0, update: 0, replace: 0, delete: 0, unchanged };
  for (const { action } of releases.flatMap(({ objects }) => objects)) {
    summary[action === 'adopt' || action === 'move' ? 'update' : action]++;
  }
  return summary;
}
