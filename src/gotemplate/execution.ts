import { KeelsonError } from '../core/errors.js';
import { nearest } from '../core/text/suggest.js';
import { formatMebibytes } from '../core/text/units.js';
import { type ByteString, fromText, toText } from './bytes.js';
import { CallError, TemplateError } from './errors.js';
import type { ExecutionState, MissingKey, Result, Variable } from './execution-state.js';
import type { Host, ReadObserver } from './host.js';
import { checkBytes, checkItems, limitError, MAX_ALLOCATED_BYTES, MAX_CALL_DEPTH, MAX_STEPS } from './limits.js';
import type { CallSite } from './position.js';
import type { Scope } from './scope.js';
import { locate, positionIn, type Source, type Template } from './source.js';
import type { GoFunction } from './values.js';
import { type GoMap, isList, isMap, type Value } from './values.js';

const RECURSION_HINT = 'look for a template that includes itself';

/** The state of running one template, with all that it includes. */
export class Execution implements ExecutionState {
  output: ByteString = '';
  variables: Variable | undefined;
  at = 0;
  calling: string | undefined;
  readonly functions: ReadonlyMap<string, GoFunction>;
  readonly observer: ReadObserver | undefined;
  private readonly callers: { template: Template; at: number }[] = [];
  private steps = 0;
  private allocated = 0;

  constructor(
    private scope: Scope,
    private template: Template,
    readonly host: Host,
    readonly missingKey: MissingKey,
  ) {
    this.functions = scope.functions;
    this.observer = host.observer;
  }

  /** Runs the current template from its start. */
  run(data: Value): ByteString {
    this.output = '';
    this.at = 0;
    this.calling = undefined;
    this.variables = { name: '$', value: data ?? undefined, outer: undefined };
    try {
      this.template.body.run(this, data ?? undefined);
      this.countResult(this.output, false);
      return this.output;
    } catch (error) {
      throw this.placed(error);
    }
  }

  include(name: ByteString, data: Value): ByteString {
    const template = this.scope.find(name);
    if (template) return this.call(template, this.scope, data);
    throw unknownTemplate(toText(name), this.scope);
  }

  evaluate(text: ByteString, data: Value, name = 'tpl'): ByteString {
    if (!text.includes('{{')) return text;
    const source = this.load(name, text);
    const scope = source.defines.length > 0 ? this.scope.derive() : this.scope;
    scope.addDefines(name, source);
    return this.call({ name: fromText(name), file: name, text, body: source.body }, scope, data);
  }

  private load(name: string, text: ByteString): Source {
    try {
      return this.scope.load(name, text);
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      const { chain, ...position } = this.site();
      throw error.calledFrom([position, ...chain]);
    }
  }

  private call(callee: Template, calleeScope: Scope, data: Value): ByteString {
    this.step();
    if (this.callers.length >= MAX_CALL_DEPTH) {
      throw limitError(`templates are nested more than ${MAX_CALL_DEPTH} calls deep`, RECURSION_HINT);
    }
    const { template, scope, at, output, variables, calling } = this;
    this.callers.push({ template, at });
    this.template = callee;
    this.scope = calleeScope;
    try {
      return this.run(data);
    } finally {
      this.callers.pop();
      this.template = template;
      this.scope = scope;
      this.at = at;
      this.output = output;
      this.variables = variables;
      this.calling = calling;
    }
  }

  private site(): CallSite {
    const chain = this.callers.map(({ template, at }) => positionIn(template, at)).reverse();
    return { ...positionIn(this.template, this.at), chain };
  }

  declare(name: string, value: Result): void {
    this.variables = { name, value, outer: this.variables };
  }

  variable(name: string, at: number): Variable {
    for (let variable = this.variables; variable; variable = variable.outer) {
      if (variable.name === name) return variable;
    }
    return this.fail(`undefined variable: ${toText(name)}`, at, 'declare it with := first');
  }

  write(text: ByteString): void {
    this.output += text;
    checkBytes(this.output.length);
  }

  readWhole(value: Result): void {
    if (this.observer && typeof value === 'object' && (isMap(value) || isList(value))) this.observer.readWhole(value);
  }

  step(): void {
    checkBytes(this.output.length);
    if (++this.steps > MAX_STEPS)
      throw limitError(`the template made more than ${MAX_STEPS} loop iterations and calls`);
  }

  countResult(result: Value, passesThrough: boolean): void {
    if (typeof result === 'string') {
      checkBytes(result.length);
      if (!passesThrough) this.allocate(result.length);
    } else if (isList(result)) {
      checkItems(result.length);
      // The items of a typed list are new too, while those of a plain list have already been counted.
      this.allocate(64 + (passesThrough ? 0 : (result.goType ? 40 : 8) * result.length));
    } else if (isMap(result)) {
      this.allocate(256 + (passesThrough ? 0 : 96 * result.size));
    }
  }

  allocate(bytes: number): void {
    this.allocated += bytes;
    if (this.allocated > MAX_ALLOCATED_BYTES) {
      throw limitError(`the template computed more than ${formatMebibytes(MAX_ALLOCATED_BYTES)} of values`);
    }
  }

  fail(message: string, at: number, hint?: string): never {
    this.at = at;
    throw new CallError(message, hint);
  }

  failMissingKey(map: GoMap, key: ByteString, at: number): never {
    const similar = nearest(toText(key), [...map.keys()].map(toText));
    const hint = similar ? `did you mean "${similar}"?` : 'set the key, or test for it with `hasKey` first';
    return this.fail(`map has no entry for key "${toText(key)}"`, at, hint);
  }

  private placed(error: unknown): unknown {
    if (error instanceof TemplateError) return error;
    let failure = error;
    // The depth of calls, of blocks and of values each has a limit, but together they can still overflow the stack.
    if (error instanceof RangeError && /call stack/.test(error.message)) {
      failure = limitError('templates, blocks and values are nested too deeply', RECURSION_HINT);
    } else if (error instanceof RangeError && /Invalid (string|array) length/.test(error.message)) {
      failure = limitError('a value grew too large');
    } else if (error instanceof CallError && this.calling && !FUNCTIONS_WITH_OWN_MESSAGE.includes(this.calling)) {
      failure = new CallError(`error calling ${this.calling}: ${error.message}`, error.hint);
    }
    if (!(failure instanceof KeelsonError)) return error;
    return new TemplateError(failure, this.site(), locate(this.template.text, this.at).sourceLine);
  }
}

/** The chart's author wrote the message of these functions, so it gets no "error calling" prefix. */
const FUNCTIONS_WITH_OWN_MESSAGE = ['fail', 'required'];

export function unknownTemplate(name: string, scope: Scope): CallError {
  const similar = nearest(name, scope.names());
  return new CallError(`no template "${name}" is defined`, similar ? `did you mean "${similar}"?` : 'define it first');
}
