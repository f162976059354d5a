import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tryProgram } from '../../src/core/system/program.js';
import { compileSelectors, parseSelector, releaseSelector } from '../../src/stack/selectors.js';
import { pathWithPrograms, programs } from '../support/programs.js';
import { tempFolder } from '../support/temp.js';

const labels = { a: { tier: 'web', 'x.io/zone': 'eu+1' }, b: { tier: 'db' }, c: {} };
const releases = Object.entries(labels).map(([name, own]) => ({ name, chart: 'repo/app', labels: own }));

test.concurrent.each([
  [['tier=web']],
  [['tier!=web,name!=c']],
  [['x.io/zone=eu+1', 'tier=db']],
  [['constructor!=x']],
  [['tier==web']],
  [['tier=web,']],
  [['tier=']],
])('%j picks what helmfile picks', async (selectors) => {
  const cwd = tempFolder({ 'helmfile.yaml': `releases: ${JSON.stringify(releases)}` });
  const args = [...selectors.flatMap((selector) => ['-l', selector]), 'list', '--skip-charts', '--output', 'json'];
  const { exitCode, stdout, stderr } = await tryProgram(programs.helmfile, args, {
    cwd,
    env: { PATH: pathWithPrograms() },
  });
  const pick = () => Object.keys(labels).filter((name) => compileSelectors(selectors)({ name, ...labels[name] }));
  if (stderr.includes('malformed label')) expect(pick).toThrow('cannot read the selector');
  else expect(pick()).toEqual(exitCode === 0 ? JSON.parse(stdout).map(({ name }) => name) : stderr);
});

test('any text is either refused clearly or read in full', () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab=!,/. \né'), maxLength: 9 });
  const pairs = fc.stringMatching(/^[ab]{1,2}!?=[ab.]{1,2}(,[ab]!?=[ab]){0,2}$/);
  const property = fc.property(fc.oneof(text, pairs), (selector) => {
    let parsed: ReturnType<typeof parseSelector>;
    try {
      parsed = parseSelector(selector);
    } catch (error) {
      expect(error.code).toBe('bad-selector');
      return true;
    }
    return parsed.map(({ key, negated, value }) => `${key}${negated ? '!=' : '='}${value}`).join() === selector;
  });
  expect(fc.check(property, { seed: 2, numRuns: 3000 }).counterexample).toBeNull();
});

test("a sub-helmfile's own decision stands in place of the selectors", () => {
  expect(releaseSelector(['name=a'])({ labels: { name: 'b' }, selected: true })).toBe(true);
  expect(releaseSelector([])({ labels: {}, selected: false })).toBe(false);
});
