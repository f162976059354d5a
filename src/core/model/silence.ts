import type { Problem } from '../problem.js';

/** Hides a warning or notice that the user already knows about. */
export interface SilenceRule {
  /** As it is printed after the message, such as `unused-value`. */
  code: string;
  /** As `NAME` or `NAMESPACE/NAME`. Default: problems of any release, and problems that belong to no release. */
  release?: string;
  /** Why it does no harm, for whoever reads the stack file. */
  reason: string;
}

/** An error is never silenced. */
export function isSilenced({ severity, code, release = '' }: Problem, rules: readonly SilenceRule[] = []): boolean {
  const names = [undefined, release, release.slice(release.indexOf('/') + 1)];
  return severity !== 'error' && rules.some((rule) => rule.code === code && names.includes(rule.release));
}
