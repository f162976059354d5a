import { expect, test } from 'vitest';
import { soak } from '../../scripts/soak/soak.js';
import * as keelson from '../../src/index.js';

test('a slice of the soak test finds no wrong result', { timeout: 600_000 }, async () => {
  const { counts, failures } = await soak({ keelson, seed: 1, steps: 200, concurrency: 4, shrink: false });
  expect(failures.map(({ index, message, detail }) => `--seed 1 --only ${index}: ${message}: ${detail}`)).toEqual([]);
  expect(counts['completed applies']).toBeGreaterThan(50);
});
