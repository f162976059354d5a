import type { Json } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { type ByteString, fromText } from '../bytes.js';
import { toJson } from '../convert.js';
import type { CallContext } from '../functions.js';
import type { Value } from '../values.js';

/** One call whose result is random or depends on the clock. */
interface Generation {
  name: string;
  args: Value[];
  fresh(): Json;
}

/**
 * Every function must get random values and the time through this one, so that the host can record and replay them.
 * `read` returns `undefined` for a result of the wrong shape.
 */
export function generate<T>(context: CallContext, call: Generation, read: (answer: Json) => T | undefined): T {
  const { host } = context;
  const answer = host.generate ? host.generate({ ...call, args: call.args.map(toJson) }) : call.fresh();
  const result = read(answer);
  if (result !== undefined) return result;
  throw new KeelsonError('generated-value-invalid', `the remembered result of ${call.name} has the wrong shape`, {
    hint: 'generate a new value with --regenerate',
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
