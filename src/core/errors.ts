import type { Location, Problem } from './problem.js';
import type { ProblemCode } from './problem-codes.js';

export interface KeelsonErrorOptions extends Location {
  /** What the user can do about it. */
  hint?: string;
  /** The individual problems, if several are reported together. */
  problems?: Problem[];
  cause?: unknown;
}

/** A failure that the user can understand and act on. Anything else that is thrown is a bug in keelson. */
export class KeelsonError extends Error {
  override readonly name = 'KeelsonError';
  /** Stable and in kebab case, such as `cluster-unreachable`. */
  readonly code: ProblemCode;
  readonly hint?: string;
  readonly file?: string;
  readonly line?: number;
  readonly column?: number;
  readonly problems: Problem[];

  constructor(code: ProblemCode, message: string, options: KeelsonErrorOptions = {}) {
    super(message, options.cause === undefined ? undefined : { cause: options.cause });
    this.code = code;
    this.hint = options.hint;
    this.file = options.file;
    this.line = options.line;
    this.column = options.column;
    this.problems = options.problems ?? [];
  }
}

export function hasCode<Code extends ProblemCode>(error: unknown, code: Code): error is KeelsonError & { code: Code } {
  return error instanceof KeelsonError && error.code === code;
}

/** What `task` gives, or `undefined` if it throws a KeelsonError. A bug is still thrown. */
export function attempt<T>(task: () => T): T | undefined {
  try {
    return task();
  } catch (error) {
    if (error instanceof KeelsonError) return undefined;
    throw error;
  }
}

/** Converts an error to the list of problems to report. */
export function toProblems(error: KeelsonError): Problem[] {
  if (error.problems.length > 0) return error.problems;
  const { code, message, hint, file, line, column } = error;
  return [{ severity: 'error', code, message, hint, file, line, column }];
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `ENOENT`-style code of a system error. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
