import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { defaultSettings } from '../../src/core/model/settings.js';
import * as spec from '../../src/helmfile/format/spec.js';
import { NOTICED_KEYS, REFUSED_KEYS } from '../../src/helmfile/read/support.js';

const page = readFileSync(new URL('../../docs/helmfile-keys.md', import.meta.url), 'utf8');

/** The rows under a heading, one for each key that they name. */
function rowsUnder(heading: string) {
  const [section] = page.split(`## ${heading}\n`)[1].split('\n## ');
  return [...section.matchAll(/^\| (`.*?) \|(.*?)\| (\w+) \|/gm)].flatMap(([, keys, initial, support]) =>
    keys
      .split(', ')
      .map((key) => ({ key: key.replaceAll('`', ''), initial: initial.trim().replaceAll('`', ''), support })),
  );
}

const unshared = (keys: object) => Object.keys(keys).filter((key) => !(key in spec.sharedKeys));

test.each([
  ['Top level', Object.keys(spec.stateKeys)],
  ['Environment', Object.keys(spec.environmentKeys)],
  ['Sub-helmfile', Object.keys(spec.subHelmfileKeys)],
  ['Repository', Object.keys(spec.repositoryKeys)],
  ['Release', unshared(spec.releaseKeys)],
  ['Release or helmDefaults', Object.keys(spec.sharedKeys)],
  ['helmDefaults only', unshared(spec.defaultsKeys)],
  ['Hook', Object.keys(spec.hookKeys)],
])('the page lists every key of "%s" with the support that the code gives', (heading, keys) => {
  const supportOf = (key: string) => (key in REFUSED_KEYS ? 'error' : key in NOTICED_KEYS ? 'notice' : 'yes');
  const documented = rowsUnder(heading).map(({ key, support }) => `${key}: ${support}`);
  expect(documented.sort()).toEqual(keys.map((key) => `${key}: ${supportOf(key)}`).sort());
});

test('the page gives the defaults that settings have', () => {
  const rows = rowsUnder('Release or helmDefaults').filter(({ key }) => key in defaultSettings);
  expect(rows.length).toBeGreaterThan(9);
  for (const { key, initial } of rows) expect(`${key}: ${initial}`).toBe(`${key}: ${defaultSettings[key]}`);
});
