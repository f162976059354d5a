import { HclError } from '../errors.js';
import { checkSize } from '../limits.js';
import type { Expression } from '../syntax/tree.js';
import { asBool, asNumber, asString } from '../values/convert.js';
import { mapping, sizeOf, tuple, type Value } from '../values/value.js';
import { followSteps } from './access.js';
import { evaluateCall } from './calls.js';
import { evaluateFor, roundsOf } from './loops.js';
import { evaluateBinary, evaluateConditional } from './operators.js';
import { type Environment, evaluateAs, type Scope } from './scope.js';

export function evaluateExpression(expression: Expression, environment: Environment): Value {
  return evaluate(expression, { ...environment, evaluate });
}

function evaluate(expression: Expression, scope: Scope): Value {
  try {
    scope.budget.spend(1);
    return compute(expression, scope);
  } catch (error) {
    throw error instanceof HclError ? error.at(expression.offset) : error;
  }
}

function compute(expression: Expression, scope: Scope): Value {
  switch (expression.kind) {
    case 'literal':
      return expression.value;
    case 'variable': {
      const value = scope.variable(expression.name);
      if (value === undefined) throw new HclError('there is no such variable', 'put text in quotes', expression.name);
      return value;
    }
    case 'group':
      return evaluate(expression.inner, scope);
    case 'template':
      return joinParts(expression.parts, (part) => [part, scope]);
    case 'repeat':
      return joinParts(roundsOf(expression.loop, scope), (round) => [expression.body, round]);
    case 'tuple':
      return tuple(expression.items.map((item) => evaluate(item, scope)));
    case 'object':
      return mapping(
        expression.entries.map(([key, value]) => [evaluateAs(key, scope, asString), evaluate(value, scope)]),
      );
    case 'for':
      return evaluateFor(expression, scope);
    case 'call':
      return evaluateCall(expression, scope);
    case 'access':
      return followSteps(evaluate(expression.source, scope), expression.steps, scope);
    case 'unary':
      return expression.operator === '-'
        ? evaluateAs(expression.operand, scope, asNumber).negated()
        : !evaluateAs(expression.operand, scope, asBool);
    case 'binary':
      return evaluateBinary(expression, scope);
    case 'conditional':
      return evaluateConditional(expression, scope);
  }
}

/** HCL keeps every string in Unicode's composed form. */
function joinParts<T>(sources: Iterable<T>, partOf: (source: T) => [Expression, Scope]): string {
  let text = '';
  for (const source of sources) {
    const [part, scope] = partOf(source);
    text += evaluateAs(part, scope, (value) => {
      scope.budget.spendOnSize(sizeOf(value));
      return asString(value);
    });
    checkSize(text.length);
  }
  return text.normalize();
}
