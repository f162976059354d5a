import { createHash } from 'node:crypto';
import * as v from 'valibot';
import { isJsonObject, type Json, numberAt } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import type { GeneratorCall } from '../builtin/execute.js';

export const MEMORY_VERSION = 1;
/** Values that no template asks for at present are kept too, for a feature that is switched on again. */
export const MAX_IDLE_VALUES = 50;

const address = {
  object: v.object({ apiVersion: v.string(), kind: v.string(), name: v.string(), namespace: v.optional(v.string()) }),
  /** Keys, indexes, and list items by their names. */
  steps: v.array(v.union([v.string(), v.number(), v.object({ name: v.string() })])),
};

const rememberedCall = v.object({
  key: v.string(),
  name: v.string(),
  /** A digest of the arguments. */
  args: v.string(),
  value: v.custom<Json>((value) => value !== undefined),
  /** The fields that depend on it. */
  places: v.array(v.string()),
  secret: v.boolean(),
  /** Parts of `value` that stand in for what could not be recovered, such as the key of an authority. */
  unknown: v.array(v.string()),
  /** It was set in the cluster, and may have any shape. One that was replaced since has an empty `key`. */
  edited: v.optional(v.boolean()),
});

const schema = v.object({
  version: v.literal(MEMORY_VERSION),
  calls: v.array(rememberedCall),
  /** The fields that hold generated values, with digests of the last texts that we gave them. */
  fields: v.array(v.object({ ...address, hook: v.boolean(), written: v.array(v.string()) })),
  /** Pieces of fields that keep what an earlier revision had, where the value behind them is beyond recovery. */
  pins: v.array(v.object({ ...address, replace: v.array(v.tuple([v.string(), v.string()])) })),
  /** A digest of the render that all this describes. */
  render: v.string(),
});

export type Memory = v.InferOutput<typeof schema>;
export type RememberedCall = Memory['calls'][number];
export type Pin = Memory['pins'][number];
export type Address = Pick<Pin, 'object' | 'steps'>;

export const NO_MEMORY: Memory = { version: MEMORY_VERSION, calls: [], fields: [], pins: [], render: '' };

export function readMemory(remembered: Json | undefined): Memory {
  if (remembered === undefined || remembered === null) return NO_MEMORY;
  const parsed = v.safeParse(schema, remembered);
  if (parsed.success) return parsed.output;
  const version = numberAt(remembered, 'version') ?? 0;
  if (version > MEMORY_VERSION) {
    const message = `the release's generated values are stored in format ${version}, and this keelson reads ${MEMORY_VERSION}`;
    throw new KeelsonError('newer-format', message, { hint: 'upgrade keelson' });
  }
  throw new KeelsonError('damaged-state', "the release's stored generated values are damaged", {
    hint: "delete the release's state Secret; the values are then recovered from its objects",
  });
}

export function fingerprintOf(...texts: string[]): string {
  const hash = createHash('sha256');
  for (const text of texts) hash.update(text).update('\0');
  return hash.digest('base64url');
}

/** A signing certificate counts without its key, which may be a stand-in. */
export function argumentsDigest({ args }: GeneratorCall): string {
  return fingerprintOf(JSON.stringify(args.map((arg) => (isJsonObject(arg) && 'Cert' in arg ? arg.Cert : arg))));
}
