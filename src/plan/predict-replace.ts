import { formatPath } from '../core/field-path.js';
import { cloneJson, getAt, jsonEqual, objectAt } from '../core/json.js';
import { type KubeObject, refOf } from '../core/object.js';
import type { Problem } from '../core/problem.js';
import { causeOfSideEffects } from './changes.js';
import { contentOf } from './content.js';
import { dryRun, type Prediction, type Trial } from './dry-run.js';
import { RESTARTED_AT } from './field-rules.js';
import { isCrd, isKind } from './kinds.js';
import { type MergeResult, mergeObject } from './merge.js';
import { mergePatch } from './merge-patch.js';
import { graft, removeAt, valueAt } from './paths.js';
import { isGuarded } from './place.js';
import type { Update } from './predict-update.js';
import { faultPath, faultProblems, objectError, objectWarning } from './problems.js';
import { type Fault, withoutAllocationFaults } from './refusal.js';

type Verdict = Partial<Prediction> & { problems: Problem[] };

interface InvalidUpdate extends Update {
  faults: Fault[];
  merged: MergeResult;
  /** What the update would have done, worked out locally. */
  local: Prediction;
}

/** Finds out why an update is invalid: a field that we keep, the object itself, or the change of an immutable field. */
export async function explainInvalid(update: InvalidUpdate, trial: Trial): Promise<Verdict> {
  const { live, desired, rules, faults, merged } = update;
  const ref = refOf(desired);
  const [fault = { code: 'invalid-object', message: 'it is invalid' }] = faults;
  const immutable = { path: faultPath(fault, merged.target), message: fault.message };

  if (merged.keptDrift.length > 0) {
    const patch = mergePatch(live, mergeObject(live, desired, { ...rules, drift: 'revert' }).target);
    if ((await dryRun(trial.reader, ref, { method: 'patch', patch })).type === 'accepted') {
      const kept = merged.keptDrift.map(({ path }) => path).join(', ');
      const hint = `remove what was added by hand (${kept}), or pass --drift revert`;
      const text = `${fault.message}, because of a field that was added by hand and is kept`;
      return {
        verification: 'server',
        problems: [objectError(ref, { code: 'kept-field-conflict', path: immutable.path, text, hint })],
      };
    }
  }

  // The server validates a new object before it looks for an old one, so "exists already" means "valid".
  const body = replacementOf(update);
  const asNew = await dryRun(trial.reader, ref, { method: 'create', body });
  const ownFaults = 'faults' in asNew ? withoutAllocationFaults(asNew.faults) : [];
  if (ownFaults.length > 0) return { verification: 'server', problems: faultProblems(ownFaults, body) };
  // A refused change of a CRD is never worth all its instances, unless it is a change of scope.
  if (isCrd(desired) && fault.field !== 'spec.scope') {
    return { verification: 'server', problems: faultProblems(faults, merged.target) };
  }
  return {
    action: 'replace',
    verification: asNew.type === 'conflict' || asNew.type === 'invalid' ? 'server' : 'unavailable',
    write: { method: 'create', body },
    immutable,
    ...withoutOthersFields(body, update),
    problems: strandedPods(update),
  };
}

/** The desired object, with all that must survive a change: kept and ignored fields, the scale, the last restart. */
function replacementOf({ live, desired, merged: { carried, target } }: InvalidUpdate): KubeObject {
  const body = cloneJson(desired);
  const unlessSet = [['spec', 'replicas'], RESTARTED_AT].filter((path) => valueAt(desired, path) === undefined);
  for (const path of [...carried, ...unlessSet]) {
    // An ignore rule over all of `metadata` does not mean the uid.
    if (path.length > 1 || (path[0] !== 'metadata' && path[0] !== 'status')) graft(body, live, path);
  }
  // Keys that a controller wrote may be the only copy too.
  if (isKind(desired, 'Secret', 'ConfigMap')) for (const key of ['data', 'binaryData']) graft(body, target, [key]);
  return body;
}

/** Shows what controllers and the server had put on the old object as gone, and keeps our claim from bringing it back. */
function withoutOthersFields(body: KubeObject, { live, merged, local }: InvalidUpdate): Partial<Prediction> {
  const content = contentOf(live);
  const cause = causeOfSideEffects(local.changes);
  const claim = local.claim && cloneJson(local.claim);
  const changes = [...local.changes];
  for (const place of merged.leftAlone) {
    const before = valueAt(content, place.path);
    if (before === undefined || jsonEqual(before, valueAt(body, place.path))) continue;
    if (claim) removeAt(claim, place.path);
    const isSetAnew = isGuarded(place, 'keep');
    // Every Job gets its selector and labels from its own uid, which is no news.
    if (isSetAnew && isKind(live, 'Job')) continue;
    changes.push({ path: formatPath(place.path), before, cause, ...(isSetAnew && { unknown: true }) });
  }
  return { changes, claim };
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
      hint: 'give the pods the new labels before you apply, or delete them afterwards; their claims stay',
    }),
  ];
}
