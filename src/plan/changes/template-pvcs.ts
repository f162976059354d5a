// A StatefulSet uses its volumeClaimTemplates only for PVCs that do not exist yet. This file plans the PVCs that exist.
import { getAt, type JsonObject, jsonEqual, objectsAt, stringAt } from '../../core/data/json.js';
import { formatRef, type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import type { FieldChange } from '../../core/model/plan.js';
import type { Problem } from '../../core/problem.js';
import { ownerOf } from '../../objects/ownership.js';
import { PVC, sizeOf } from '../../objects/storage.js';
import type { PlanContext } from '../context/context.js';
import type { GrowPvcChange, LeaveChange, ObjectChange, PredictedChange } from '../object-change.js';
import { dryRun } from '../predict/dry-run.js';
import { isSmaller, SIZE_PATH, sizeKeptWarning, withSize } from '../predict/pvc-size.js';
import type { Write } from '../prediction.js';
import { objectWarning } from '../problems.js';
import { pvcsMadeBy } from '../safety/dependents.js';
import { changeBase } from './new-change.js';

/** The fields of a template that cannot be changed in an existing PVC. */
const FIXED_FIELDS = ['storageClassName', 'accessModes', 'volumeMode'];

/** A change for each existing PVC of a StatefulSet that is created or replaced. */
export async function planTemplatePvcs(set: PredictedChange, context: PlanContext): Promise<ObjectChange[]> {
  const { action, desired, live, ref } = set;
  if (action !== 'create' && action !== 'replace') return [];
  const templates = objectsAt(desired, 'spec', 'volumeClaimTemplates');
  if (templates.length === 0) return [];
  if (live && !(await context.lists.list(PVC, ref.namespace))) {
    const text = 'its existing PVCs stay as they are, since your rights do not allow listing PVCs';
    const hint = 'if a volumeClaimTemplate grows, grow its PVCs by hand';
    context.problems.push(objectWarning(ref, { code: 'claim-stays', text, hint }));
  }
  const objectChanges = (await pvcsMadeBy(desired, context.lists)).map(async (listed) => {
    // A PVC that a release renders itself follows that release's manifest.
    if (ownerOf(listed) || context.desired.has(objectKey(refOf(listed)))) return [];
    const pvc = await context.reader.get(refOf(listed));
    const stem = listed.metadata.name.replace(/-\d+$/, '');
    const template = templates.find((one) => `${stringAt(one, 'metadata', 'name')}-${ref.name}` === stem);
    if (!pvc || !template || pvc.metadata.deletionTimestamp) return [];
    const change = await planSize(pvc, template, set, context);
    return [{ ...change, problems: [...change.problems, ...fixedFieldWarnings(pvc, template, set)] }];
  });
  return (await Promise.all(objectChanges)).flat();
}

async function planSize(
  pvc: KubeObject,
  template: JsonObject,
  set: PredictedChange,
  context: PlanContext,
): Promise<GrowPvcChange | LeaveChange> {
  const change = { ...changeBase(pvc, 'statefulset', context), action: 'leave' as const, live: pvc };
  const [before, after] = [sizeOf(pvc), sizeOf(template)];
  if (isSmaller(after, before)) return { ...change, problems: [sizeKeptWarning(pvc, after)] };
  if (!isSmaller(before, after)) return change;

  const write: Write = { method: 'patch', patch: { spec: { resources: { requests: { storage: after } } } } };
  const size: FieldChange = { path: SIZE_PATH, before, after, cause: 'config' };
  const grows: GrowPvcChange = { ...change, action: 'grow-pvc', write, size, predicted: withSize(pvc, after) };
  // The server knows whether the class allows it, and what quotas and limits say.
  const answer = await dryRun(context.reader, change.ref, write);
  if (answer.type === 'accepted') return { ...grows, verification: 'server', predicted: answer.object };
  if (answer.type === 'no-rights' && set.verification === 'unavailable' && !set.provisional) {
    return { ...grows, verification: 'unavailable', withoutRights: true };
  }
  const isBound = stringAt(pvc, 'status', 'phase') === 'Bound';
  const reason = isBound ? answer.error.serverMessage : 'only a bound PVC can grow';
  const text = `stays at ${before} though the template of ${formatRef(set.ref)} asks for ${after}: ${reason}`;
  const hint =
    'only new PVCs get the new size; grow this one by hand once that is possible, or copy its data to a new one';
  return { ...change, problems: [objectWarning(change.ref, { code: 'claim-stays', path: SIZE_PATH, text, hint })] };
}

function fixedFieldWarnings(pvc: KubeObject, template: JsonObject, set: ObjectChange): Problem[] {
  return FIXED_FIELDS.flatMap((field) => {
    const [has, wanted] = [pvc, template].map((one) => getAt(one, 'spec', field));
    if (!wanted || jsonEqual(has, wanted)) return [];
    const text = `stays ${has ?? 'unset'} though the template of ${formatRef(set.ref)} asks for ${wanted}`;
    const hint = 'only new PVCs get the new value; to change this one, copy its data to a new PVC';
    return [objectWarning(refOf(pvc), { code: 'claim-stays', path: `spec.${field}`, text, hint })];
  });
}
