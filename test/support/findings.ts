import { expect } from 'vitest';
import { KeelsonError } from '../../src/core/errors.js';
import { formatLocation, type Problem } from '../../src/core/problem.js';

type Finding = Omit<Problem, 'severity'>;

/** The problems that a call reports, or else the error that it ends in together with that error's problems. */
export async function findingsOf(call: () => Promise<unknown>): Promise<Finding[]> {
  try {
    return ((await call()) as { problems?: Problem[] } | undefined)?.problems ?? [];
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    return [...error.problems, error];
  }
}

/** Expects a finding with this code, whose place, message or hint names each of the facts. */
export function expectFinding(findings: Finding[], code: string, ...facts: string[]): void {
  const lines = findings.map((one) => `${one.code}: ${formatLocation(one)} ${one.message} (${one.hint ?? ''})`);
  const line = lines.find((one) => one.startsWith(`${code}:`)) ?? lines.join('\n');
  for (const part of [`${code}:`, ...facts]) expect(line).toContain(part);
}
