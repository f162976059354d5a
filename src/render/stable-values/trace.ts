// Finds the fields that depend on each generator call. A template may pass a value through any function, so searching
// the output for it is not enough. Instead the chart is rendered again with a decoy in place of the value, and every
// field that changes depends on that call.

import { KeelsonError } from '../../core/errors.js';
import type { Pass, PassOptions } from '../builtin/renderer.js';
import { differingFields, type Field } from './fields.js';
import { type Call, decoyOf } from './generators.js';
import { argumentsDigest } from './memory.js';
import type { Offer } from './offers.js';
import { callFinder } from './search.js';

export type Run = (options: PassOptions) => Promise<Pass>;

/** A field, and the calls that it depends on. */
export interface TracedField extends Field {
  calls: Call[];
}

/** Beyond this many calls, they are varied in groups. */
const MAX_TRIALS = 12;

/**
 * The fields that change when the `varied` calls return decoys. A call whose arguments change as a result returns a
 * decoy too. `undefined` if the chart does not render with the decoys.
 */
async function vary(run: Run, pass: Pass, varied: Call[]): Promise<Field[] | undefined> {
  const keys = new Set(varied.map(({ key }) => key));
  const offersFor = (call: Call): Offer[] => {
    const decoy: Offer = { value: decoyOf(call), when: 'always' };
    if (keys.has(call.key)) return [decoy];
    return [{ value: call.value, when: { argumentsDigest: argumentsDigest(call) } }, decoy];
  };
  try {
    const trial = await run({ offers: new Map(pass.calls.map((call) => [call.key, offersFor(call)])) });
    return differingFields(pass.documents, trial.documents);
  } catch (error) {
    // A chart may fail on other values, such as a random character that breaks its YAML.
    if (error instanceof KeelsonError) return undefined;
    throw error;
  }
}

/** `like` is the trace of a render that made the same calls with other values. It saves most of the extra renders. */
export async function trace(run: Run, pass: Pass, like?: TracedField[]): Promise<TracedField[]> {
  const { calls } = pass;
  if (calls.length === 0) return [];
  const fields = await vary(run, pass, calls);
  if (!fields) return traceBySearch(pass);
  if (fields.length === 0 || calls.length === 1) return fields.map((field) => ({ ...field, calls }));

  const known = new Map(like?.map((field) => [field.id, field.calls]));
  if (fields.every(({ id }) => known.has(id))) {
    const byKey = new Map(calls.map((call) => [call.key, call]));
    return fields.map((field) => ({
      ...field,
      calls: known.get(field.id)?.flatMap(({ key }) => byKey.get(key) ?? []) ?? [],
    }));
  }
  const traced = new Map(fields.map((field): [string, TracedField] => [field.id, { ...field, calls: [] }]));
  const size = Math.ceil(calls.length / MAX_TRIALS);
  for (let start = 0; start < calls.length; start += size) {
    const group = calls.slice(start, start + size);
    const seenIn = callFinder(group);
    for (const { id, text } of (await vary(run, pass, group)) ?? fields) {
      const visible = group.length > 1 ? seenIn(text) : [];
      traced.get(id)?.calls.push(...(visible.length > 0 ? visible : group));
    }
  }
  return [...traced.values()];
}

/** Searches the output for the values. This needs no extra render, but misses what a template computed from them. */
export function traceBySearch({ documents, calls }: Pick<Pass, 'documents' | 'calls'>): TracedField[] {
  const seenIn = callFinder(calls);
  return differingFields(documents, []).flatMap((field) => {
    const visible = seenIn(field.text);
    return visible.length > 0 ? { ...field, calls: visible } : [];
  });
}
