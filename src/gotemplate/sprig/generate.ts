import type { Json } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { type ByteString, fromText } from '../bytes.js';
import { toJson } from '../convert.js';
import type { CallContext } from '../functions.js';
import type { Value } from '../values.js';

/** One call that depends on chance or the clock. */
interface Generation {
  name: string;
  args: Value[];
  fresh(): Json;
}

/** The only way from a function to chance and the clock. `read` returns nothing for an answer of the wrong shape. */
export function generate<T>(context: CallContext, call: Generation, read: (answer: Json) => T | undefined): T {
  const { host } = context;
  const answer = host.generate ? host.generate({ ...call, args: call.args.map(toJson) }) : call.fresh();
  const result = read(answer);
  if (result !== undefined) return result;
  throw new KeelsonError('generated-value-invalid', `the remembered result of ${call.name} has the wrong shape`, {
    hint: 'have the value generated anew',
  });
}

export function generateText(context: CallContext, call: Generation): ByteString {
  return generate(context, call, (answer) => (typeof answer === 'string' ? fromText(answer) : undefined));
}

export function generateInteger(context: CallContext, call: Generation): number {
  return generate(context, call, (answer) =>
    typeof answer === 'number' && Number.isInteger(answer) ? answer : undefined,
  );
}
