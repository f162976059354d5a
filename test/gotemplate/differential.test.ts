import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareWithHelm } from './oracle.js';
import { blocks, calls, formats, patterns, tokenSoup, versionChecks, words } from './random-templates.js';

const seed = Number(process.env.KEELSON_TEST_SEED ?? 1);

test.each([
  ['function calls', calls, 900],
  ['printf formats', formats, 600],
  ['word functions', words, 400],
  ['version constraints', versionChecks, 300],
  ['regular expressions', patterns, 200],
  ['nested blocks', blocks, 200],
  ['runs of tokens', tokenSoup, 300],
])('random %s come out as in Helm', (_kind, arbitrary, numRuns) => {
  const { differences, rendered } = compareWithHelm(fc.sample(arbitrary, { seed, numRuns, unbiased: true }));
  expect(differences).toEqual([]);
  expect(rendered.length).toBeGreaterThan(numRuns / 50);
});
