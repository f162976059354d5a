import { CallError } from '../errors.js';
import type { FunctionTable } from '../functions.js';
import type { Value } from '../values.js';

/**
 * Adds a `must` variant of each function. In Go one panics and the other returns an error, and both fail the template.
 */
export function withMust(functions: FunctionTable): FunctionTable {
  const twins = Object.entries(functions).map(([name, twin]) => {
    return [`must${name.charAt(0).toUpperCase()}${name.slice(1)}`, twin] as const;
  });
  return { ...functions, ...Object.fromEntries(twins) };
}

/** Runs `attempt`, and calls `fallback` if it throws a `CallError`. Exceeding a limit still stops the template. */
export function orElse(attempt: () => Value, fallback: (error: CallError) => Value): Value {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof CallError) return fallback(error);
    throw error;
  }
}
