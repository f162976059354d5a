import type { Json, JsonObject } from '../data/json.js';

/** Where every stage reports the secrets it meets, so that output can be masked wherever they land. */
export interface SecretSink {
  /** Notes every scalar in `value` as secret. */
  add(value: Json | undefined): void;
  /** Absent where nothing is shown. */
  readonly tracker?: SecretTracker;
}

/** Finds the secrets that nobody declared: those under secret-like keys, and what templates compute from others. */
export interface SecretTracker {
  /** Notes what stands under secret-like keys in values that the user gave. */
  addValues(values: Json | undefined): void;
  /** The same for a chart's defaults, whose made-up passwords are often just names. */
  addDefaults(values: Json | undefined): void;
  /** Notes the content of a Secret, and of any other object what stands under secret-like keys. */
  addObject(object: JsonObject): void;
  /** The stretches of `text` that are secrets to follow, in order. */
  locate(text: string): { start: number; end: number }[];
  /** Notes a text that was computed from the secrets in `sources`. */
  addDerived(text: string, sources: string[]): void;
}
