import type { ReleaseReason } from '../../core/model/plan.js';
import { hooksFor } from '../../plan/hooks/hooks.js';
import type { ObjectChange } from '../../plan/object-change.js';
import { causeOf, fieldChangesOf } from '../../plan/object-change.js';
import type { ReleaseChangeSet } from '../../plan/types.js';
import { sameChart } from '../../render/stable-values/recorded-chart.js';
import type { RenderResult, Renewal } from '../../render/types.js';
import type { PlannedRelease } from './types.js';

const CONFIG_REASONS: ReleaseReason[] = ['new', 'chart', 'values'];

/**
 * Says which generated values a new revision renews. It takes two plans that both keep every generated value. One was
 * rendered as the last revision, and shows whether the config changed. The other was rendered as the next revision, and
 * shows which hooks run.
 */
export function renewalFor(asLast: PlannedRelease, { changeSet, render }: PlannedRelease): Renewal | undefined {
  if (changeSet.action === 'none' || !changeSet.records.last || !render?.generated.renewable) return undefined;
  const isDue = (manifest: string) => changeSet.hooks.some(({ hook }) => hook.manifest === manifest);
  const doneHooks = hooksFor(changeSet.action, render.rendered).flatMap(({ hook }) =>
    isDue(hook.manifest) ? [] : hook,
  );
  return { configChanged: hasOtherConfig(asLast.changeSet, asLast.render ?? render), doneHooks };
}

function hasOtherConfig({ reasons, objectChanges, records }: ReleaseChangeSet, render: RenderResult): boolean {
  if (reasons.some((reason) => CONFIG_REASONS.includes(reason))) return true;
  // The pods may not have restarted for a revision that failed.
  if (records.last?.status !== 'deployed') return true;
  if (!reasons.includes('manifest') && !reasons.includes('hooks')) return false;
  const recorded = records.last?.chart;
  if (recorded?.templates && !sameChart(render.rendered.chart, recorded)) return true;
  // A password that was rotated by hand or regenerated changes the manifest too.
  if (reasons.includes('generated') || render.generated.followsEdits) return false;
  const isWritten = (change: ObjectChange) =>
    causeOf(change) === 'config' || fieldChangesOf(change).some(({ cause }) => cause === 'config');
  return reasons.includes('hooks') || objectChanges.some(isWritten);
}
