import { setMaxListeners } from 'node:events';

/** Almost 25 days. Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const waiting = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls back when the signal aborts, or at once if it has, and gives a function that cancels that. All callers share
 * one listener: hundreds of requests wait on a run's signal, and Node goes through every listener to add one more.
 */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (signal?.aborted) callback();
  if (!signal || signal.aborted) return () => {};
  const callbacks = waiting.get(signal) ?? listenTo(signal);
  callbacks.add(callback);
  return () => callbacks.delete(callback);
}

function listenTo(signal: AbortSignal): Set<() => void> {
  const callbacks = new Set<() => void>();
  waiting.set(signal, callbacks);
  // Each program that a run starts adds a listener of its own, which is no leak.
  setMaxListeners(0, signal);
  signal.addEventListener('abort', () => {
    for (const callback of callbacks) callback();
  });
  return callbacks;
}

/** Stops waiting for work that others share, without stopping the work. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    work.then(resolve, reject).finally(onAbort(signal, () => reject(signal.reason)));
  });
}

/** Waits, or throws the signal's own reason where Node would throw an AbortError. */
export function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const elapsed = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, Math.min(milliseconds, LONGEST_TIMER_MS));
  });
  return untilAborted(elapsed, signal).finally(() => clearTimeout(timer));
}

interface AbortScope {
  signal: AbortSignal;
  abort(reason?: unknown): void;
  /** Aborts, and lets go of the parent. */
  end(): void;
}

/** A signal that follows its parent and can also be aborted alone. */
export function abortScope(parent: AbortSignal | undefined): AbortScope {
  const controller = new AbortController();
  const letGo = onAbort(parent, () => controller.abort(parent?.reason));
  return {
    signal: controller.signal,
    abort: (reason) => controller.abort(reason),
    end() {
      letGo();
      controller.abort();
    },
  };
}
