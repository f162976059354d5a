import { type KubeObject, refOf } from '../core/model/object.js';
import { pause } from '../core/system/abort.js';
import { isApiError } from './api-error.js';
import type { ClusterClient, WriteOptions } from './client.js';
import { isOutcomeUnknown } from './network-error.js';

const MAX_ATTEMPTS = 3;
const PAUSE_MS = 200;

/**
 * Creates an object when it matters who created it, as with a lock. If the response is lost, the request is sent again.
 * If the object then exists, `isOurs` decides whether the first request created it. Someone else's object gives a 409,
 * as usual.
 */
export async function createOnce(
  client: ClusterClient,
  object: KubeObject,
  { isOurs, ...options }: WriteOptions & { isOurs(existing: KubeObject): boolean },
): Promise<KubeObject> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await client.create(object, options);
    } catch (error) {
      const existing = attempt > 1 && isApiError(error, 409) ? await client.get(refOf(object), options) : undefined;
      if (existing && isOurs(existing)) return existing;
      if (attempt === MAX_ATTEMPTS || !isOutcomeUnknown(error)) throw error;
      await pause(PAUSE_MS * attempt, options.signal);
    }
  }
}
