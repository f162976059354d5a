import { KeelsonError } from '../core/errors.js';
import { jsonEqual } from '../core/json.js';
import { formatRef, type KubeObject, refOf } from '../core/object.js';
import { isError, type Problem } from '../core/problem.js';
import type { ApiError } from '../kube/api-error.js';
import type { ClusterClient } from '../kube/client.js';
import { unapprovedChange } from '../plan/compare-work.js';
import { contentOf, sameContent } from '../plan/content.js';
import { dryRun, MUST_NOT_EXIST, send } from '../plan/dry-run.js';
import { soleOwnerPatch } from '../plan/field-owners.js';
import { ownerOf, sameRelease } from '../plan/ownership.js';
import { predict } from '../plan/predict.js';
import { objectWarning } from '../plan/problems.js';
import { isRefusal, refusalOf } from '../plan/refusal.js';
import type { ObjectStep } from '../plan/work.js';
import { saveCopy } from '../records/replaced.js';
import { deleteObject, handOver, waitUntilNameIsFree } from './delete-object.js';
import { dropCopy, ensureSuccessorFits, putBack } from './replace-object.js';
import { withSequel } from './run.js';
import { writeClaimOrPod } from './stateful-sets.js';
import { isFailedTest, planOutdated, retryPolicy, type WriteObjectOptions } from './write-retry.js';

/** What is still to be done for one object. Each write that succeeds is struck off. */
type Remaining = Pick<ObjectStep, 'live' | 'write' | 'claim'> & {
  /** `live` is to be gone before the write. */
  recreate: boolean;
};

/** How far a replace has come. It outlasts the retries. */
interface Progress {
  isSaved?: boolean;
  /** The old object, from the moment its delete is sent until its successor exists. */
  old?: KubeObject;
  meanwhile?: Promise<void>;
}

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
    if (step.origin === 'statefulset') await writeClaimOrPod(step, client, options);
    else if (movesTo) await handOver(step, movesTo, client, options);
    else if (action === 'delete') await deleteObject(step, client, options);
    // A load balancer's finalizer keeps a Service, and its ports, for a while.
    if (step.goesFirst && step.live) await waitUntilNameIsFree(step.live, step, client, options);
    return undefined;
  }
  if (action === 'none' && !step.bookkeeping) return step.live;

  const progress: Progress = { isSaved: step.restores !== undefined };
  try {
    const object = await writeWithRetries(step, progress, client, options);
    if (progress.isSaved) await dropCopy(step, client, options);
    // A replace that turned out to be done already still owes the steps that it was to enclose.
    await (progress.meanwhile ?? options.meanwhile?.());
    return object;
  } catch (failure) {
    const { old } = progress;
    if (!old || !(failure instanceof KeelsonError) || options.signal?.aborted) throw failure;
    // Where the cluster does not answer, the saved copy is all that can be done.
    const isGone = await client.get(step.ref, { metadataOnly: true }).then(
      (live) => !live,
      () => false,
    );
    throw isGone ? await putBack({ old, step, failure }, client, options) : failure;
  }
}

