import { cloneJson, getAt, isJsonObject, type Json, jsonEqual } from '../../core/data/json.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import type { FieldChange } from '../../core/model/plan.js';
import { LAST_APPLIED_ANNOTATION } from '../../objects/content.js';
import type { Fault } from '../../objects/field-error.js';
import { isBuiltIn } from '../../objects/kinds.js';
import { hasRole, ownersOf } from '../../objects/managed-fields.js';
import { MANAGED_BY_LABEL, ownerOf, sameRelease } from '../../objects/ownership.js';
import { readServerPath, removeAt, valueAt } from '../../objects/paths.js';
import { changesBetween } from '../merge/diff.js';
import { type MergeResult, mergeObject } from '../merge/merge.js';
import { patchBetween } from '../merge/merge-patch.js';
import { soleOwnerPatch } from '../merge/ownership-patch.js';
import { faultPath, faultProblems, objectWarning } from '../problems.js';
import type { Write } from '../types.js';
import { plannedCrdFaults } from '../validation/custom-resource.js';
import { repeatedKeys } from '../validation/repeated-keys.js';
import { withoutAllocations, withUnknowns } from './allocations.js';
import type { Update } from './dry-run.js';
import { type Answer, dryRun, otherRefusal, type Prediction, type Trial, withExactPaths } from './dry-run.js';
import {
  convertsByWebhook,
  failedToConvert,
  hasOwnersInOtherVersions,
  withOwnersInOwnVersion,
} from './field-versions.js';
import { explainInvalid } from './replace.js';
import { likelyChanges } from './server-rewrites.js';

/** `undefined` means that the object has just gone. */
export async function predictUpdate(update: Update, trial: Trial): Promise<Prediction | undefined> {
  const { live, desired, rules } = update;
  const merged = mergeObject(live, desired, rules);
  const matches = jsonEqual(merged.target, live);
  const problems = repeatedKeys(desired);
  const owners = ownersOf(live);
  const canApply = problems.length === 0 && hasRole(owners, 'ours') && !hasRole(owners, 'legacy');
  const owesMetadata = !sameRelease(ownerOf(live), ownerOf(merged.target)) || !sameLabels(live, merged.target);
  const unchanged: Prediction = {
    action: 'none',
    verification: 'skipped',
    changes: [],
    keptDrift: merged.keptDrift,
    foreignKeys: merged.foreignKeys,
    bookkeeping: !canApply || owesMetadata || merged.dropsOurs || soleOwnerPatch(live, rules.ignore).length > 0,
    live,
    predicted: live,
    claim: problems.length === 0 ? merged.claim : undefined,
    problems,
  };
  if (matches && !trial.verifyAll && !trial.crd) {
    // Most objects end here, and a large stack would hold a copy of each for nothing.
    return unchanged.bookkeeping ? unchanged : { ...unchanged, claim: undefined };
  }

  const byApply = canApply && !merged.needsPatch && !owesMetadata;
  // Until the planned CRD is written, no dry run can tell whether the older versions can hold the object.
  const movesOwners = trial.crd !== undefined && !convertsByWebhook(trial.crd) && hasOwnersInOtherVersions(live);
  const patch = () => patchTo(movesOwners ? withOwnersInOwnVersion(merged.target) : merged.target, live);
  const first: Write = byApply && !movesOwners ? { method: 'apply', body: merged.claim } : patch();
  const { write, answer } = trial.unserved ? { write: first } : await tryWrites(first, merged, live, trial);
  const outcome = (predicted: KubeObject, changes: FieldChange[]): Prediction => {
    return { ...unchanged, action: changes.length > 0 ? 'update' : 'none', predicted, changes, write };
  };
  const local = (): Prediction => {
    const changes = likelyChanges({ live, predicted: merged.target, desired }, rules);
    return { ...outcome(merged.target, changes), verification: 'unavailable' };
  };
  const { crd } = trial;
  const admitted = answer?.type === 'accepted' ? answer.object : merged.target;
  const faults = crd ? await plannedCrdFaults({ desired, live, merged: admitted }, { ...trial, crd }) : [];
  if (faults.length > 0 || !answer || (trial.crd && (answer.type === 'malformed' || answer.type === 'invalid'))) {
    return { ...local(), write: first, provisional: true, problems: [...problems, ...faultProblems(faults, desired)] };
  }

  if (answer.type === 'accepted') {
    const { predicted, unknown } = withoutAllocations(answer.object, desired, live);
    const changes = withUnknowns(changesBetween({ live, predicted, desired }, rules), unknown);
    // The server drops some fields that no longer apply, whatever we keep.
    const stays = ({ path }: FieldChange) =>
      valueAt(answer.object, readServerPath(path, answer.object) ?? []) !== undefined;
    const keptDrift = merged.keptDrift.filter(stays);
    // The server has judged it by the CRD that it has now.
    const verification = crd ? 'unavailable' : 'server';
    return { ...outcome(predicted, changes), keptDrift, verification, provisional: crd !== undefined };
  }
  if (answer.type === 'missing' && answer.error.details.name === live.metadata.name) {
    if (!(await trial.reader.get(refOf(live), { metadataOnly: true }))) return undefined;
  }
  if (answer.type === 'malformed') {
    const tolerated = await withoutOldUnknowns(answer.faults, merged.target, update, trial);
    if (tolerated) return tolerated;
    const exact = await withExactPaths(answer, merged.claim, trial.reader);
    return { ...local(), verification: 'server', problems: [...problems, ...faultProblems(exact, merged.target)] };
  }
  const refused = local();
  // Nothing is to be written, so a refusal is in nobody's way.
  if (refused.action === 'none' && answer.type === 'denied' && !trial.verifyAll) return refused;
  const verdict =
    answer.type === 'invalid'
      ? await explainInvalid({ ...update, faults: answer.faults, merged, local: refused }, trial)
      : otherRefusal(answer, desired, trial);
  return { ...refused, ...verdict, problems: [...problems, ...verdict.problems] };
}

