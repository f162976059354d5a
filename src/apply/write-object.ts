import { KeelsonError } from '../core/errors.js';
import type { KubeObject } from '../core/object.js';
import { isError } from '../core/problem.js';
import { isApiError } from '../kube/api-error.js';
import type { ClusterClient } from '../kube/client.js';
import { unapprovedChange } from '../plan/compare-work.js';
import { sameContent } from '../plan/content.js';
import { MUST_NOT_EXIST, send } from '../plan/dry-run.js';
import { soleOwnerPatch } from '../plan/field-owners.js';
import { ownerOf, sameRelease } from '../plan/ownership.js';
import { predict } from '../plan/predict.js';
import { refusalOf } from '../plan/refusal.js';
import type { ObjectStep } from '../plan/work.js';
import { deleteObject, handOver, waitUntilNameIsFree } from './delete-object.js';
import { planOutdated, retryPolicy, type WriteObjectOptions } from './write-retry.js';

/** What is still to be done for one object. Each write that succeeds is struck off. */
type Remaining = Pick<ObjectStep, 'live' | 'write' | 'claim'> & {
  /** `live` is to be gone before the write. */
  recreate: boolean;
};

/**
 * Carries out one step: the write that was dry-run, then the writes that put field ownership right.
 * Only the first changes content, so a run may be cut between any two. Gives the object as it is afterwards.
 */
export async function writeObject(
  step: ObjectStep,
  client: ClusterClient,
  options: WriteObjectOptions = {},
): Promise<KubeObject | undefined> {
  const { action, desired, movesTo } = step;
  if (!desired) {
    if (movesTo) await handOver(step, movesTo, client, options);
    else if (action === 'delete') await deleteObject(step, client, options);
    return undefined;
  }
  if (action === 'none' && !step.bookkeeping) return step.live;

  const retryOrThrow = retryPolicy(step, options);
  let remaining = remainingOf(step);
  for (let isRetry = false; ; isRetry = true) {
    try {
      if (isRetry) remaining = await reconsider(step, remaining, client, options);
      return await carryOut(step, remaining, client, options);
    } catch (error) {
      await retryOrThrow(error);
    }
  }
}

function remainingOf({
  action,
  live,
  write,
  claim,
}: Pick<ObjectStep, 'action' | 'live' | 'write' | 'claim'>): Remaining {
  return {
    live,
    write: action === 'none' ? undefined : write,
    claim,
    recreate: action === 'create' || action === 'replace',
  };
}

async function carryOut(step: ObjectStep, remaining: Remaining, client: ClusterClient, options: WriteObjectOptions) {
  const { ref, cascade, rules } = step;
  const { signal } = options;
  const asRead = () => {
    const { uid, resourceVersion } = remaining.live?.metadata ?? {};
    return { signal, expect: remaining.live ? { uid, resourceVersion } : MUST_NOT_EXIST };
  };
  if (remaining.recreate && remaining.live) {
    if (!remaining.live.metadata.deletionTimestamp) await client.delete(ref, { ...asRead().expect, cascade, signal });
    await waitUntilNameIsFree(remaining.live, step, client, options);
    remaining.live = undefined;
  }
  if (remaining.write) {
    remaining.live = await send(client, ref, remaining.write, asRead());
    if (remaining.write.method === 'apply') remaining.claim = undefined;
    Object.assign(remaining, { write: undefined, recreate: false });
  }
  if (remaining.claim) {
    try {
      remaining.live = await send(client, ref, { method: 'apply', body: remaining.claim }, asRead());
    } catch (error) {
      // Some objects that plain writes accept cannot be applied at all. Their content is right, and that is enough.
      if (isApiError(error) && ['repeated-key', 'malformed'].includes(refusalOf(error).type)) return remaining.live;
      throw error;
    }
    remaining.claim = undefined;
  }
  const body = remaining.live && step.claim ? soleOwnerPatch(remaining.live, rules?.ignore ?? []) : [];
  return body.length > 0 ? client.patch(ref, { type: 'json', body }, { signal }) : remaining.live;
}

/** After a conflict or a lost answer: reads again, and goes on only with what the plan showed. */
async function reconsider(
  step: ObjectStep,
  remaining: Remaining,
  client: ClusterClient,
  options: WriteObjectOptions,
): Promise<Remaining> {
  const live = await client.get(step.ref, { signal: options.signal });
  if (sameContent(live, remaining.live)) return { ...remaining, live };
  const { desired, rules } = step;
  const isOldObject = live?.metadata.uid === step.live?.metadata.uid;
  if (remaining.recreate && (!live || (isOldObject && live.metadata.deletionTimestamp))) return { ...remaining, live };
  if (!live || !desired || !rules) throw planOutdated(step, 'was deleted');

  const isNew = step.action === 'create' || (step.action === 'replace' && !isOldObject);
  const owner = ownerOf(live);
  const isOurs = step.origin === 'crds' || sameRelease(owner, step.release);
  if (!isNew && !isOldObject) throw planOutdated(step, 'was created anew');
  if (!isOurs && isNew) throw planOutdated(step, 'was created by someone else');
  if (!isOurs && !sameRelease(owner, step.live && ownerOf(step.live))) throw planOutdated(step, 'got another owner');

  const reader = (options.signal ? client.withSignal(options.signal) : client).reader;
  const again = await predict({ desired, live, rules }, { reader });
  const refused = again.problems.find(isError);
  if (refused) throw new KeelsonError(refused.code, refused.message, { hint: refused.hint });
  if (again.action === 'none') {
    // Our write arrived, or another did the same. All that may be left is to mark the object and its fields as ours.
    return {
      live: again.live,
      write: isOurs ? undefined : again.write,
      claim: again.bookkeeping ? again.claim : undefined,
      recreate: false,
    };
  }
  const surprise = unapprovedChange(again.changes, isNew ? [] : step.changes);
  if (surprise) throw planOutdated(step, `was changed at ${surprise.path}`);
  if (again.action !== 'update' && again.action !== step.action) throw planOutdated(step, 'was changed');
  return remainingOf(again);
}
