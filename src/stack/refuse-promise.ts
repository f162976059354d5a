import { KeelsonError } from '../core/errors.js';

/** Refuses an async transform, because the changes that it makes after its first `await` would be lost. */
export function refusePromise(result: unknown): void {
  if (!(result instanceof Promise)) return;
  // Nobody waits for the promise, so its failure must not end the process as an unhandled rejection.
  result.catch(() => {});
  throw new KeelsonError('transform-failed', 'it returned a promise', {
    hint: 'a transform cannot be async; await what it needs in `releases`',
  });
}
