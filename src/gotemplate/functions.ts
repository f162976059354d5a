import type { ByteString } from './bytes.js';
import type { Host } from './host.js';
import type { GoFunction, Parameters, ParameterType, Value } from './values.js';

/** The last parameter may be variadic, as in `...string`; the function then receives one array for it. */
type Parameter = ParameterType | `...${ParameterType}`;

type Argument<P> = P extends ParameterType
  ? Parameters[P]
  : P extends `...${infer Item extends ParameterType}`
    ? Parameters[Item][]
    : never;

type Arguments<P extends readonly Parameter[]> = { -readonly [I in keyof P]: Argument<P[I]> };

/** Gets the output of a template once it has run, and gives the result of the function that called it. */
export type Finish = (output: ByteString) => ByteString;

/**
 * What a function can ask of the execution that calls it. Valid only during the call.
 *
 * A deeply nested template runs only after the function has returned. So a function must return the result of `include`
 * or `evaluate` as it is, and leave all further work to `finish`.
 */
export interface CallContext {
  readonly host: Host;
  /** Runs a named template of the current set. */
  include(name: ByteString, data: Value, finish?: Finish): ByteString;
  /** Runs text as a template that sees the current set. Its own `define`s last only while it runs. */
  evaluate(source: ByteString, data: Value, finish?: Finish): ByteString;
  /**
   * Counts extra memory against the limit. It is for results with new nested values, since only the top level is
   * counted automatically.
   */
  allocate(bytes: number): void;
}

interface FunctionOptions {
  /**
   * Set it if the function only passes maps and lists through, or itself tells the observer which keys it reads.
   * Default: false, so every map or list passed to it counts as read completely.
   */
  passesThrough?: boolean;
}

export type FunctionTable = Readonly<Record<string, GoFunction>>;

/**
 * Declares a template function. Arguments are checked as Go checks them, and the context follows the last one. To
 * fail, throw a `CallError` or any other `KeelsonError`, which gets the position added. Other errors pass untouched.
 */
export function fn<const P extends readonly Parameter[]>(
  parameters: P,
  run: (...args: [...Arguments<P>, CallContext]) => Value,
  options?: FunctionOptions,
): GoFunction {
  const last = parameters.at(-1);
  const variadic = last?.startsWith('...') ? (last.slice(3) as ParameterType) : undefined;
  return {
    fixed: (variadic ? parameters.slice(0, -1) : parameters) as readonly ParameterType[],
    variadic,
    passesThrough: options?.passesThrough ?? false,
    run: run as GoFunction['run'],
  };
}

export const PASSES_THROUGH: FunctionOptions = { passesThrough: true };