function sameLabels(live: KubeObject, target: KubeObject): boolean {
  return live.metadata.labels?.[MANAGED_BY_LABEL] === target.metadata.labels?.[MANAGED_BY_LABEL];
}

/** The patch also drops kubectl's copy of the object, which is stale from now on and may hold secrets. */
function patchTo(target: KubeObject, live: KubeObject): Write {
  const { [LAST_APPLIED_ANNOTATION]: stale, ...annotations } = target.metadata.annotations ?? {};
  const fresh = stale === undefined ? target : { ...target, metadata: { ...target.metadata, annotations } };
  return { method: 'patch', patch: patchBetween(live, fresh) };
}

/** Falls back from an apply to a patch, and from that to a patch without the defaults that no longer fit. */
async function tryWrites(first: Write, { target, claim }: MergeResult, live: KubeObject, { reader }: Trial) {
  const send = async (write: Write): Promise<{ write: Write; answer: Answer }> => {
    return { write, answer: await dryRun(reader, refOf(live), write) };
  };
  const attempt = async (write: Write, goal = target) => {
    const tried = await send(write);
    const mustMoveOwners = hasOwnersInOtherVersions(live) && failedToConvert(tried.answer);
    return mustMoveOwners ? send(patchTo(withOwnersInOwnVersion(goal), live)) : tried;
  };
  let tried = await attempt(first);
  const isPruned =
    tried.answer.type === 'accepted' && !isBuiltIn(live) && lacksContainer(tried.answer.object.spec, target.spec);
  if (first.method === 'apply' && (isPruned || ['invalid', 'malformed', 'repeated-key'].includes(tried.answer.type))) {
    tried = await attempt(patchTo(target, live));
  }
  if (tried.answer.type !== 'invalid') return tried;

  const trimmed = cloneJson(target);
  for (const { field = '', message } of tried.answer.faults) {
    const path = message.startsWith('Forbidden') ? readServerPath(field, target) : undefined;
    if (path && valueAt(claim, path) === undefined) removeAt(trimmed, path);
  }
  const retried = jsonEqual(trimmed, target) ? tried : await attempt(patchTo(trimmed, live), trimmed);
  return retried.answer.type === 'accepted' ? retried : tried;
}

/** An apply that removes a field also removes the map around it, if that has only empty lists and maps left. */
function lacksContainer(stored: Json | undefined, wanted: Json | undefined): boolean {
  if (typeof wanted !== 'object' || wanted === null) return false;
  if (stored === undefined) return true;
  return (
    isJsonObject(wanted) && Object.entries(wanted).some(([key, member]) => lacksContainer(getAt(stored, key), member))
  );
}

/**
 * Helm 3 lets unknown fields pass. One that is deployed already must not keep the release from ever changing.
 * No revision tells what was deployed from `crds/`, and Helm never looks there again.
 */
async function withoutOldUnknowns(faults: Fault[], sent: KubeObject, update: Update, trial: Trial) {
  const { previous } = update.rules;
  const desired = cloneJson(update.desired);
  for (const { code, field = '' } of faults) {
    const path = code === 'unknown-field' ? readServerPath(field, sent) : undefined;
    if (!path || valueAt(desired, path) === undefined) return undefined;
    if (previous.length === 0 && !trial.isShared) return undefined;
    if (!previous.every((object) => jsonEqual(valueAt(object, path), valueAt(desired, path)))) return undefined;
    removeAt(desired, path);
  }
  if (jsonEqual(desired, update.desired)) return undefined;
  const prediction = await predictUpdate({ ...update, desired }, trial);
  const warnings = faults.map((fault) =>
    objectWarning(refOf(desired), {
      code: 'unknown-field',
      path: faultPath(fault, sent),
      text: 'unknown field; it is left out, as the server did when it was first deployed',
      hint: 'correct or remove it: a fresh install would be refused',
    }),
  );
  // With a write, the field is remembered as one that the server drops.
  const write = prediction?.write ?? patchTo(update.live, update.live);
  return prediction && { ...prediction, write, problems: [...warnings, ...prediction.problems] };
}
