import { HclError, LimitError } from '../errors.js';
import type { Budget } from '../limits.js';
import type { Expression } from '../syntax/tree.js';
import type { Value } from '../values/value.js';

export interface Environment {
  variable(name: string): Value | undefined;
  budget: Budget;
  /** Sees each call of a function that gave a result. */
  onCall?(args: readonly Value[], result: Value): void;
}

/** An environment with the evaluator, so that each kind of expression can have a file that imports no other. */
export interface Scope extends Environment {
  evaluate(expression: Expression, scope: Scope): Value;
}

/** Evaluates and converts, so that a value of the wrong type is reported at its own place. */
export function evaluateAs<T>(expression: Expression, scope: Scope, read: (value: Value) => T): T {
  const value = scope.evaluate(expression, scope);
  try {
    return read(value);
  } catch (error) {
    throw error instanceof HclError ? error.at(expression.offset) : error;
  }
}

/** An error takes far longer to make than a value. */
const STEPS_PER_ERROR = 50;

/** The result of `task`, or the mistake that ended it. */
export function outcomeOf<T>({ budget }: Scope, task: () => T): T | HclError {
  try {
    return task();
  } catch (error) {
    if (!(error instanceof HclError) || error instanceof LimitError) throw error;
    budget.spend(STEPS_PER_ERROR);
    return error;
  }
}
