import { HclError } from '../errors.js';
import { asSequence, asString, convert, wrongType } from '../values/convert.js';
import { ANY, STRING } from '../values/types.js';
import { isNull, list, NULL, type Sequence, type Value } from '../values/value.js';

export type HclFunction = (args: readonly Value[]) => Value;
export type Functions = Record<string, HclFunction>;

/** Checks an argument and converts it to what the function works with. */
type Reader<T> = (value: Value) => T;
type Readers<Args> = { [Index in keyof Args]: Reader<Args[Index]> };

export function fn<Args extends unknown[]>(readers: Readers<Args>, run: (...args: Args) => Value): HclFunction {
  return (args) => {
    if (args.length !== readers.length) throw wrongCount(String(readers.length), args);
    return run(...readAll(readers, args));
  };
}

/** A function that takes any number of further arguments, and at least `least` of them. */
export function variadic<Args extends unknown[], Rest>(
  readers: Readers<Args>,
  { rest, least = 0 }: { rest: Reader<Rest>; least?: number },
  run: (rest: Rest[], ...args: Args) => Value,
): HclFunction {
  return (args) => {
    if (args.length < readers.length + least) throw wrongCount(`at least ${readers.length + least}`, args);
    return run(args.slice(readers.length).map(rest), ...readAll(readers, args));
  };
}

function readAll<Args extends unknown[]>(readers: Readers<Args>, args: readonly Value[]): Args {
  return readers.map((read, index) => read(args[index] ?? NULL)) as Args;
}

function wrongCount(wanted: string, args: readonly Value[]): HclError {
  return new HclError(`the number of arguments must be ${wanted}, but is ${args.length}`, 'check the arguments');
}

export const anyValue = (value: Value): Value => value;

export function notNull(value: Value): Value {
  if (isNull(value)) throw wrongType('a value', value, 'give another value, or use try()');
  return value;
}

/** A list, whose items were converted to one type. */
export function asList(value: Value): Sequence {
  return asSequence(convert(value, { kind: 'list', element: ANY }));
}

export function asStrings(value: Value): string[] {
  return asSequence(value).items.map(asString);
}

export function stringList(items: readonly string[]): Sequence {
  return list(items, STRING);
}
