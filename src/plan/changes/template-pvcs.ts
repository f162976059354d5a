// A StatefulSet uses its claim templates only for claims that do not exist yet. Those that do are planned here.
import { getAt, type JsonObject, jsonEqual, objectsAt, stringAt } from '../../core/data/json.js';
import { formatRef, type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { ownerOf } from '../../objects/ownership.js';
import type { Scene } from '../context/context.js';
import { dryRun } from '../predict/dry-run.js';
import { isSmaller, SIZE_PATH, sizeKeptWarning, sizeOf } from '../predict/pvc-size.js';
import { objectWarning } from '../problems.js';
import type { ObjectStep, Write } from '../types.js';
import { emptyStep } from './desired-objects.js';

/** The fields of a template that no existing claim can follow. */
const FIXED_FIELDS = ['storageClassName', 'accessModes', 'volumeMode'];

/** A step for each existing claim of a StatefulSet that is created or replaced. Its action is `none` if it stays. */
export async function planTemplateClaims(set: ObjectStep, scene: Scene): Promise<ObjectStep[]> {
  const { action, desired, live, ref } = set;
  if (!desired || (action !== 'create' && action !== 'replace')) return [];
  const templates = objectsAt(desired, 'spec', 'volumeClaimTemplates');
  if (templates.length === 0) return [];
  if (live && !(await scene.pvcs.inNamespace(ref.namespace))) {
    const text = 'its existing claims stay as they are, since your rights do not allow listing claims';
    const hint = 'if a claim template grows, grow its claims by hand';
    scene.problems.push(objectWarning(ref, { code: 'claim-stays', text, hint }));
  }
  const steps = (await scene.pvcs.madeBy(desired)).map(async (listed) => {
    // A claim that a release renders itself follows that manifest.
    if (ownerOf(listed) || scene.desired.has(objectKey(refOf(listed)))) return [];
    const claim = await scene.reader.get(refOf(listed));
    const stem = listed.metadata.name.replace(/-\d+$/, '');
    const template = templates.find((one) => `${stringAt(one, 'metadata', 'name')}-${ref.name}` === stem);
    if (!claim || !template || claim.metadata.deletionTimestamp) return [];
    const step = await planSize(claim, template, set, scene);
    return [{ ...step, problems: [...step.problems, ...fixedFieldWarnings(claim, template, set)] }];
  });
  return (await Promise.all(steps)).flat();
}

async function planSize(claim: KubeObject, template: JsonObject, set: ObjectStep, scene: Scene): Promise<ObjectStep> {
  const step = { ...emptyStep(claim, 'statefulset', scene), live: claim };
  const [before, after] = [sizeOf(claim), sizeOf(template)];
  if (isSmaller(after, before)) return { ...step, problems: [sizeKeptWarning(claim, after)] };
  if (!isSmaller(before, after)) return step;

  const write: Write = { method: 'patch', patch: { spec: { resources: { requests: { storage: after } } } } };
  const grows: ObjectStep = {
    ...step,
    action: 'update',
    write,
    changes: [{ path: SIZE_PATH, before, after, cause: 'config' }],
  };
  // The server knows whether the class allows it, and what quotas and limits say.
  const answer = await dryRun(scene.reader, step.ref, write);
  if (answer.type === 'accepted') return { ...grows, verification: 'server', predicted: answer.object };
  if (answer.type === 'no-rights' && set.verification === 'unavailable' && set.provisional !== true) {
    return { ...grows, verification: 'unavailable', withoutRights: true };
  }
  const isBound = stringAt(claim, 'status', 'phase') === 'Bound';
  const reason = isBound ? answer.error.serverMessage : 'only a bound claim can grow';
  const text = `stays at ${before} though the template of ${formatRef(set.ref)} asks for ${after}: ${reason}`;
  const hint =
    'only new claims get the new size; grow this one by hand once that is possible, or copy its data to a new one';
  return { ...step, problems: [objectWarning(step.ref, { code: 'claim-stays', path: SIZE_PATH, text, hint })] };
}

function fixedFieldWarnings(claim: KubeObject, template: JsonObject, set: ObjectStep): Problem[] {
  return FIXED_FIELDS.flatMap((field) => {
    const [has, wanted] = [claim, template].map((one) => getAt(one, 'spec', field));
    if (!wanted || jsonEqual(has, wanted)) return [];
    const text = `stays ${has ?? 'unset'} though the template of ${formatRef(set.ref)} asks for ${wanted}`;
    const hint = 'only new claims get the new value; to change this one, copy its data to a new claim';
    return [objectWarning(refOf(claim), { code: 'claim-stays', path: `spec.${field}`, text, hint })];
  });
}
