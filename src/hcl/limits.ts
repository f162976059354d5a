import { LimitError } from './errors.js';

/** How deep expressions and values may nest. */
const MAX_DEPTH = 200;

/** What a value adds to a size, besides the characters of its strings. */
export const VALUE_SIZE = 16;

/** The size of one file or one value: 16 million characters, or a million numbers. */
const MAX_SIZE = 16 * 1024 * 1024;

/** How many expressions one set of files may evaluate. */
const MAX_STEPS = 5_000_000;

/** How much of a size can be read or copied in about the time of one step. */
const SIZE_PER_STEP = 64;

export function checkDepth(depth: number): void {
  if (depth <= MAX_DEPTH) return;
  throw new LimitError(`this nests more than ${MAX_DEPTH} levels deep`, 'write it with fewer levels');
}

export function checkSize(size: number): void {
  if (size <= MAX_SIZE) return;
  throw new LimitError('this is larger than 16 MiB or a million values', 'split it, or check the numbers that size it');
}

/** Ends loops within loops that would run for hours. It counts work and not time, so every machine agrees. */
export class Budget {
  #steps = 0;

  spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps <= MAX_STEPS) return;
    throw new LimitError('this takes too many steps to compute', 'use fewer loops within loops, or shorter lists');
  }

  spendOnSize(size: number): void {
    this.spend(size / SIZE_PER_STEP);
  }
}
