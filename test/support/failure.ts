import { KeelsonError } from '../../src/core/errors.js';

/** The KeelsonError that `work` ends in. */
export async function failureOf(work: Promise<unknown> | (() => unknown)): Promise<KeelsonError> {
  try {
    await (typeof work === 'function' ? work() : work);
  } catch (error) {
    if (error instanceof KeelsonError) return error;
    throw error;
  }
  throw new Error('it did not fail');
}
