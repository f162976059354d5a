import { KeelsonError } from '../core/errors.js';
import { sha256 } from '../core/sha256.js';

export const DIGEST = /^sha256:[\da-f]{64}$/;

export function digestOf(bytes: Uint8Array): string {
  return `sha256:${sha256(bytes)}`;
}

export function checkDigest(
  bytes: Uint8Array,
  expected: string,
  { subject, by }: { subject: string; by: string },
): void {
  const actual = digestOf(bytes);
  if (actual === expected) return;
  throw new KeelsonError('digest-mismatch', `${subject} has the digest ${actual}, but ${by} says ${expected}`, {
    hint: 'it was damaged or replaced: try again, and tell its publisher if it happens again',
  });
}
