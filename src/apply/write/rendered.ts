import { jsonEqual } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { formatRef, type KubeObject, refOf } from '../../core/model/object.js';
import { isError, type Problem } from '../../core/problem.js';
import type { ApiError } from '../../kube/api-error.js';
import type { ClusterClient } from '../../kube/client.js';
import { contentOf, sameContent } from '../../objects/content.js';
import { ownerOf, sameRelease } from '../../objects/ownership.js';
import { unapprovedChange } from '../../plan/compare/approved.js';
import { soleOwnerPatch } from '../../plan/merge/ownership-patch.js';
import type { FixOwnershipChange, ObjectChange, WriteChange } from '../../plan/object-change.js';
import { fieldChangesOf } from '../../plan/object-change.js';
import { dryRun, MUST_NOT_EXIST, send } from '../../plan/predict/dry-run.js';
import { predict } from '../../plan/predict/predict.js';
import { isRefusal, refusalOf } from '../../plan/predict/rejection.js';
import type { Prediction, Write } from '../../plan/prediction.js';
import { objectWarning } from '../../plan/problems.js';
import { saveCopy } from '../../records/replaced.js';
import { withFollowUp } from '../context.js';
import { waitUntilNameIsFree } from './delete.js';
import { dropCopy, ensureSuccessorFits, isKnownToBeGone, putBack } from './replace.js';
import { isFailedTest, outdatedPlanError, retryPolicy, type WriteObjectOptions } from './retry.js';

type SentChange = WriteChange | FixOwnershipChange;

/** What is still to be done for one object. Each request is removed from here when it has succeeded. */
interface Remaining {
  live: KubeObject | undefined;
  write: Write | undefined;
  applyConfig: KubeObject | undefined;
  /** `live` must be gone before the write. */
  recreate: boolean;
}

/** How far a replace has got. It is kept across retries. */
interface Progress {
  isSaved?: boolean;
  /** The old object, from the moment its delete is sent until its successor exists. */
  old?: KubeObject;
  meanwhile?: Promise<void>;
}

/**
 * Sends the write that was dry-run, and then the writes that correct the field managers. Only the first changes
 * content, so the run may be interrupted between any two. Gives the object as it is afterwards.
 */
export async function writeRendered(
  change: SentChange,
  client: ClusterClient,
  options: WriteObjectOptions,
): Promise<KubeObject | undefined> {
  const progress: Progress = { isSaved: change.action === 'create' && change.finishesReplace };
  try {
    const object = await writeWithRetries(change, progress, client, options);
    if (progress.isSaved) await dropCopy(change, client, options);
    // If a retry found the replace done already, the changes that belong between its delete and its create are still to
    // do.
    await (progress.meanwhile ?? options.meanwhile?.());
    return object;
  } catch (failure) {
    const { old } = progress;
    if (!old || !(failure instanceof KeelsonError) || options.signal?.aborted) throw failure;
    const isGone = await isKnownToBeGone(change.ref, client);
    throw isGone ? await putBack({ old, change, failure }, client, options) : failure;
  }
}

async function writeWithRetries(
  change: SentChange,
  progress: Progress,
  client: ClusterClient,
  options: WriteObjectOptions,
) {
  const retryOrThrow = retryPolicy(change, options);
  let remaining = remainingOf(change);
  for (let isRetry = false; ; isRetry = true) {
    try {
      if (isRetry) remaining = await reconsider(change, remaining, client, options);
      if (remaining.recreate) await makeRoom({ change, remaining, progress }, client, options);
      return await carryOut({ change, remaining, progress }, client, options);
    } catch (error) {
      await retryOrThrow(error);
    }
  }
}

function remainingOf({ action, live, write, applyConfig }: SentChange | Prediction): Remaining {
  const recreate = action === 'create' || action === 'replace';
  return { live, write: action === 'fix-ownership' ? undefined : write, applyConfig, recreate };
}

interface Task {
  change: SentChange;
  remaining: Remaining;
  progress: Progress;
}

/**
 * Deletes the old object of a replace, after checking that the new one will be accepted and saving the fields to keep.
 */
async function makeRoom({ change, remaining, progress }: Task, client: ClusterClient, options: WriteObjectOptions) {
  const { live, write } = remaining;
  if (change.action === 'replace' && live && !live.metadata.deletionTimestamp && write && write.method !== 'patch') {
    const { ref, cascade, desired, provisional, awaitsPods } = change;
    await ensureSuccessorFits(client, { live, successor: write.body }, { ...options, provisional, awaitsPods });
    if (!jsonEqual(write.body, desired)) {
      await saveCopy(client, change.release, live).catch((error) => {
        throw error instanceof KeelsonError
          ? withFollowUp(error, `${formatRef(ref)} was not replaced, as its kept fields could not be saved`)
          : error;
      });
      progress.isSaved = true;
    }
    const { uid, resourceVersion } = live.metadata;
    progress.old = live;
    await client.delete(ref, { uid, resourceVersion, cascade, signal: options.signal });
  }
  if (live) await waitUntilNameIsFree(live, change, client, options);
  remaining.live = undefined;
  progress.meanwhile ??= options.meanwhile?.();
  await progress.meanwhile;
}

