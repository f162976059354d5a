import { KeelsonError } from '../../src/core/errors.js';

/** The KeelsonError that `work` ends in. */
export async function failureOf(changeSet: Promise<unknown> | (() => unknown)): Promise<KeelsonError> {
  try {
    await (typeof changeSet === 'function' ? changeSet() : changeSet);
  } catch (error) {
    if (error instanceof KeelsonError) return error;
    throw error;
  }
  throw new Error('it did not fail');
}
