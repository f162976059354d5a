import { checkArgument, checkConstant } from './arguments.js';
import { type ByteString, toText } from './bytes.js';
import type { ExecutionState, Result } from './execution-state.js';
import type { Command, Fields, Operand, Pipeline } from './syntax.js';
import type { GoFunction } from './values.js';
import { goTypeOf, isMap, isTrue, Struct, typeOf, type Value } from './values.js';

/** `piped` is the result of the command before, for those commands that have one. */
type Expression = (run: ExecutionState, dot: Result, piped?: Result) => Result;

/** Calls a function, or with a receiver a method, with the arguments written in the template. */
type Invocation = (run: ExecutionState, callee: GoFunction, dot: Result, piped: Result, receiver?: Value) => Value;

export function compilePipeline(pipeline: Pipeline): Expression {
  const evaluate = pipeline.commands
    .map((command, index) => compileCommand(command, index > 0))
    .reduce((before, command) => (run, dot) => command(run, dot, before(run, dot) ?? undefined));
  if (pipeline.variables.length === 0) return (run, dot) => evaluate(run, dot) ?? undefined;
  return (run, dot) => {
    const value = evaluate(run, dot) ?? undefined;
    setVariables(run, pipeline, value);
    return value;
  };
}

export function setVariables(run: ExecutionState, { variables, assigns, at }: Pipeline, value: Result): void {
  for (const name of variables) {
    if (assigns) run.variable(name, at).value = value;
    else run.declare(name, value);
  }
}

export function compileCommand(command: Command, isPiped: boolean): Expression {
  const first = command[0];
  if (first.kind === 'function') return compileCall(first.name, first.at, command.slice(1), isPiped);
  if (first.kind === 'fields') return compileFields(first, command.slice(1), isPiped);
  if (isPiped || command.length > 1) return (run) => run.fail("can't give argument to non-function", first.at);
  if (first.kind === 'constant' && first.value === null) return (run) => run.fail('nil is not a command', first.at);
  return compileOperand(first);
}

export function compileOperand(operand: Operand): Expression {
  switch (operand.kind) {
    case 'constant':
    case 'computed':
      return () => operand.value;
    case 'overflow':
      return (run) => run.fail('the number overflows int', operand.at);
    case 'dot':
      return (_run, dot) => dot;
    case 'variable':
      return (run) => run.variable(operand.name, operand.at).value;
    case 'function':
      return compileCall(operand.name, operand.at, [], false);
    case 'fields':
      return compileFields(operand, [], false);
    case 'pipeline':
      return compilePipeline(operand);
  }
}

function compileCall(name: string, at: number, operands: Operand[], isPiped: boolean): Expression {
  if (name === 'and' || name === 'or') return compileShortCircuit(name, at, operands, isPiped);
  const invoke = compileInvocation(name, at, operands, isPiped);
  // Compiled code is shared between sets, and each set has its own functions.
  return (run, dot, piped) => {
    const callee = run.functions.get(name) ?? run.fail(`function "${name}" not defined`, at);
    return invoke(run, callee, dot, piped);
  };
}

function compileShortCircuit(name: 'and' | 'or', at: number, operands: Operand[], isPiped: boolean): Expression {
  if (operands.length === 0 && !isPiped) {
    return (run) => run.fail(`wrong number of args for ${name}: want at least 1 got 0`, at);
  }
  const stopsAt = name === 'or';
  const expressions = operands.map(compileOperand);
  return (run, dot, piped) => {
    let value: Result;
    for (const expression of expressions) {
      value = expression(run, dot);
      if (isTrue(value) === stopsAt) return value;
    }
    return isPiped ? piped : value;
  };
}

