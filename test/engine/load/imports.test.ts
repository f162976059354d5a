import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, test } from 'vitest';
import { load, render } from '../../../src/index.js';
import { failureOf } from '../../support/failure.js';
import { type FileTree, tempFolder, writeFiles } from '../../support/temp.js';

/** A stack whose one ConfigMap holds `tag`, which `head` must declare. */
const stackWith = (head: string) => `${head}
import { defineStack, manifests } from 'keelson';
const objects = [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'web' }, data: { tag } }];
export default defineStack({ releases: [manifests({ name: 'web', objects })] });`;

async function tagIn(cwd: string, file?: string): Promise<string> {
  const stack = await load({ cwd, file });
  const { releases } = await render(stack).finally(() => stack.close());
  return releases[0].objects[0].data.tag;
}

const withTag = (files: FileTree, tag: string) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [name, String(text).replaceAll('TAG', tag)]));

const ESM = "export const tag = 'TAG';";
const CJS = "exports.tag = 'TAG';";
const JSON_FILE = '{"tag": "TAG"}';
const TYPE_MODULE = { 'package.json': '{"type": "module"}' };

describe('a second load sees the new content', () => {
  test.each([
    ['.ts', "import { tag } from './a.js';", { 'app/a.ts': ESM }],
    ['.js with exports', "import { tag } from './a.js';", { 'app/a.js': ESM }],
    ['.js in a package of type module', "import { tag } from './a.js';", { 'app/a.js': ESM, ...TYPE_MODULE }],
    ['CommonJS .js', "import { tag } from './a';", { 'app/a.js': CJS }],
    ['.mjs', "import { tag } from './a.mjs';", { 'app/a.mjs': ESM }],
    ['.cjs', "import a from './a.cjs'; const { tag } = a;", { 'app/a.cjs': CJS }],
    [
      '.cjs that is not strict',
      "import { tag } from './a.cjs';",
      { 'app/a.cjs': "#!/bin/node\nwith (this) { this.tag = 'TAG'; return; }" },
    ],
    ['.json', "import a from './a.json' with { type: 'json' }; const { tag } = a;", { 'app/a.json': JSON_FILE }],
    ['.json with a byte-order mark', "import { tag } from './a.json';", { 'app/a.json': `\ufeff${JSON_FILE}` }],
    ['import() of .mjs', "const { tag } = await import('./a.mjs');", { 'app/a.mjs': ESM }],
    ['import() of a URL', "const { tag } = await import(new URL('a.mjs', import.meta.url));", { 'app/a.mjs': ESM }],
    ['import() with a query', "const { tag } = await import('./a.mjs?v=1');", { 'app/a.mjs': ESM }],
    ['import() of .json', "const { tag } = (await import('./a.json')).default;", { 'app/a.json': JSON_FILE }],
    [
      'import() within .cjs',
      "import get from './a.cjs'; const { tag } = await get();",
      { 'app/a.cjs': "module.exports = () => import('./b.mjs');", 'app/b.mjs': ESM },
    ],
    ['require', "const { tag } = require('./a.cjs');", { 'app/a.cjs': CJS }],
    [
      'createRequire',
      "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url); const { tag } = require('./a.json');",
      { 'app/a.json': JSON_FILE },
    ],
    [
      'nested imports',
      "import { tag } from './a.mjs';",
      {
        'app/a.mjs': "export { tag } from './b.cjs';",
        'app/b.cjs': "exports.tag = require('./c').tag;",
        'app/c/index.js': "module.exports = require('../d.json');",
        'app/d.json': JSON_FILE,
      },
    ],
    ["a file outside the stack's folder", "import { tag } from '../shared/a.mjs';", { 'shared/a.mjs': ESM }],
    [
      'modules that import each other',
      "import { tag } from './a.mjs';",
      {
        'app/a.mjs': "import { get } from './b.mjs'; export const own = 'TAG'; export const tag = get();",
        'app/b.mjs': "import { own } from './a.mjs'; export const get = () => own;",
      },
    ],
    [
      'a slow module that two import at once',
      "const [, { tag }] = await Promise.all([import('./a.mjs'), import('./b.mjs')]);",
      {
        'app/a.mjs': "import './c.mjs';",
        'app/b.mjs': "import { tag as c } from './c.mjs'; export const tag = c;",
        'app/c.mjs': `await new Promise((done) => setTimeout(done, 20)); ${ESM}`,
      },
    ],
  ])('of %s', async (_name, head, files) => {
    const root = tempFolder({ 'app/keelson.config.ts': stackWith(head), ...withTag(files, 'old') });
    expect(await tagIn(root, 'app')).toBe('old');
    writeFiles(root, withTag(files, 'new'));
    expect(await tagIn(root, 'app')).toBe('new');
  });

  test.each(['keelson.config.js', 'keelson.config.mjs'])('of %s and what it imports', async (name) => {
    const head = "import { tag as theirs } from './a.js'; const tag = 'TAG ' + theirs;";
    const files = { [name]: stackWith(head), 'a.js': ESM, ...TYPE_MODULE };
    const cwd = tempFolder(withTag(files, 'old'));
    expect(await tagIn(cwd)).toBe('old old');
    writeFiles(cwd, withTag(files, 'new'));
    expect(await tagIn(cwd)).toBe('new new');
  });

  test('of a workspace package behind a link', async () => {
    const files = {
      'keelson.config.ts': stackWith("import { tag } from 'shared';"),
      'packages/shared/package.json': '{"name": "shared", "type": "module", "exports": "./main.js"}',
      'packages/shared/main.js': "export { tag } from './tag.js';",
      'packages/shared/tag.js': ESM,
    };
    const cwd = tempFolder(withTag(files, 'old'));
    mkdirSync(path.join(cwd, 'node_modules'));
    symlinkSync('../packages/shared', path.join(cwd, 'node_modules/shared'));
    expect(await tagIn(cwd)).toBe('old');
    writeFiles(cwd, withTag(files, 'new'));
    expect(await tagIn(cwd)).toBe('new');

    writeFiles(cwd, { 'packages/shared/package.json': '{"name": "shared", "exports": "./tag.js"}' });
    expect((await failureOf(() => tagIn(cwd))).message).toMatch(/^an entry point in .*package.json has changed/);
  });

  test('of a checkout whose link now leads to another commit', async () => {
    const stack = stackWith("import { tag } from './a.js';");
    const commit = (tag: string) => withTag({ [`${tag}/keelson.config.ts`]: stack, [`${tag}/a.ts`]: ESM }, tag);
    const root = tempFolder({ ...commit('old'), ...commit('new') });
    for (const tag of ['old', 'new']) {
      symlinkSync(tag, path.join(root, 'next'));
      renameSync(path.join(root, 'next'), path.join(root, 'current'));
      expect(await tagIn(path.join(root, 'current'))).toBe(tag);
    }
  });

  test('of a module that went from JavaScript to TypeScript', async () => {
    const cwd = tempFolder(
      withTag({ 'keelson.config.ts': stackWith("import { tag } from './a.js';"), 'a.js': CJS }, 'old'),
    );
    expect(await tagIn(cwd)).toBe('old');
    rmSync(path.join(cwd, 'a.js'));
    writeFiles(cwd, withTag({ 'a.ts': ESM }, 'new'));
    expect(await tagIn(cwd)).toBe('new');
  });
});

