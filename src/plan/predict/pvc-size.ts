// A volume cannot shrink, so a PVC that is larger than its manifest says keeps its size.
import { cloneJson, getAt, type Json, objectAt, stringAt } from '../../core/data/json.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import { isKind } from '../../objects/kinds.js';
import { amountOf } from '../../objects/quantity.js';
import { sizeOf } from '../../objects/storage.js';
import { mergeObject } from '../merge/merge.js';
import type { ExistingPrediction } from '../prediction.js';
import { objectWarning } from '../problems.js';
import type { DryRunContext, Update } from './dry-run.js';
import { predictUpdate } from './update.js';

export const SIZE_PATH = 'spec.resources.requests.storage';

export function withSize(pvc: KubeObject, storage: Json | undefined): KubeObject {
  const copy = cloneJson(pvc);
  Object.assign(objectAt(copy, 'spec', 'resources', 'requests') ?? {}, { storage });
  return copy;
}

/** False if either is not a quantity. The server reports that error. */
export function isSmaller(size: Json | undefined, than: Json | undefined): boolean {
  const [one, other] = [amountOf(size), amountOf(than)];
  return one !== undefined && other !== undefined && one < other;
}

/** Whether writing the manifest would ask a bound PVC to shrink. */
export function wouldShrink({ live, desired, rules }: Update): boolean {
  if (!isKind(live, 'PersistentVolumeClaim') || stringAt(live, 'status', 'phase') !== 'Bound') return false;
  return isSmaller(sizeOf(mergeObject(live, desired, rules).merged), sizeOf(live));
}

/** Predicts the update of a PVC that `wouldShrink`: the size stays, and all other changes are made. */
export async function predictKeepingSize(
  update: Update,
  dryRunContext: DryRunContext,
): Promise<ExistingPrediction | undefined> {
  const { live, desired } = update;
  // Newer servers let a request be lowered while the volume is still smaller, which is the way out of a failed resize.
  if (isSmaller(getAt(live, 'status', 'capacity', 'storage'), sizeOf(desired))) {
    const lowered = await predictUpdate(update, dryRunContext);
    if (lowered?.action !== 'replace') return lowered;
  }
  const prediction = await predictUpdate({ ...update, desired: withSize(desired, sizeOf(live)) }, dryRunContext);
  // A PVC that is replaced for another reason is new, so it gets the manifest's size.
  if (prediction?.action === 'replace') return predictUpdate(update, dryRunContext);
  const warning = sizeKeptWarning(live, sizeOf(desired));
  return prediction && { ...prediction, problems: [...prediction.problems, warning] };
}

export function sizeKeptWarning(pvc: KubeObject, wanted: Json | undefined) {
  return objectWarning(refOf(pvc), {
    code: 'claim-size-kept',
    path: SIZE_PATH,
    text: `stays at ${sizeOf(pvc)} though the manifest asks for ${wanted}, since a volume cannot shrink`,
    hint: `set the size to ${sizeOf(pvc)} in the chart or its values; for a smaller volume, copy the data to a new PVC`,
  });
}
