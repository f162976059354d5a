import { getAt } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { isKind } from '../../objects/kinds.js';
import type { KeptField } from '../merge/merge-context.js';
import type { PredictedChange } from '../object-change.js';
import { objectWarning } from '../problems.js';

const REVERT = 'add it to the chart or its values, or remove it with --drift revert';
const REMOVE = 'add it to the chart or its values, or remove it by hand';
const KEPT: Record<KeptField['because'], { why: string; hint: string }> = {
  'keep-added': { why: 'is kept under --drift keep-added', hint: REVERT },
  inherited: { why: 'is kept, as it was there before keelson first wrote the object', hint: REVERT },
  'secret-key': { why: 'is kept, as it may be the only copy', hint: REMOVE },
  'namespace-metadata': { why: 'is kept, as other workloads may need it', hint: REMOVE },
  'keep-policy': { why: 'is kept, as it guards the object against deletion', hint: REMOVE },
};

/** The warnings about an object that stays in the release. `autoscaler` names the one that sets its replica count. */
export function objectWarnings(
  { ref, keptDrift, desired, live, rules }: PredictedChange,
  autoscaler?: string,
): Problem[] {
  const warnings = keptDrift.map(({ path, manager, time, because }) => {
    const by = [manager, time].filter(Boolean).join(', ');
    const text = `was added by hand${by && ` (${by})`} and ${KEPT[because].why}`;
    return objectWarning(ref, { code: 'drift-kept', path, text, hint: KEPT[because].hint });
  });
  if (autoscaler) {
    const text = `${autoscaler} scales it, so the live count stays`;
    const hint = 'leave `replicas` out of the chart while the workload is autoscaled';
    warnings.push(objectWarning(ref, { code: 'replicas-autoscaled', path: 'spec.replicas', text, hint }));
  }
  if (live && keepsOldCpuTarget(desired, rules.previous[0])) {
    const text = 'is left out, so the CPU target that was set through autoscaling/v1 stays';
    warnings.push(
      objectWarning(ref, {
        code: 'api-version-change',
        path: 'spec.metrics',
        text,
        hint: 'list the metrics that the autoscaler should use',
      }),
    );
  }
  const stuck = live && stuckField(desired, live, rules.previous[0]);
  if (stuck) {
    const text = 'is no longer rendered, but the server cannot unset it, so it stays';
    const hint = 'it goes only if the object is deleted and made anew';
    warnings.push(objectWarning(ref, { code: 'field-stays', path: `spec.${stuck}`, text, hint }));
  }
  return warnings;
}

/** The key of a field that the chart drops, but that the server keeps as if it had allocated the value itself. */
function stuckField(desired: KubeObject, live: KubeObject, previous: KubeObject | undefined): string | undefined {
  if (!isKind(desired, 'Service', 'PersistentVolumeClaim')) return undefined;
  const key = desired.kind === 'Service' ? 'clusterIP' : 'storageClassName';
  const [was, is, wanted] = [previous, live, desired].map((object) => getAt(object, 'spec', key));
  return was && was === is && !wanted && getAt(desired, 'spec', 'type') !== 'ExternalName' ? key : undefined;
}

function keepsOldCpuTarget(desired: KubeObject, previous: KubeObject | undefined): boolean {
  if (!isKind(desired, 'HorizontalPodAutoscaler') || previous?.apiVersion === desired.apiVersion) return false;
  return getAt(previous, 'spec', 'targetCPUUtilizationPercentage') !== undefined && !getAt(desired, 'spec', 'metrics');
}
