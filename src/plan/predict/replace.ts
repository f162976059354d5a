import { getAt, objectAt } from '../../core/data/json.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { unlessForbidden } from '../../kube/api-error.js';
import type { FieldError } from '../../objects/field-error.js';
import { isCrd, isKind } from '../../objects/kinds.js';
import { storageClassOf } from '../../objects/quota-usage.js';
import { causeOfSideEffects } from '../merge/changes.js';
import { type MergeResult, mergeObject } from '../merge/merge.js';
import { patchBetween } from '../merge/merge-patch.js';
import type { ExistingPrediction, InPlacePrediction } from '../prediction.js';
import { fieldErrorPath, fieldErrorProblems, objectError, objectWarning } from '../problems.js';
import type { Update } from './dry-run.js';
import { type DryRunContext, dryRun } from './dry-run.js';
import { errorsBesidesImmutability } from './immutability.js';
import { replacementOf, withoutOthersFields } from './replacement.js';
import { checkSuccessor } from './successor.js';

interface InvalidUpdate extends Update {
  fieldErrors: FieldError[];
  merged: MergeResult;
  /** What the update would have done, worked out locally. */
  local: InPlacePrediction;
}

/** Finds out why an update is invalid: a field that we keep, the object itself, a rule, or an immutable field. */
export async function explainInvalid(update: InvalidUpdate, dryRunContext: DryRunContext): Promise<ExistingPrediction> {
  const { live, desired, rules, fieldErrors, merged, local } = update;
  const ref = refOf(desired);
  const [fieldError = { code: 'invalid-object', message: 'it is invalid' }] = fieldErrors;
  const immutable = { path: fieldErrorPath(fieldError, merged.merged), message: fieldError.message };

  if (merged.keptDrift.length > 0) {
    const patch = patchBetween(live, mergeObject(live, desired, { ...rules, drift: 'revert' }).merged);
    if ((await dryRun(dryRunContext.reader, ref, { method: 'patch', patch })).type === 'accepted') {
      const kept = merged.keptDrift.map(({ path }) => path).join(', ');
      const hint = `remove what was added by hand (${kept}), or pass --drift revert`;
      const text = `${fieldError.message}, because of a field that was added by hand and is kept`;
      return {
        ...local,
        verification: 'server',
        problems: [objectError(ref, { code: 'kept-field-conflict', path: immutable.path, text, hint })],
      };
    }
  }

  const body = replacementOf(update);
  const { problems, quotas, refusal, isInvalid } = await checkSuccessor(
    { live, successor: body },
    dryRunContext.reader,
  );
  if (isInvalid) return { ...local, verification: 'server', problems };
  const others = await errorsBesidesImmutability(fieldErrors, desired, dryRunContext.reader);
  if (others.length > 0) return { ...local, verification: 'server', problems: refusedChanges(others, merged.merged) };

  // Apply checks again before it deletes.
  const provisional = refusal !== undefined && dryRunContext.isFixedByPlan?.(refusal.error.serverMessage) === true;
  const { removals, applyConfig } = withoutOthersFields(body, update, local.applyConfig);
  const changes = local.action === 'update' ? local.changes : [];
  const cause = causeOfSideEffects(changes);
  return {
    ...local,
    action: 'replace',
    verification:
      provisional || refusal?.type === 'no-answer' || refusal?.type === 'no-rights' ? 'unavailable' : 'server',
    write: { method: 'create', body },
    immutable,
    quotas,
    provisional,
    applyConfig,
    changes: [...changes, ...removals.map((removal) => ({ ...removal, cause }))],
    problems: [
      ...(provisional ? [] : problems),
      ...strandedPods(update),
      ...(await unknownClass(update, dryRunContext)),
    ],
  };
}

function refusedChanges(fieldErrors: FieldError[], sent: KubeObject): Problem[] {
  if (isCrd(sent)) return fieldErrorProblems(fieldErrors, sent);
  const hint = 'the cluster refuses this change: restore the old value, or make one that the rule allows';
  return fieldErrors.map((fieldError) =>
    objectError(refOf(sent), {
      code: 'object-refused',
      path: fieldErrorPath(fieldError, sent),
      text: fieldError.message,
      hint,
    }),
  );
}

/** This is only a warning, because volumes that were made by hand may name a class for which no StorageClass exists. */
async function unknownClass({ live, desired }: Update, { reader }: DryRunContext): Promise<Problem[]> {
  const name = isKind(desired, 'PersistentVolumeClaim') ? storageClassOf(desired) : undefined;
  if (!name || name === storageClassOf(live)) return [];
  const isMissing = await reader
    .get({ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', name })
    .then((found) => !found, unlessForbidden);
  const text = `the cluster has no StorageClass ${name} now, so the new PVC may stay Pending`;
  return isMissing ? [objectWarning(refOf(desired), { code: 'unknown-class', text, hint: 'check its spelling' })] : [];
}

/** A replaced StatefulSet keeps its pods, but can take them back only if its selector matches them. */
function strandedPods({ live, desired }: Update): Problem[] {
  if (!isKind(desired, 'StatefulSet')) return [];
  const selector = Object.entries(objectAt(desired, 'spec', 'selector', 'matchLabels') ?? {});
  if (selector.every(([key, value]) => getAt(live, 'spec', 'template', 'metadata', 'labels', key) === value)) return [];
  return [
    objectWarning(refOf(desired), {
      code: 'pods-not-selected',
      path: 'spec.selector',
      text: 'the running pods stay but do not match the new selector, and their names block new ones',
      hint: 'give the pods the new labels before you apply, or delete them afterwards; their PVCs stay',
    }),
  ];
}