function compileInvocation(name: string, at: number, operands: Operand[], isPiped: boolean): Invocation {
  const inputs = operands.map((operand) => ({
    at: operand.at,
    constant: operand.kind === 'constant' ? operand.value : undefined,
    evaluate: operand.kind === 'constant' ? undefined : compileOperand(operand),
  }));
  if (isPiped) inputs.push({ at, constant: undefined, evaluate: (_run, _dot, piped) => piped });
  const constants = operands.flatMap((operand) => (operand.kind === 'constant' ? [operand.value] : []));

  return (run, callee, dot, piped, receiver) => {
    const { fixed, variadic } = callee;
    const args: unknown[] = receiver === undefined ? [] : [receiver];
    const wanted = fixed.length - args.length;
    if (variadic ? inputs.length < wanted : inputs.length !== wanted) {
      run.fail(
        `wrong number of args for ${name}: want ${variadic ? 'at least ' : ''}${wanted} got ${inputs.length}`,
        at,
      );
    }
    const rest: unknown[] = variadic ? [] : args;
    const observes = run.observer !== undefined && !callee.passesThrough;
    for (const input of inputs) {
      const value = input.evaluate ? input.evaluate(run, dot, piped) : input.constant;
      const type = fixed[args.length];
      run.at = input.at;
      const checked = input.evaluate
        ? checkArgument(type ?? variadic ?? 'any', value)
        : checkConstant(type ?? variadic ?? 'any', value ?? null);
      (type ? args : rest).push(checked);
      if (observes) run.readWhole(value);
    }
    if (variadic) args.push(rest);
    args.push(run);
    run.at = at;
    run.calling = name;
    const result = callee.run(...args);
    run.calling = undefined;
    run.countResult(result, callee.passesThrough);
    run.host.calls?.record(name, callee, args, constants, result);
    return result;
  };
}

function compileFields({ at, base, path }: Fields, operands: Operand[], isPiped: boolean): Expression {
  const start = base && compileOperand(base);
  const names = path.split('.');
  const last = names.pop() ?? '';
  const hasArguments = isPiped || operands.length > 0;
  const invoke = hasArguments ? compileInvocation(last, at, operands, isPiped) : undefined;
  return (run, dot, piped) => {
    let value = start ? start(run, dot) : dot;
    for (const name of names) value = field(run, value, name, at);
    if (!invoke || value === undefined || value === null) return field(run, value, last, at);
    const method = methodOf(value, last) ?? run.fail(`${toText(last)} is not a method but has arguments`, at);
    if (!method.passesThrough) run.readWhole(value);
    return invoke(run, method, dot, piped, value);
  };
}

function methodOf(value: Value, name: ByteString): GoFunction | undefined {
  const methods = goTypeOf(value)?.methods;
  return methods && Object.hasOwn(methods, name) ? methods[name] : undefined;
}

function field(run: ExecutionState, receiver: Result, name: ByteString, at: number): Result {
  if (isMap(receiver) && (receiver.goType === undefined || !methodOf(receiver, name))) {
    run.observer?.readKey(receiver, name);
    const value = receiver.get(name);
    if (value !== undefined || run.missingKey === 'default') return value;
    return run.missingKey === 'zero' ? (receiver.goType?.zero ?? null) : run.failMissingKey(receiver, name, at);
  }
  if (receiver === undefined) {
    return run.missingKey === 'error' ? run.fail(`nil data; no entry for key "${toText(name)}"`, at) : undefined;
  }
  if (receiver === null) {
    const hint = `the value that should hold "${toText(name)}" is missing or null: set it, or guard this use with \`with\``;
    return run.fail(`nil pointer evaluating interface {}.${toText(name)}`, at, hint);
  }
  const method = methodOf(receiver, name);
  if (method) {
    if (!method.passesThrough) run.readWhole(receiver);
    return compileInvocation(name, at, [], false)(run, method, undefined, undefined, receiver);
  }
  const value = receiver instanceof Struct ? receiver.fields.get(name) : undefined;
  return value === undefined ? run.fail(`can't evaluate field ${toText(name)} in type ${typeOf(receiver)}`, at) : value;
}
