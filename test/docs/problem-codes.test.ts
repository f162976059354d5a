import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { PROBLEM_CODES } from '../../src/core/problem-codes.js';
import { root } from '../support/checkout.js';

test('the manual lists each problem code once, and no other', () => {
  const firstCells = readFileSync(path.join(root, 'docs/problem-codes.md'), 'utf8').match(/^\|[^|]*/gm) ?? [];
  const listed = firstCells.join().match(/(?<=`)[\w-]+(?=`)/g) ?? [];
  // The expected lists are empty, since a code in an expected value would count as provoked.
  expect({
    unknown: listed.filter((code) => !PROBLEM_CODES.includes(code)),
    missing: PROBLEM_CODES.filter((code) => !listed.includes(code)),
    repeated: listed.filter((code, index) => listed.indexOf(code) !== index),
  }).toEqual({ unknown: [], missing: [], repeated: [] });
});
