import { readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';

/** What each folder of src/ may import, besides itself and the leaves. */
const LAYERS: Record<string, string[]> = {
  cli: ['engine', 'report', 'sandbox'],
  engine: [
    'stack',
    'fetch',
    'render',
    'plan',
    'apply',
    'report',
    'records',
    'kube',
    'gotemplate',
    'sandbox',
    'typegen',
  ],
  stack: ['gotemplate', 'fetch'],
  fetch: [],
  render: ['stack', 'fetch', 'gotemplate'],
  plan: ['records', 'kube'],
  apply: ['plan', 'records', 'kube'],
  report: ['plan'],
  records: ['kube'],
  kube: [],
  gotemplate: [],
  sandbox: ['kube'],
  typegen: [],
};

/** What each leaf may import. */
const LEAVES: Record<string, string[]> = {
  core: [],
  generated: ['core'],
  yaml: ['core'],
  mask: ['core', 'yaml'],
  transforms: ['core', 'yaml'],
};

// The source is read as text, because a bundler's graph leaves out imports of types.
const RELATIVE_IMPORT = /(?:\bfrom |^import |\bimport\()'(\.\.?\/[^']+\.js)'/gm;

const source = fileURLToPath(new URL('../src', import.meta.url));
const layerOf = (file: string) => String(file.split('/')[0]);
const files = globSync('*/**/*.ts', { cwd: source }).map((file) => ({
  file,
  text: readFileSync(path.join(source, file), 'utf8'),
}));

test('every folder of src/ is a layer', () => {
  expect(Object.keys({ ...LAYERS, ...LEAVES })).toEqual(expect.arrayContaining(files.map(({ file }) => layerOf(file))));
});

test('imports follow the layers', () => {
  const imports = files.flatMap(({ file, text }) =>
    [...text.matchAll(RELATIVE_IMPORT)].map(([, target]) => ({
      file,
      target: path.posix.join(file, '..', String(target)),
    })),
  );
  const forbidden = imports.filter(({ file, target }) => {
    const layer = layerOf(file);
    const allowed = LEAVES[layer] ?? [...Object.keys(LEAVES), ...(LAYERS[layer] ?? [])];
    return ![layer, ...allowed].includes(layerOf(target));
  });
  expect(imports.length).toBeGreaterThan(files.length);
  expect(forbidden.map(({ file, target }) => `${file} imports ${target}`)).toEqual([]);
});

test('only the command line prints or exits', () => {
  const offenders = files.filter(
    ({ file, text }) =>
      layerOf(file) !== 'cli' && /\bconsole\.\w+\(|\bprocess\.(exit\(|stdout\.write|stderr\.write)/.test(text),
  );
  expect(offenders.map(({ file }) => file)).toEqual([]);
});
