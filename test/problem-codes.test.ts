// Runs after all other test files: see vitest.config.ts.
import { globSync } from 'tinyglobby';
import { expect, inject, test } from 'vitest';
import { PROBLEM_CODES } from '../src/core/problem-codes.js';
import { readAssertedCodes } from './support/asserted-codes.js';
import { root } from './support/checkout.js';

const asserted = readAssertedCodes();
const isWholeRun =
  !inject('filtersByName') && globSync('test/**/*.test.ts', { cwd: root }).every((file) => asserted.has(file));

test.runIf(isWholeRun)('a test has provoked each problem code', () => {
  const provoked = new Set([...asserted.values()].flat());
  const advice = 'no passing assertion expected these codes; provoke each with a real input, or delete it';
  expect(
    PROBLEM_CODES.filter((code) => !provoked.has(code)),
    advice,
  ).toEqual([]);
});
