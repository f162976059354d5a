// Builds object changes with their initial values. Later stages of planning add data loss, mounts and the order.
import { hasCode } from '../../core/errors.js';
import type { KubeObject, ObjectRef } from '../../core/model/object.js';
import { refOf } from '../../core/model/object.js';
import { isApiError } from '../../kube/api-error.js';
import { isKind } from '../../objects/kinds.js';
import { ownerOf, sameRelease } from '../../objects/ownership.js';
import type { PlanContext } from '../context/context.js';
import type { ChangeBase, DeleteChange, PredictedChange } from '../object-change.js';
import type { Prediction, ReplacePrediction, UpdatePrediction } from '../prediction.js';
import { objectError } from '../problems.js';
import { restartsPods } from '../safety/restarts.js';

/** What every change of this object starts from. */
export function changeBase<Origin extends ChangeBase['origin']>(
  object: KubeObject,
  origin: Origin,
  { request: { release } }: PlanContext,
): ChangeBase & { origin: Origin } {
  const unchecked = { live: undefined, verification: 'skipped' as const, withoutRights: false, problems: [] };
  return { ref: refOf(object), release, origin, ...unchecked };
}

/** The fields that make a `ChangeBase` a delete. */
export function deleteFields(cascade: DeleteChange['cascade']) {
  return { action: 'delete' as const, cascade, dataLoss: undefined, freedPvcs: [], mountedBy: [], goesFirst: false };
}

/** Makes a failure to read one object a problem of that object. A failure of the whole cluster is thrown again. */
export function withReadError<Change extends ChangeBase>(change: Change, error: unknown): Change {
  if (!isApiError(error, 400, 403) && !hasCode(error, 'invalid-name')) throw error;
  const { code, message: text, hint } = error;
  return { ...change, verification: 'unavailable', problems: [objectError(change.ref, { code, text, hint })] };
}

/** Adds to a prediction what follows from it: the cause of a create, a change of owner, and restarts of pods. */
export function changeFromPrediction(
  { ref, release, origin, desired, rules }: Pick<PredictedChange, 'ref' | 'release' | 'origin' | 'desired' | 'rules'>,
  prediction: Prediction,
  { request }: PlanContext,
): PredictedChange {
  const subject = { ref, release, origin, desired, rules, awaitedWrites: [], awaitedDeletes: [] };
  const { previous } = rules;
  if (prediction.action === 'create') {
    const wasDeployed = request.records.deployed && previous.length > 0 && !previous.includes(undefined);
    return { ...subject, ...prediction, cause: wasDeployed ? 'drift' : 'config' };
  }

  const owner = ownerOf(prediction.live);
  // An object of ours that lost its annotations, as it does with `kubectl replace`, is still ours.
  const isOurs = owner ? sameRelease(owner, release) : previous.length > 0;
  const takeover = origin === 'crds' || isOurs ? undefined : { from: owner };
  const destructive = { ...subject, dataLoss: undefined, freedPvcs: [], restartsPods: false };
  switch (prediction.action) {
    case 'unchanged':
    case 'fix-ownership':
      if (takeover) return { ...destructive, ...prediction, action: 'adopt', takeover, changes: [] };
      return { ...subject, ...prediction };
    case 'update': {
      const update = { ...destructive, ...prediction, restartsPods: restartsPods(prediction) };
      return takeover ? { ...update, action: 'adopt', takeover } : update;
    }
    case 'replace': {
      if (origin === 'crds') return { ...destructive, ...asRefusedUpdate(prediction, ref) };
      const cascade = isKind(ref, 'StatefulSet') ? 'orphan' : 'background';
      const replace = { ...destructive, ...prediction, restartsPods: restartsPods(prediction) };
      return { ...replace, takeover, cascade, mountedBy: [], awaitsPods: false };
    }
  }
}

function asRefusedUpdate({ immutable, quotas: _, ...rest }: ReplacePrediction, ref: ObjectRef): UpdatePrediction {
  const { path, message: text } = immutable;
  const hint = 'what comes from crds/ is never deleted: restore the old value, or replace it by hand';
  return { ...rest, action: 'update', problems: [objectError(ref, { code: 'immutable-field', path, text, hint })] };
}
