import { setMaxListeners } from 'node:events';
import { setTimeout } from 'node:timers/promises';

/** Almost 25 days. Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Stops waiting for work that others share, without stopping the work. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Waits, or throws the signal's own reason where Node would throw an AbortError. */
export async function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(Math.min(milliseconds, LONGEST_TIMER_MS), undefined, { signal }).catch(() =>
    signal?.throwIfAborted(),
  );
}

interface AbortScope {
  signal: AbortSignal;
  abort(reason?: unknown): void;
  /** Aborts, and lets go of the parent. */
  end(): void;
}

/** A signal that follows its parent and can also be aborted alone. Any number of calls may listen to it. */
export function abortScope(parent: AbortSignal | undefined): AbortScope {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const follow = () => controller.abort(parent?.reason);
  if (parent) setMaxListeners(0, parent);
  if (parent?.aborted) follow();
  parent?.addEventListener('abort', follow);
  return {
    signal: controller.signal,
    abort: (reason) => controller.abort(reason),
    end() {
      parent?.removeEventListener('abort', follow);
      controller.abort();
    },
  };
}
