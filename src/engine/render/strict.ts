import type { Problem } from '../../core/problem.js';

/** What `--strict` makes of the problems of a render. */
export function strictly(problems: Problem[], strict: boolean | undefined): Problem[] {
  if (!strict) return problems;
  return problems.map((problem) => (problem.code === 'unused-value' ? { ...problem, severity: 'error' } : problem));
}
