import { KeelsonError } from '../core/errors.js';

/** Checks what a user's transform returned: whatever it did after its first `await` would be lost. */
export function refusePromise(result: unknown): void {
  if (!(result instanceof Promise)) return;
  // Its outcome is of no use, and must not end the process as an unhandled rejection.
  result.catch(() => {});
  throw new KeelsonError('transform-failed', 'it returned a promise', {
    hint: 'a transform cannot be async; await what it needs in `releases`',
  });
}
