import { suggest } from '../../core/text/suggest.js';
import { HclError, LimitError } from '../errors.js';
import { FUNCTIONS } from '../functions/index.js';
import { checkSize } from '../limits.js';
import type { Expression, ExpressionOf } from '../syntax/tree.js';
import { asSequence } from '../values/convert.js';
import { sizeOf, type Value } from '../values/value.js';
import { outcomeOf, type Scope } from './scope.js';

export function evaluateCall({ name, args, spreadsLast }: ExpressionOf<'call'>, scope: Scope): Value {
  if (name === 'try' && !spreadsLast) return firstThatWorks(args, scope);
  if (name === 'can') return works(args, scope);
  const run = name === 'try' ? firstOf : FUNCTIONS.get(name);
  if (!run)
    throw new HclError('there is no such function', suggest(name, [...FUNCTIONS.keys(), 'try', 'can'].sort()), name);

  const given = args.map((arg) => scope.evaluate(arg, scope));
  const values = given.flatMap((value, index) =>
    spreadsLast && index === given.length - 1 ? asSequence(value).items : [value],
  );
  const size = values.reduce((sum: number, value) => sum + sizeOf(value), 0);
  checkSize(size);
  scope.budget.spendOnSize(size);
  try {
    const result = run(values);
    checkSize(sizeOf(result));
    scope.budget.spendOnSize(sizeOf(result));
    const normal = typeof result === 'string' ? result.normalize() : result;
    scope.onCall?.(values, normal);
    return normal;
  } catch (error) {
    if (error instanceof HclError && !(error instanceof LimitError)) error.message = `${name}(): ${error.message}`;
    throw error;
  }
}

const noArguments = () => new HclError('try() has nothing to try', 'write try(expression, default)');

/** Arguments that were spread from a list have all worked already. */
function firstOf([first]: readonly Value[]): Value {
  if (first === undefined) throw noArguments();
  return first;
}

function firstThatWorks(args: Expression[], scope: Scope): Value {
  let failure: HclError | undefined;
  for (const arg of args) {
    const outcome = outcomeOf(scope, () => scope.evaluate(arg, scope));
    if (!(outcome instanceof HclError)) return outcome;
    failure = outcome;
  }
  throw failure ?? noArguments();
}

function works([arg, ...extra]: Expression[], scope: Scope): boolean {
  if (!arg || extra.length > 0) throw new HclError('can() takes 1 argument', 'write can(expression)');
  return !(outcomeOf(scope, () => scope.evaluate(arg, scope)) instanceof HclError);
}
