import type { FunctionTable } from '../functions.js';

/** Adds the `must` twins of functions that fail either way: the one by a panic, the other by an error. */
export function withMust(functions: FunctionTable): FunctionTable {
  const twins = Object.entries(functions).map(([name, twin]) => {
    return [`must${name.charAt(0).toUpperCase()}${name.slice(1)}`, twin] as const;
  });
  return { ...functions, ...Object.fromEntries(twins) };
}
