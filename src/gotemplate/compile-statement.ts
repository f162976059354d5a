import { compilePipeline } from './compile-expression.js';
import type { ExecutionState, Result } from './execution-state.js';
import { showInAction } from './format.js';
import type { Control, Pipeline, Statement } from './syntax.js';
import { Integer, isMap, isTrue, itemsOf, sortedKeys, typeOf, type Value } from './values.js';

type Jump = 'break' | 'continue' | undefined;

export type Step = (run: ExecutionState, dot: Result) => Jump;

/** Compiles a block when it first runs, since most branches and most defines of a chart never run. */
export function compileBlock(statements: Statement[]): Step {
  let steps: (Step | string)[] | undefined;
  return (run, dot) => {
    steps ??= statements.map(compileStatement);
    // V8 allocates a node for each piece that is appended to a string, however short the piece is.
    run.allocate(32 * steps.length);
    for (const step of steps) {
      if (typeof step === 'string') {
        run.output += step;
      } else {
        const jump = step(run, dot);
        if (jump) return jump;
      }
    }
    return undefined;
  };
}

function compileStatement(statement: Statement): Step | string {
  if (typeof statement === 'string') return statement;
  switch (statement.kind) {
    case 'pipeline':
      return compileAction(statement);
    case 'if':
    case 'with':
      return compileBranch(statement);
    case 'range':
      return compileRange(statement);
    case 'break':
    case 'continue':
      return () => statement.kind;
    case 'template': {
      const data = statement.pipeline && compilePipeline(statement.pipeline);
      return (run, dot) => {
        const value = data?.(run, dot);
        run.at = statement.at;
        run.write(run.include(statement.name, value ?? null));
        return undefined;
      };
    }
  }
}

function compileAction(pipeline: Pipeline): Step {
  const evaluate = compilePipeline(pipeline);
  const prints = pipeline.variables.length === 0;
  return (run, dot) => {
    const value = evaluate(run, dot);
    if (!prints) return undefined;
    run.at = pipeline.at;
    run.readWhole(value);
    run.write(typeof value === 'string' ? value : showInAction(value));
    return undefined;
  };
}

function compileBranch({ kind, pipeline, body, otherwise }: Control): Step {
  const condition = compilePipeline(pipeline);
  const whenTrue = compileBlock(body);
  const whenFalse = otherwise && compileBlock(otherwise);
  return (run, dot) => {
    const scope = run.variables;
    const value = condition(run, dot);
    const jump = isTrue(value) ? whenTrue(run, kind === 'with' ? value : dot) : whenFalse?.(run, dot);
    run.variables = scope;
    return jump;
  };
}

/** The iterations of a loop. */
interface Rounds {
  count: number;
  key(index: number): Value;
  item(index: number): Value;
}

function roundsOf(run: ExecutionState, value: Result, { at, variables }: Pipeline): Rounds {
  if (isMap(value)) {
    const keys = sortedKeys(value);
    const items = keys.map((key) => value.get(key));
    return { count: keys.length, key: (index) => keys[index] ?? null, item: (index) => items[index] ?? null };
  }
  const key = (index: number) => index;
  if (typeof value === 'number' || value instanceof Integer) {
    if (variables.length > 1) run.fail("can't use an integer to iterate over more than one variable", at);
    if (typeof value === 'number') return { count: value, key, item: key };
    return { count: Number(value.value), key, item: (index) => sameType(value, index) };
  }
  const items =
    itemsOf(value ?? []) ?? run.fail(`range can't iterate over a value of type ${typeOf(value ?? null)}`, at);
  return { count: items.length, key, item: (index) => items[index] ?? null };
}

function sameType({ kind, goType }: Integer, value: number): Value {
  return kind === 'int' && !goType ? value : new Integer(value, kind, goType);
}

function compileRange({ pipeline, body, otherwise }: Control): Step {
  const evaluate = compilePipeline(pipeline);
  const round = compileBlock(body);
  const whenEmpty = otherwise && compileBlock(otherwise);
  const { at, variables } = pipeline;
  return (run, dot) => {
    const outer = run.variables;
    const value = evaluate(run, dot);
    run.readWhole(value);
    const { count, key, item } = roundsOf(run, value, pipeline);
    const scope = run.variables;
    const [itemVariable, keyVariable] = variables.map((name) => run.variable(name, at)).reverse();
    for (let index = 0; index < count; index++) {
      run.at = at;
      run.step();
      const current = item(index);
      if (keyVariable) keyVariable.value = key(index);
      if (itemVariable) itemVariable.value = current;
      const jump = round(run, current);
      run.variables = scope;
      if (jump === 'break') break;
    }
    const jump = count > 0 ? undefined : whenEmpty?.(run, dot);
    run.variables = outer;
    // In Go, a `break` in the else branch ends this loop rather than the one around it.
    return jump === 'continue' ? jump : undefined;
  };
}