test('loads at the same time each run a module once, and share nothing', async () => {
  const cwd = tempFolder({
    'keelson.config.ts': stackWith(`import './a.mjs';
      await new Promise((done) => setTimeout(done, 20));
      const tag = (await import('./list.cjs')).list.concat(require('./b.cjs').list).join();`),
    'a.mjs': "import { list } from './list.cjs'; list.push('a');",
    'b.cjs': "module.exports = require('./list.cjs');",
    'list.cjs': 'exports.list = [];',
  });
  expect(await Promise.all([tagIn(cwd), tagIn(cwd), tagIn(cwd)])).toEqual(['a,a', 'a,a', 'a,a']);
});

test('an installed package that has changed is refused, since Node would keep the old one', async () => {
  const files = {
    'keelson.config.ts': stackWith("import { tag } from 'shared';"),
    'node_modules/shared/index.js': CJS,
  };
  const cwd = tempFolder(withTag(files, 'old'));
  expect([await tagIn(cwd), await tagIn(cwd)]).toEqual(['old', 'old']);
  writeFiles(cwd, withTag(files, 'new'));
  expect((await failureOf(() => tagIn(cwd))).message).toMatch(/node_modules.shared has changed since this process/);
});

test('a JSON file that does not parse is named', async () => {
  const cwd = tempFolder({ 'keelson.config.ts': stackWith("import { tag } from './a.json';"), 'a.json': '{tag}' });
  expect(await failureOf(() => load({ cwd }))).toMatchObject({ code: 'stack-syntax', file: path.join(cwd, 'a.json') });
});

test('the modules of a closed stack can be collected', async () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const watched = [];
  Object.assign(globalThis, { watched });
  const watch = 'const held = {}; globalThis.watched.push(new WeakRef(held));';
  const cwd = tempFolder({
    'keelson.config.ts': stackWith(`import './a.mjs'; import './b.cjs'; import data from './c.json';
      globalThis.watched.push(new WeakRef(data)); const tag = 'any';`),
    'a.mjs': `${watch} export { held };`,
    'b.cjs': `${watch} exports.held = held;`,
    'c.json': '{}',
  });
  for (let count = 0; count < 10; count++) await tagIn(cwd);
  await setImmediate();
  collect();
  expect(watched).toHaveLength(30);
  // V8 may still refer to what the last load made.
  expect(watched.slice(0, -3).filter((reference) => reference.deref())).toEqual([]);
});
