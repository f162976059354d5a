import { KeelsonError } from '../core/errors.js';

export interface Source {
  file: string;
  text: string;
  /** The text was decrypted, so errors quote nothing of it. */
  isSecret?: boolean;
}

/** A mistake in an expression. `try` catches it. Its message holds no text of the user's; `subject` may. */
export class HclError extends Error {
  /** Set by the innermost expression that the error passes through. */
  offset: number | undefined;

  constructor(
    message: string,
    readonly hint: string,
    readonly subject?: string,
  ) {
    super(message);
  }

  at(offset: number): this {
    this.offset ??= offset;
    return this;
  }
}

/** Nothing in the language catches this, since a fallback would give another result than HCL's. */
export class LimitError extends HclError {}

/** Runs `task`, and gives its errors the file, line and column. `offset` serves for those that name no place. */
export function inSource<T>(source: Source, offset: number, task: () => T): T {
  try {
    return task();
  } catch (error) {
    throw error instanceof HclError ? locate(error.at(offset), source) : error;
  }
}

export function locate({ message, hint, subject, offset }: HclError, { file, text, isSecret }: Source): KeelsonError {
  const lines = text.slice(0, offset).split('\n');
  return new KeelsonError('invalid-values', subject === undefined || isSecret ? message : `${message}: ${subject}`, {
    file,
    line: lines.length,
    column: (lines.at(-1)?.length ?? 0) + 1,
    hint: isSecret ? `${hint}; the line is that of the decrypted text` : hint,
  });
}
