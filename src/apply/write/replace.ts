// What makes a replace safe: a last check before the delete, and putting the old object back if the create fails.

import { getAt } from '../../core/data/json.js';
import { KeelsonError, messageOf } from '../../core/errors.js';
import type { ObjectRef } from '../../core/model/object.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { pause } from '../../core/system/abort.js';
import type { ClusterClient } from '../../kube/client.js';
import { createOnce } from '../../kube/create-once.js';
import { SERVER_METADATA } from '../../objects/content.js';
import { isKind } from '../../objects/kinds.js';
import type { ObjectChange } from '../../plan/object-change.js';
import { exceededLimits } from '../../plan/predict/quotas.js';
import { checkSuccessor, type Replacement } from '../../plan/predict/successor.js';
import { mountedError, podsMounting } from '../../plan/safety/mounted-pvcs.js';
import { copyRef } from '../../records/replaced.js';
import { withFollowUp } from '../context.js';
import { isOverQuota, TAKE_EFFECT_SECONDS, type WriteObjectOptions } from './retry.js';

const POLL_MS = 250;

export interface FitOptions extends WriteObjectOptions {
  /** Something that this run has just written may have to take effect first. */
  provisional?: boolean;
  /** The pods that mount the old PVC are being removed. */
  awaitsPods?: boolean;
}

/** Throws unless the old object can be deleted and the new one will be accepted. Call it just before the delete. */
export async function ensureSuccessorFits(client: ClusterClient, replacement: Replacement, options: FitOptions = {}) {
  const { signal, timeout = 300, provisional, awaitsPods } = options;
  const { reader } = signal ? client.withSignal(signal) : client;
  const { live } = replacement;
  const insist = async (seconds: number, look: () => Promise<{ problems: Problem[]; mayPass?: boolean }>) => {
    for (const deadline = Date.now() + seconds * 1000; ; await pause(POLL_MS, signal)) {
      const { problems, mayPass } = await look();
      const [first] = problems;
      if (!first) return;
      if (mayPass && Date.now() < deadline) continue;
      throw new KeelsonError(first.code, `${first.message}\nit was not deleted`, { hint: first.hint });
    }
  };
  if (isKind(live, 'PersistentVolumeClaim')) {
    await insist(timeout, async () => {
      const pods = await podsMounting(live, reader);
      const mayPass = pods && (awaitsPods || pods.every(({ metadata }) => metadata.deletionTimestamp));
      return { problems: pods?.length === 0 ? [] : [mountedError(live, pods)], mayPass };
    });
  }
  await insist(Math.min(timeout, TAKE_EFFECT_SECONDS), async () => {
    const { problems, quotas, refusal } = await checkSuccessor(replacement, reader);
    if (problems.length > 0) return { problems, mayPass: provisional || refusal?.type === 'no-answer' };
    // The quota controller needs a moment to count what earlier changes have freed, or a limit that they have raised.
    return { problems: exceededLimits(refOf(live), quotas), mayPass: true };
  });
}

/** False also if the cluster does not answer, because nothing can be put back then. */
export function isKnownToBeGone(ref: ObjectRef, client: ClusterClient): Promise<boolean> {
  return client.get(ref, { metadataOnly: true }).then(
    (live) => !live,
    () => false,
  );
}

/**
 * Creates the old object again after the new one has failed. Gives the failure, with a line that says how that went.
 */
export async function putBack(
  { old, change, failure }: { old: KubeObject; change: ObjectChange; failure: KeelsonError },
  client: ClusterClient,
  options: WriteObjectOptions,
): Promise<KeelsonError> {
  const gone = 'the old object is deleted, and the next apply creates the new one';
  if (isKind(old, 'Job')) return withFollowUp(failure, `${gone}; the old Job was not put back, as it would run again`);
  if (isKind(old, 'PersistentVolumeClaim')) {
    return withFollowUp(failure, `${gone}; the old PVC was not put back, as it would not have its data`);
  }
  try {
    await recreate(old, client, options);
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    return withFollowUp(failure, `${gone}; putting it back failed too: ${messageOf(error)}`);
  }
  await dropCopy(change, client, options);
  return withFollowUp(failure, 'the old object was put back');
}

async function recreate(old: KubeObject, client: ClusterClient, { signal }: WriteObjectOptions): Promise<void> {
  const body = { ...old, status: undefined, metadata: { ...old.metadata } };
  for (const key of SERVER_METADATA) delete body.metadata[key];
  for (const deadline = Date.now() + TAKE_EFFECT_SECONDS * 1000; ; await pause(POLL_MS, signal)) {
    try {
      await createOnce(client, body, { signal, isOurs: () => true });
      break;
    } catch (error) {
      if (!isOverQuota(error) || Date.now() > deadline) throw error;
    }
  }
  // A create makes us the owner of every field, and who wrote a field decides whether it is kept.
  const value = getAt(old, 'metadata', 'managedFields');
  if (value === undefined) return;
  await client.patch(refOf(old), { type: 'merge', body: { metadata: { managedFields: value } } }, { signal });
}

/** A copy that stays does no harm, and the next revision that succeeds removes it. */
export async function dropCopy({ release, ref }: ObjectChange, client: ClusterClient, { signal }: WriteObjectOptions) {
  await client.delete(copyRef(release, ref), { signal, repeatable: true }).catch((error) => {
    if (!(error instanceof KeelsonError)) throw error;
  });
}
