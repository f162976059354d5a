import { hasCode, KeelsonError } from '../../core/errors.js';
import type { ObjectRef } from '../../core/model/object.js';
import { formatRef } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { pause } from '../../core/system/abort.js';
import { isApiError } from '../../kube/api-error.js';
import { isOutcomeUnknown } from '../../kube/network-error.js';
import type { ObjectChange } from '../../plan/object-change.js';
import { isPredicted } from '../../plan/object-change.js';
import { isNamespaceNotReady } from '../../plan/predict/dry-run.js';
import { isQuotaExceeded } from '../../plan/predict/quotas.js';
import { refusalOf } from '../../plan/predict/rejection.js';

/** A controller's status writes cause conflicts, most of all right after our own write. */
export const MAX_CONFLICTS = 20;
export const MAX_LOST_ANSWERS = 2;
/** How long a new CRD, ServiceAccount or webhook may take to become usable. */
export const TAKE_EFFECT_SECONDS = 30;

export interface WriteObjectOptions {
  signal?: AbortSignal;
  /** Seconds to wait for the old object of a replace to go. Default: 300. */
  timeout?: number;
  /** What to do between the delete and the create of a replace. */
  meanwhile?(): Promise<void>;
  onWarning?(problem: Problem): void;
}

/**
 * Gives a function to call with a failed write's error. It pauses if the write should be tried again after a fresh
 * read, and otherwise throws the error.
 */
export function retryPolicy(change: ObjectChange, options: WriteObjectOptions): (error: unknown) => Promise<void> {
  const { signal, timeout = 300 } = options;
  let since: number | undefined;
  let [conflicts, lostAnswers] = [0, 0];
  return async (error) => {
    if (isApiError(error, 409) || isFailedTest(error) || isGone(error, change)) {
      if (++conflicts > MAX_CONFLICTS) throw error;
      return pause(conflicts > 2 ? Math.random() * 25 * conflicts : 0, signal);
    }
    if (isOutcomeUnknown(error) && ++lostAnswers <= MAX_LOST_ANSWERS) return pause(200 * lostAnswers, signal);
    since ??= Date.now();
    // The quota controller frees what the old object used a moment after it is gone.
    const awaitsRoom = change.action === 'replace' && isOverQuota(error);
    const seconds = awaitsRoom ? timeout : mayPassSoon(error, change) ? TAKE_EFFECT_SECONDS : 0;
    if (Date.now() >= since + seconds * 1000) throw error;
    return pause(150, signal);
  };
}

/** Repeats `attempt`, which must read the object itself, for as long as `retryPolicy` allows. */
export async function withRetries(
  change: ObjectChange,
  options: WriteObjectOptions,
  attempt: () => Promise<void>,
): Promise<void> {
  const retryOrThrow = retryPolicy(change, options);
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      await retryOrThrow(error);
    }
  }
}

export function isOverQuota(error: unknown): boolean {
  return isApiError(error, 403) && isQuotaExceeded(error.serverMessage);
}

/** The server says no more than this about a JSON patch whose `test` fails. */
export function isFailedTest(error: unknown): boolean {
  return (
    isApiError(error, 422) &&
    error.causes.length === 0 &&
    /rejected our request|testing value/.test(error.serverMessage)
  );
}

function isGone(error: unknown, { ref, live }: ObjectChange): boolean {
  return live !== undefined && isApiError(error, 404) && error.details.name === ref.name;
}

function mayPassSoon(error: unknown, change: ObjectChange): boolean {
  const provisional = isPredicted(change) && change.provisional;
  const awaitsOthers = isPredicted(change) && change.awaitedWrites.length + change.awaitedDeletes.length > 0;
  if (!isApiError(error)) return provisional && hasCode(error, 'unknown-kind');
  const { type } = refusalOf(error);
  // The server keeps using a changed or deleted webhook, policy or limit for a moment.
  if (awaitsOthers && (type === 'denied' || error.serverMessage.includes('already allocated'))) return true;
  // An earlier change may have just started the webhook, or freed room in the quota.
  if (type === 'no-answer' || isNamespaceNotReady(error.serverMessage) || isOverQuota(error)) return true;
  return (
    provisional &&
    (type === 'missing' || type === 'malformed' || /not found|was found|failed quota/.test(error.serverMessage))
  );
}

export function outdatedPlanError({ ref }: { ref: ObjectRef }, what: string): KeelsonError {
  return new KeelsonError('plan-outdated', `${formatRef(ref)} ${what} after the plan was made`, {
    hint: 'run the command again to see the new plan',
  });
}
