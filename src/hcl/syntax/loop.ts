import type { Scanner } from './scanner.js';
import type { Expression, Loop } from './tree.js';

export type ParseExpression = (scanner: Scanner) => Expression;

const HINT = 'write `for item in list` or `for key, value in map`, and quote a key named "for"';

/** What follows the word `for`, in an expression and in a template alike. */
export function parseLoop(scanner: Scanner, parseExpression: ParseExpression): Loop {
  const first = scanner.expectName(HINT);
  const names = scanner.take(',') ? { keyName: first, valueName: scanner.expectName(HINT) } : { valueName: first };
  if (!scanner.takeKeyword('in')) throw scanner.expected('"in"', HINT);
  return { ...names, collection: parseExpression(scanner) };
}
