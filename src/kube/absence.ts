import { KeelsonError } from '../core/errors.js';
import type { ObjectRef } from '../core/model/object.js';
import { pause, untilAborted } from '../core/system/abort.js';
import { type ApiError, isApiError } from './api-error.js';
import type { CallOptions } from './client.js';
import { callSettings, type Endpoint } from './endpoint.js';

/** Discovery lags a moment behind a CRD that has just come or gone. */
const PAUSES_MS = [100, 400, 1500];

/**
 * Sends a request about one object, and gives `undefined` if the object does not exist. A proxy or a gateway can answer
 * 404 too. So a 404 is believed only if it names this object, or if the cluster no longer serves the kind.
 */
export async function unlessAbsent<T>(
  endpoint: Endpoint,
  ref: ObjectRef,
  options: CallOptions,
  send: () => Promise<T>,
): Promise<T | undefined> {
  const { signal } = callSettings(endpoint, options);
  for (let tries = 0; ; tries++) {
    try {
      return await send();
    } catch (error) {
      if (!isApiError(error, 404)) throw error;
      if (saysIsAbsent(error, ref)) return undefined;
      const discovery = await untilAborted(endpoint.discovery.discover(true), signal);
      if (!discovery.find(ref.apiVersion, ref.kind)) return undefined;
      const delay = PAUSES_MS[tries];
      if (delay === undefined) throw notFoundByProxy(error, endpoint);
      await pause(delay, signal);
    }
  }
}

function saysIsAbsent({ reason, details }: ApiError, { name, namespace }: ObjectRef): boolean {
  if (reason !== 'NotFound') return false;
  return details.name === name || (details.kind === 'namespaces' && details.name === namespace);
}

function notFoundByProxy(cause: ApiError, { access }: Endpoint): KeelsonError {
  const message = `${cause.message}; this 404 does not name the object and may come from a proxy, so the object may still exist`;
  const hint = `check any proxy or gateway in front of ${access.server}, and run the command again`;
  return new KeelsonError('not-a-cluster', message, { hint, cause });
}
