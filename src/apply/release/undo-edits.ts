// Separates what a failed run changed from what others changed, so that the undo reverts only the run's own changes.

import { formatPath, type PathStep, stepsOf } from '../../core/data/field-path.js';
import { cloneJson, jsonEqual } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import { isKind } from '../../objects/kinds.js';
import { graft, removeAt, valueAt } from '../../objects/paths.js';
import { changesBetween } from '../../plan/merge/changes.js';
import type { FieldRules } from '../../plan/merge/field-rules.js';
import { mergeObject } from '../../plan/merge/merge.js';
import type { ObjectChange, PredictedChange } from '../../plan/object-change.js';
import { isPredicted } from '../../plan/object-change.js';
import { SIZE_PATH } from '../../plan/predict/pvc-size.js';

/** What the failed run did to one object. */
export interface ObjectHistory {
  /** The change as it was planned before any hook ran. */
  planned: ObjectChange;
  /** The change as it was carried out, and the object after it. Absent if the run did not get that far. */
  written?: { change: ObjectChange; object: KubeObject };
  /** Whether the run's hooks may have changed it since. */
  hooksRanLast: boolean;
}

export interface KeptEdits {
  /** The earlier revision's object, with those edits in it. */
  object: KubeObject;
  paths: string[];
}

/**
 * The edits by others that a plain rollback would lose: those from before the run, even if the run overwrote them, and
 * those that were made while it ran.
 */
export function editsToKeep(rollback: PredictedChange, history: ObjectHistory): KeptEdits | undefined {
  const { desired, rules, live, predicted } = rollback;
  const { planned, written } = history;
  // A value in a Secret may be in use already, so it stays whether a hook or an earlier failure put it there.
  const isSecret = isKind(rollback.ref, 'Secret');
  const before = (isSecret ? written?.change.live : undefined) ?? planned.live;
  if (!before) return undefined;
  const after = written?.object ?? predictedOf(planned);
  const earlierFailures = isSecret ? [] : rules.previous.slice(1, -1);
  const now = isSecret || !history.hooksRanLast ? live : undefined;

  const object = cloneJson(desired);
  const candidates = new Set([before, now].flatMap((one) => (one ? pathsThatDiffer(one, desired, rules) : [])));
  const paths = [...candidates].filter((text) => {
    const path = stepsOf(text);
    const agree = (a?: KubeObject, b?: KubeObject) => jsonEqual(valueAt(a, path), valueAt(b, path));
    const source = now && !agree(now, before) && !agree(now, after) ? now : before;
    const isAsIn = (failure?: KubeObject) =>
      failure && !pathsThatDiffer(source, failure, rules).some((other) => overlap(stepsOf(other), path));
    // What an earlier failed revision left is not an edit to keep: the release returns to the last revision that
    // succeeded.
    if (agree(source, predicted) || earlierFailures.some(isAsIn)) return false;
    // The plan of the undo keeps a PVC's size by itself, and says why.
    if (text === SIZE_PATH && isKind(rollback.ref, 'PersistentVolumeClaim')) return false;
    copyField(object, source, path);
    return true;
  });
  return paths.length > 0 ? { object, paths } : undefined;
}

function predictedOf(change: ObjectChange): KubeObject | undefined {
  if (isPredicted(change)) return change.predicted;
  return change.action === 'skip' ? change.live : undefined;
}

/** The fields of controllers and the server's defaults are left out. */
function pathsThatDiffer(live: KubeObject, desired: KubeObject, rules: FieldRules): string[] {
  const reverting: FieldRules = { ...rules, drift: 'revert' };
  const { merged, keptDrift } = mergeObject(live, desired, reverting);
  const changes = changesBetween({ live, predicted: merged, desired }, reverting, { isLocal: true });
  return [...changes, ...keptDrift].map(({ path }) => path);
}

function overlap(a: PathStep[], b: PathStep[]): boolean {
  return formatPath(a.slice(0, b.length)) === formatPath(b.slice(0, a.length));
}

function copyField(target: KubeObject, source: KubeObject, path: PathStep[]): void {
  if (valueAt(source, path) !== undefined) graft(target, cloneJson(source), path);
  else removeAt(target, path);
}