async function writeWithRetries(
  step: ObjectStep,
  progress: Progress,
  client: ClusterClient,
  options: WriteObjectOptions,
) {
  const retryOrThrow = retryPolicy(step, options);
  let remaining = remainingOf(step);
  for (let isRetry = false; ; isRetry = true) {
    try {
      if (isRetry) remaining = await reconsider(step, remaining, client, options);
      if (remaining.recreate) await makeRoom({ step, remaining, progress }, client, options);
      return await carryOut({ step, remaining, progress }, client, options);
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

interface Task {
  step: ObjectStep;
  remaining: Remaining;
  progress: Progress;
}

/** Deletes the old object of a replace, once its successor is known to fit and what it keeps is saved. */
async function makeRoom({ step, remaining, progress }: Task, client: ClusterClient, options: WriteObjectOptions) {
  const { ref, cascade, desired, provisional, awaitsPods } = step;
  const { live, write } = remaining;
  if (live && !live.metadata.deletionTimestamp && write && write.method !== 'patch') {
    await ensureSuccessorFits(client, { live, successor: write.body }, { ...options, provisional, awaitsPods });
    if (!jsonEqual(write.body, desired)) {
      await saveCopy(client, step.release, live).catch((error) => {
        throw error instanceof KeelsonError
          ? withSequel(error, `${formatRef(ref)} was not replaced, as its kept fields could not be saved`)
          : error;
      });
      progress.isSaved = true;
    }
    const { uid, resourceVersion } = live.metadata;
    progress.old = live;
    await client.delete(ref, { uid, resourceVersion, cascade, signal: options.signal });
  }
  if (live) await waitUntilNameIsFree(live, step, client, options);
  remaining.live = undefined;
  progress.meanwhile ??= options.meanwhile?.();
  await progress.meanwhile;
}

async function carryOut({ step, remaining, progress }: Task, client: ClusterClient, options: WriteObjectOptions) {
  const { ref, rules } = step;
  const { signal } = options;
  const asRead = () => {
    const { uid, resourceVersion } = remaining.live?.metadata ?? {};
    return { signal, expect: remaining.live ? { uid, resourceVersion } : MUST_NOT_EXIST };
  };
  if (remaining.write) {
    remaining.live = await send(client, ref, remaining.write, asRead());
    if (remaining.write.method === 'apply') remaining.claim = undefined;
    Object.assign(remaining, { write: undefined, recreate: false });
    progress.old = undefined;
  }
  try {
    if (await wouldChangeContent(remaining, client)) return remaining.live;
    if (remaining.claim) remaining.live = await send(client, ref, { method: 'apply', body: remaining.claim }, asRead());
    remaining.claim = undefined;
    const body = remaining.live && step.claim ? soleOwnerPatch(remaining.live, rules?.ignore ?? []) : [];
    return body.length > 0 ? await client.patch(ref, { type: 'json', body }, { signal }) : remaining.live;
  } catch (error) {
    if (!isVerdict(error)) throw error;
    // These only put field ownership right. The content is as planned, so the release has not failed.
    options.onWarning?.(ownershipRefused(step, error));
    return remaining.live;
  }
}

function ownershipRefused({ ref }: ObjectStep, error: ApiError): Problem {
  const refusal = refusalOf(error);
  // The server's whole message may quote the object.
  const faults =
    'faults' in refusal && refusal.faults.map(({ field, message }) => (field ? `${field}: ${message}` : message));
  return objectWarning(ref, {
    code: 'ownership-refused',
    text: `is as planned, but the cluster refused to update its field managers: ${faults ? faults.join('; ') : error.serverMessage}`,
    hint: 'the next upgrade tries again; until then, Helm 4 may need --force-conflicts',
  });
}

/** Whether the server has judged the request, and would judge it the same again. */
function isVerdict(error: unknown): error is ApiError {
  if (!isRefusal(error) || isFailedTest(error)) return false;
  const { type } = refusalOf(error);
  return ['repeated-key', 'malformed', 'invalid'].includes(type) || (type === 'denied' && error.status < 500);
}

/** An apply replaces some maps whole, and removes others that it leaves with nothing of ours. No plan has shown that. */
async function wouldChangeContent({ live, claim }: Remaining, client: ClusterClient): Promise<boolean> {
  if (!live || !claim) return false;
  const answer = await dryRun(client.reader, refOf(live), { method: 'apply', body: claim });
  return answer.type === 'accepted' && !jsonEqual(contentOf(answer.object), contentOf(live));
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
  // The new object is as planned, and only the ownership of its fields was left to put right.
  if (surprise && isNew && !remaining.write) return { live, recreate: false };
  if (surprise) throw planOutdated(step, `was changed at ${surprise.path}`);
  if (again.action !== 'update' && again.action !== step.action) throw planOutdated(step, 'was changed');
  return remainingOf(again);
}