async function carryOut({ change, remaining, progress }: Task, client: ClusterClient, options: WriteObjectOptions) {
  const { ref, rules } = change;
  const { signal } = options;
  const asRead = () => {
    const { uid, resourceVersion } = remaining.live?.metadata ?? {};
    return { signal, expect: remaining.live ? { uid, resourceVersion } : MUST_NOT_EXIST };
  };
  if (remaining.write) {
    remaining.live = await send(client, ref, remaining.write, asRead());
    if (remaining.write.method === 'apply') remaining.applyConfig = undefined;
    Object.assign(remaining, { write: undefined, recreate: false });
    progress.old = undefined;
  }
  try {
    if (await wouldChangeContent(remaining, client)) return remaining.live;
    if (remaining.applyConfig)
      remaining.live = await send(client, ref, { method: 'apply', body: remaining.applyConfig }, asRead());
    remaining.applyConfig = undefined;
    const body = remaining.live && change.applyConfig ? soleOwnerPatch(remaining.live, rules.ignore) : [];
    return body.length > 0 ? await client.patch(ref, { type: 'json', body }, { signal }) : remaining.live;
  } catch (error) {
    if (!isVerdict(error)) throw error;
    // These writes only correct the field managers. The content is as planned, so the release has not failed.
    options.onWarning?.(ownershipRefused(change, error));
    return remaining.live;
  }
}

function ownershipRefused({ ref }: ObjectChange, error: ApiError): Problem {
  const refusal = refusalOf(error);
  // The server's whole message may quote the object.
  const faults =
    'fieldErrors' in refusal &&
    refusal.fieldErrors.map(({ field, message }) => (field ? `${field}: ${message}` : message));
  return objectWarning(ref, {
    code: 'ownership-refused',
    text: `is as planned, but the cluster refused to update its field managers: ${faults ? faults.join('; ') : error.serverMessage}`,
    hint: 'the next upgrade tries again; until then, Helm 4 may need --force-conflicts',
  });
}

/** Whether the server has refused the request itself, and would refuse it again. */
function isVerdict(error: unknown): error is ApiError {
  if (!isRefusal(error) || isFailedTest(error)) return false;
  const { type } = refusalOf(error);
  return ['repeated-key', 'malformed', 'invalid'].includes(type) || (type === 'denied' && error.status < 500);
}

/**
 * An apply replaces some maps as a whole, and removes others in which no field of ours remains. The plan has not shown
 * that.
 */
async function wouldChangeContent({ live, applyConfig }: Remaining, client: ClusterClient): Promise<boolean> {
  if (!live || !applyConfig) return false;
  const answer = await dryRun(client.reader, refOf(live), { method: 'apply', body: applyConfig });
  return answer.type === 'accepted' && !jsonEqual(contentOf(answer.object), contentOf(live));
}

/** After a conflict or a lost answer, reads the object again. It continues only with changes that the plan showed. */
async function reconsider(
  change: SentChange,
  remaining: Remaining,
  client: ClusterClient,
  options: WriteObjectOptions,
): Promise<Remaining> {
  const live = await client.get(change.ref, { signal: options.signal });
  if (sameContent(live, remaining.live)) return { ...remaining, live };
  const { desired, rules } = change;
  const isOldObject = live?.metadata.uid === change.live?.metadata.uid;
  if (remaining.recreate && (!live || (isOldObject && live.metadata.deletionTimestamp))) return { ...remaining, live };
  if (!live) throw outdatedPlanError(change, 'was deleted');

  const isNew = change.action === 'create' || (change.action === 'replace' && !isOldObject);
  const owner = ownerOf(live);
  const isOurs = change.origin === 'crds' || sameRelease(owner, change.release);
  if (!isNew && !isOldObject) throw outdatedPlanError(change, 'was created anew');
  if (!isOurs && isNew) throw outdatedPlanError(change, 'was created by someone else');
  if (!isOurs && !sameRelease(owner, change.live && ownerOf(change.live)))
    throw outdatedPlanError(change, 'got another owner');

  const reader = (options.signal ? client.withSignal(options.signal) : client).reader;
  const again = await predict({ desired, live, rules }, { reader });
  const refused = again.problems.find(isError);
  if (refused) throw new KeelsonError(refused.code, refused.message, { hint: refused.hint });
  if (again.action === 'unchanged' || again.action === 'fix-ownership') {
    // Our write arrived, or someone else made the same one. At most, the object and its fields must still be marked as
    // ours.
    return {
      live: again.live,
      write: isOurs ? undefined : again.write,
      applyConfig: again.action === 'fix-ownership' ? again.applyConfig : undefined,
      recreate: false,
    };
  }
  const changes = again.action === 'update' || again.action === 'replace' ? again.changes : [];
  const surprise = unapprovedChange(changes, isNew ? [] : fieldChangesOf(change));
  // The new object was created as planned, and only its field managers were still to be corrected.
  if (surprise && isNew && !remaining.write) return { live, write: undefined, applyConfig: undefined, recreate: false };
  if (surprise) throw outdatedPlanError(change, `was changed at ${surprise.path}`);
  if (again.action !== 'update' && again.action !== change.action) throw outdatedPlanError(change, 'was changed');
  return remainingOf(again);
}
