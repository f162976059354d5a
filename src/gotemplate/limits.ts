import { KeelsonError } from '../core/errors.js';
import { formatMebibytes } from '../core/text/units.js';

/** How often a template may `include` itself, directly or through others. It is the same in Helm and helmfile. */
export const MAX_INCLUDE_DEPTH = 1000;
/** Calls, blocks and expressions that have begun and not ended. It leaves room for Go's 100,000 `template` calls. */
export const MAX_OPEN_TASKS = 500_000;
/** Blocks and parentheses inside one another, each `else if` counting as one. */
export const MAX_SYNTAX_DEPTH = 500;
/** Maps and lists inside one another, when printed, copied, compared or encoded. */
export const MAX_VALUE_DEPTH = 1000;
/** The output, and any other single string. */
export const MAX_STRING_BYTES = 64 * 1024 * 1024;
/** A list that a function makes, and the parts of a value that is printed, copied, compared or encoded. */
export const MAX_ITEMS = 2_000_000;
/** Loop iterations and template calls in one execution. */
export const MAX_STEPS = 5_000_000;
/** The estimated size of all that one execution computes and writes. */
export const MAX_ALLOCATED_BYTES = 256 * 1024 * 1024;

export const RECURSION_HINT = 'look for a template that includes itself';

export function limitError(message: string, hint = 'look for a runaway loop or a huge count'): KeelsonError {
  return new KeelsonError('template-limit', message, { hint });
}

export function checkBytes(size: number): void {
  if (size > MAX_STRING_BYTES) throw limitError(`the text would be larger than ${formatMebibytes(MAX_STRING_BYTES)}`);
}

export function checkItems(count: number): void {
  if (count > MAX_ITEMS) throw limitError(`the value would have more than ${MAX_ITEMS} items`);
}

/** Limits one traversal of a value, which may contain itself or refer to the same part many times. */
export class WalkBudget {
  items = 0;
  private bytes = 0;

  visit(depth: number, value: unknown): void {
    checkItems(++this.items);
    if (typeof value === 'string') this.spend(value.length);
    if (depth > MAX_VALUE_DEPTH) {
      throw limitError(`a value is nested more than ${MAX_VALUE_DEPTH} deep`, 'look for a map that contains itself');
    }
  }

  spend(bytes: number): void {
    this.bytes += bytes;
    checkBytes(this.bytes);
  }
}
