import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { chart, defineStack, load, secret, values } from '../../../src/index.js';
import { bundleFolder } from '../../support/keelson.js';
import { ECHO_CHART, stackFile } from '../../support/stack.js';
import { type FileTree, tempFolder, writeFiles } from '../../support/temp.js';

const MASK = '<hidden>';

const configWith = (entry: string, head = '') => ({
  'keelson.config.ts': stackFile(
    `${head}\nexport default defineStack({ releases: [chart({ name: 'web', chart: './chart', values: [${entry}] })] });`,
  ),
});
const projectWith = (entry: string, head = '', files: FileTree = {}) =>
  tempFolder({ ...ECHO_CHART, ...configWith(entry, head), ...files });
const noteOf = async (stack) => (await values(stack, { release: 'web' })).values.note;

test.each([
  ['at the top of the stack file', "{ note: secret('WORD') }"],
  ['in a values function', "() => ({ note: secret('WORD') })"],
  ['in a timer', "() => new Promise((done) => setTimeout(() => done({ note: secret('WORD') }), 5))"],
  ['in an imported module', "async () => ({ note: (await import('./a.mjs')).note })"],
])('a value that is marked %s is masked in every load of that stack, and in no other', async (name, entry) => {
  const word = name.replaceAll(' ', '-');
  const module = `import { secret } from 'keelson'; export const note = secret('${word}');`;
  const marking = projectWith(entry.replace('WORD', word), '', { 'a.mjs': module });
  const plain = projectWith(`{ note: '${word}' }`);
  const [first, second, other] = await Promise.all([marking, marking, plain].map((cwd) => load({ cwd })));
  expect(await Promise.all([first, second, other].map(noteOf))).toEqual([MASK, MASK, word]);
  await first.close();
  expect([await noteOf(second), await noteOf(await load({ cwd: plain }))]).toEqual([MASK, word]);
});

test('a value that has left the files stays masked until close', async () => {
  const cwd = projectWith("{ note: secret('rotated-away') }");
  const stack = await load({ cwd });
  writeFiles(cwd, configWith("{ note: 'rotated-away' }"));
  expect(await noteOf(stack)).toEqual(MASK);
  await stack.close();
  expect(await noteOf(stack)).toBe('rotated-away');
});

test('what a program marks is masked in each stack that it gives the value to', async () => {
  const early = secret('marked-by-the-program');
  let cached: string | undefined;
  const late = () => {
    cached ??= secret('marked-on-first-use');
    return { note: cached };
  };
  const cwd = tempFolder(ECHO_CHART);
  for (const entry of [{ note: early }, late, { note: early }, late]) {
    const definition = defineStack({ releases: [chart({ name: 'web', chart: './chart', values: [entry] })] });
    const stack = await load({ cwd, definition });
    expect(await noteOf(stack)).toEqual(MASK);
    await stack.close();
  }
  expect(await noteOf(await load({ cwd: projectWith('{}'), set: [`note=${early}`] }))).toEqual(MASK);
});

test('what an installed package marks when it is first imported is masked in later loads too', async () => {
  const cwd = projectWith('{ note }', "import { note } from 'shared';", {
    'node_modules/shared/package.json': '{"type": "module", "exports": "./main.js"}',
    'node_modules/shared/main.js':
      "import { secret } from 'keelson'; export const note = secret('marked-by-a-package');",
  });
  symlinkSync(path.dirname(bundleFolder()), path.join(cwd, 'node_modules/keelson'));
  for (let count = 0; count < 2; count++) {
    const stack = await load({ cwd });
    expect(await noteOf(stack)).toEqual(MASK);
    await stack.close();
  }
});
