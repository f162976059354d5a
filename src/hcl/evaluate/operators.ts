import { HclError } from '../errors.js';
import type { Expression, ExpressionOf, Operator } from '../syntax/tree.js';
import { asBool, asNumber, convert } from '../values/convert.js';
import { equals } from '../values/equality.js';
import type { HclNumber } from '../values/number.js';
import { ANY, commonType, STRING, type Type } from '../values/types.js';
import { isNull, sizeOf, typeOf, type Value } from '../values/value.js';
import { evaluateAs, outcomeOf, type Scope } from './scope.js';

const ARITHMETIC: Record<Exclude<Operator, '&&' | '||' | '==' | '!='>, (a: HclNumber, b: HclNumber) => Value> = {
  '<': (a, b) => a.compare(b) < 0,
  '<=': (a, b) => a.compare(b) < 0 || equals(a, b),
  '>': (a, b) => a.compare(b) > 0,
  '>=': (a, b) => a.compare(b) > 0 || equals(a, b),
  '+': (a, b) => a.plus(b),
  '-': (a, b) => a.plus(b.negated()),
  '*': (a, b) => a.times(b),
  '/': (a, b) => a.dividedBy(b),
  '%': (a, b) => a.modulo(b),
};

export function evaluateBinary({ first, rest }: ExpressionOf<'binary'>, scope: Scope): Value {
  const level = rest[0]?.[0];
  if (level === '&&' || level === '||') {
    return evaluateLogic([first, ...rest.map(([, operand]) => operand)], level === '||', scope);
  }
  let result = scope.evaluate(first, scope);
  for (const [operator, operand] of rest) {
    const right = scope.evaluate(operand, scope);
    scope.budget.spendOnSize(sizeOf(result) + sizeOf(right));
    if (operator === '==' || operator === '!=') result = equals(result, right) === (operator === '==');
    else if (operator !== '&&' && operator !== '||') result = ARITHMETIC[operator](asNumber(result), asNumber(right));
  }
  return result;
}

/** An operand that settles the result excuses the errors of the others, on either side of it. */
function evaluateLogic(operands: Expression[], settling: boolean, scope: Scope): boolean {
  const outcomes = operands.map((operand) => {
    const outcome = outcomeOf(scope, () => scope.evaluate(operand, scope));
    return outcome instanceof HclError || isNull(outcome) ? outcome : asBool(outcome);
  });
  if (outcomes.includes(settling)) return settling;
  for (const outcome of outcomes) {
    if (outcome instanceof HclError) throw outcome;
    // HCL takes a null for false where that settles the result, and refuses it elsewhere.
    if (isNull(outcome)) return settling && asBool(outcome);
  }
  return !settling;
}

/** The result that is not chosen may fail, but it has a say in the type of the other. */
export function evaluateConditional(expression: ExpressionOf<'conditional'>, scope: Scope): Value {
  const { condition, whenTrue, whenFalse } = expression;
  const [chosen, other] = evaluateAs(condition, scope, asBool) ? [whenTrue, whenFalse] : [whenFalse, whenTrue];
  const result = scope.evaluate(chosen, scope);
  const otherResult = outcomeOf(scope, () => scope.evaluate(other, scope));
  const otherType: Type =
    otherResult instanceof HclError ? (other.kind === 'template' ? STRING : ANY) : typeOf(otherResult);
  if (otherType.kind === 'any') return result;
  if (typeOf(result).kind === 'any') return convert(result, otherType);

  scope.budget.spendOnSize(sizeOf(result) + (otherResult instanceof HclError ? 0 : sizeOf(otherResult)));
  const type = commonType([typeOf(result), otherType]);
  if (type) return convert(result, type);
  throw new HclError(
    'the two results of this condition have no type in common',
    'give both the same structure, or make one of them null',
  );
}
