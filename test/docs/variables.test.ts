import { readFileSync } from 'node:fs';
import path from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { PEER_VARIABLES } from '../../src/engine/load/peer-variables.js';
import { root } from '../support/checkout.js';

const read = (file: string) => readFileSync(path.join(root, file), 'utf8');
const effects = Object.entries(PEER_VARIABLES).map(([name, { effect }]) => [name, effect]);

test("the manual's table is the source's", () => {
  const rows = [...read('docs/variables.md').matchAll(/^\| (`.+?`) \| (obeyed|notice|no effect) \|/gm)];
  const documented = rows.flatMap(([, names = '', effect]) =>
    names.split(', ').map((name) => [name.slice(1, -1), effect]),
  );
  expect(documented).toEqual(effects);
});

test('the source reads each variable that the table calls obeyed, and no other of those programs', () => {
  const files = globSync('src/**/*.ts', { cwd: root, ignore: '**/peer-variables.ts' });
  const source = files.map(read).join('\n');
  const unread = effects.filter(([name, effect]) => effect === 'obeyed' && !RegExp(`\\b${name}\\b`).test(source));
  expect(unread).toEqual([]);
  const used = [...source.matchAll(/\benv\.(HELM(?:FILE)?_\w+)/g)].map(([, name = '']) => name);
  // Helm sets HELM_BIN for its plugins, and does not read it.
  expect(used.filter((name) => name !== 'HELM_BIN' && PEER_VARIABLES[name]?.effect !== 'obeyed')).toEqual([]);
});
