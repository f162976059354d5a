import { KeelsonError, messageOf } from '../errors.js';

/** The error for a file or folder of the user's that cannot be written. */
export function fileUnwritable(place: string, cause: unknown): KeelsonError {
  return new KeelsonError('file-unwritable', `cannot write ${place}: ${messageOf(cause)}`, {
    hint: 'check that its folder exists, and that you may write to it',
    cause,
  });
}
