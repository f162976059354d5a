import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { typeErrors } from '../support/tsc.js';

const root = new URL('../../', import.meta.url);
const pagesIn = (folder: string) =>
  readdirSync(new URL(folder, root)).flatMap((name) => (name.endsWith('.md') ? folder + name : []));

test('every TypeScript block in the README and the docs compiles by itself', async () => {
  const files = {};
  for (const page of [...pagesIn('./').filter((name) => name === './README.md'), ...pagesIn('docs/')]) {
    const text = readFileSync(new URL(page, root), 'utf8');
    for (const { 1: code, index } of text.matchAll(/^ *```(?:ts|typescript)\n(.*?)^ *```$/gms)) {
      // Padded, so that an error's line is the page's.
      const line = text.slice(0, index).split('\n').length;
      files[`${page}.${line}.ts`] = '\n'.repeat(line) + code;
    }
  }
  expect(Object.keys(files).length).toBeGreaterThan(0);
  expect(await typeErrors(files, 'src/index.ts')).toEqual([]);
});
