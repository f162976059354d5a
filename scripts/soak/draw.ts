// Short names for the few fast-check generators that everything here is made of.
import fc from 'fast-check';
import type { Data } from './data.js';

export type Draw<T = Data> = fc.Arbitrary<T>;

export const pick = (...values: Data[]): Draw => fc.constantFrom(...values);

/** A map with all of these keys. */
export const all = (shape: Record<string, Draw>): Draw => fc.record(shape, { noNullPrototype: true });

/** A map that has each of these keys about half of the time. */
export const some = (shape: Record<string, Draw>): Draw =>
  joined(...Object.entries(shape).map(([key, value]) => sometimes(2, all({ [key]: value }))));

/** The keys of several maps in one. */
export const joined = (...parts: Draw[]): Draw => fc.tuple(...parts).map((found) => Object.assign({}, ...found));

export const weighted = (...choices: [weight: number, Draw][]): Draw =>
  fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));

/** A map once in so many draws, and otherwise an empty one. */
export const sometimes = (onceIn: number, map: Draw): Draw => weighted([onceIn - 1, pick({})], [1, map]);

export const listOf = (item: Draw, minLength = 0, maxLength = 3): Draw =>
  fc.array(item, { minLength, maxLength, size: 'max' });

export const listBy = (key: string, item: Draw, minLength = 0): Draw =>
  fc.uniqueArray(item, { minLength, maxLength: 2, selector: (one) => one[key] });

/** A position in a list that is known only when the step runs; see `choose`. */
export const position = fc.nat(59);

export const choose = <T>(list: readonly T[], at: number): T | undefined => list[at % list.length];

export const strings = some({ a: pick('1', '2', ''), b: pick('1', '2'), 'x.io/c': pick('1', '2') });

export const sample = <T>(draw: Draw<T>, seed: number): T =>
  fc.sample(draw, { seed, numRuns: 1, unbiased: true })[0] as T;
