import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffLines } from '../../../src/core/text/line-diff.js';

test('the blocks add up to both sides', () => {
  const lines = fc.oneof(
    fc.array(fc.constantFrom('a', 'b', 'c', '')),
    fc.array(fc.nat(2000).map(String), { minLength: 500, maxLength: 600 }),
  );
  const addsUp = fc.property(lines, lines, (before, after) => {
    const blocks = diffLines(before, after);
    expect(blocks.flatMap((block) => block.same ?? block.removed)).toEqual(before);
    expect(blocks.flatMap((block) => block.same ?? block.added)).toEqual(after);
  });
  fc.assert(addsUp, { seed: 7, numRuns: 60 });
});

test('thousands of scattered changes stay apart', () => {
  const before = Array.from({ length: 20_000 }, (_, index) => `line ${index}`);
  const after = before.map((line, index) => (index % 10 === 0 ? `${line}!` : line));
  expect(diffLines(before, after).flatMap((block) => block.removed ?? [])).toHaveLength(2000);
});
