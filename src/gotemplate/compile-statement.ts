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
        run.write(run.callTemplate(statement.name, value ?? null));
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
    if (prints) writeAction(run, value, pipeline.at);
    return undefined;
  };
}

export function writeAction(run: ExecutionState, value: Result, at: number): void {
  run.at = at;
  run.readWhole(value);
  run.write(typeof value === 'string' ? value : showInAction(value));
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

/** What a loop goes through. */
interface Entries {
  count: number;
  key(index: number): Value;
  item(index: number): Value;
}

function entriesOf(run: ExecutionState, value: Result, { at, variables }: Pipeline): Entries {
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

/** The iterations of a loop over `value`. `start` sets the loop's variables for one of them, and gives its dot. */
export function roundsOf(
  run: ExecutionState,
  value: Result,
  pipeline: Pipeline,
): { count: number; start(index: number): Value } {
  const { at, variables } = pipeline;
  run.readWhole(value);
  const { count, key, item } = entriesOf(run, value, pipeline);
  const [itemVariable, keyVariable] = variables.map((name) => run.variable(name, at)).reverse();
  const start = (index: number) => {
    run.at = at;
    run.step();
    const current = item(index);
    if (keyVariable) keyVariable.value = key(index);
    if (itemVariable) itemVariable.value = current;
    return current;
  };
  return { count, start };
}

function compileRange({ pipeline, body, otherwise }: Control): Step {
  const evaluate = compilePipeline(pipeline);
  const round = compileBlock(body);
  const whenEmpty = otherwise && compileBlock(otherwise);
  return (run, dot) => {
    const outer = run.variables;
    const { count, start } = roundsOf(run, evaluate(run, dot), pipeline);
    const scope = run.variables;
    for (let index = 0; index < count; index++) {
      const jump = round(run, start(index));
      run.variables = scope;
      if (jump === 'break') break;
    }
    const jump = count > 0 ? undefined : whenEmpty?.(run, dot);
    run.variables = outer;
    // In Go, a `break` in the else branch ends this loop rather than the one around it.
    return jump === 'continue' ? jump : undefined;
  };
}
