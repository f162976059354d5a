import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readSeconds } from '../../../src/cli/flag-readers.js';
import { parsePath } from '../../../src/core/data/field-path.js';
import { KeelsonError } from '../../../src/core/errors.js';
import { compileGlob } from '../../../src/core/formats/glob.js';
import { applySetExpression } from '../../../src/core/formats/set-expression.js';
import { parseHttpUrl } from '../../../src/fetch/address.js';
import { parseGitAddress } from '../../../src/fetch/git-address.js';
import { gitLogin } from '../../../src/fetch/git-login.js';
import { parseOciAddress } from '../../../src/fetch/oci-address.js';
import { fromText } from '../../../src/gotemplate/bytes.js';
import { TemplateSet } from '../../../src/gotemplate/index.js';
import { matchPaths } from '../../../src/helmfile/data/glob.js';
import { parseHelmignore } from '../../../src/render/chart/helmignore.js';
import { parseMetadata } from '../../../src/render/chart/metadata.js';
import { parseValuesFile } from '../../../src/render/values/file.js';
import { compileSelectors } from '../../../src/stack/selectors.js';
import { applyJsonPatch } from '../../../src/transforms/json-patch.js';
import { compileTarget } from '../../../src/transforms/target.js';
import { findChangedScalars, parseHelmfileYaml } from '../../../src/yaml/index.js';
import { parseObjects } from '../../../src/yaml/manifest.js';
import { configMap } from '../../support/stack.js';
import { tempFolder } from '../../support/temp.js';

const seed = Number(process.env.KEELSON_TEST_SEED ?? 1);
const numRuns = Number(process.env.KEELSON_TEST_RUNS ?? 500);

const PIECES = [...'-=,.:/\\[]{}()*?!@#%&"\' \t\n\r\0|^+<>~$é😀', '..', '%0a', '__proto__', '99999999999999999999'];

/** A valid text with a few pieces put in or cut out, since random text seldom gets past a parser's first step. */
function damaged(samples: string[]): fc.Arbitrary<string> {
  const piece = fc.tuple(fc.constantFrom('', ...PIECES), fc.constantFrom(1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 3000));
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), piece), { maxLength: 3 });
  return fc.tuple(fc.constantFrom(...samples), edits).map(([sample, all]) =>
    all.reduce((text, [place, removed, [inserted, count]]) => {
      const at = place % (text.length + 1);
      return text.slice(0, at) + inserted.repeat(count) + text.slice(at + removed);
    }, sample),
  );
}

const YAML = [
  'apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: A, metadata: {name: "a\\n"}}\n---\n# end\n',
  'a: &x {b: 1.10, ? c: [~, 0x1f]}\nd:\n  <<: *x\n  e: !!binary aGk=\n  f: >-\n    2001-01-01\n',
  'apiVersion: v2\nname: a\nversion: 1.0.0\nkind: A\nmetadata: {name: a}\ndependencies:\n- {name: b, tags: [c]}\n',
];
const GLOBS = ['*/[a-c]?.yaml', '**/{a,b/{c,d}}[!x]\\*', '!/a/[^b]*/'];
const folder = tempFolder({ 'a/b1.yaml': '' });
const object = configMap('a', { list: ['x'] });

function gitArguments(text: string): void {
  const address = parseGitAddress(text);
  const { url } = gitLogin(address.url);
  expect([url, address.ref ?? ''].filter((argument) => /^-|\p{Cc}/u.test(argument))).toEqual([]);
  expect(address.path).not.toContain('..');
  expect(url).not.toMatch(/^https?:\/\/[^/]*@/);
}

test.each<[string, string[], (text: string) => unknown]>([
  [
    'git addresses',
    ['git::https://me:pw@example.com/a.git@b/c?ref=v1', 'git::git@example.com:a//b', 'git+ssh://example.com/a?ref=b'],
    gitArguments,
  ],
  [
    'registry addresses',
    ['oci://example.com:5000/a/b:1.0', `oci://example.com/a@sha256:${'0'.repeat(64)}`],
    parseOciAddress,
  ],
  ['URLs', ['https://me:pw@example.com:1/a?token=b'], parseHttpUrl],
  ['.helmignore', GLOBS, (text) => parseHelmignore(text, '.helmignore')('a/b1.yaml', false)],
  ['globs of .Files', GLOBS, (text) => compileGlob(text, 'files')?.('a/b1.yaml')],
  ['globs of helmfiles', GLOBS, (text) => matchPaths(`./${text.replaceAll('..', '.')}`, folder)],
  ['timeouts', ['90', '1h2m3.5s4ms'], (timeout) => expect(readSeconds({ timeout }, 'timeout')).not.toBeNaN()],
  [
    'durations and dates in templates',
    ['-1h2m3.5s4µs', '2006-01-02T15:04:05.000Z07:00'],
    (text) => {
      const set = new TemplateSet({});
      set.add('a', '{{ durationRound . }}{{ dateModify . now }}{{ toDate . . | date . }}{{ duration . }}');
      set.execute('a', fromText(text));
    },
  ],
  [
    '--set and its kin',
    ['a.b[1].c={1,x\\,y},d=null', 'a[0][1]={"b":[1]},c=2'],
    (text) => {
      const flags = ['set', 'set-string', 'set-json', 'set-literal'] as const;
      applySetExpression({ d: [1] }, flags[text.length % flags.length] ?? 'set', text, {});
    },
  ],
  ['release selectors', ['a=b,c!=d'], (text) => compileSelectors([text])({ a: 'b' })],
  ['label selectors', ['a=b,c notin (d, e),!f'], (labelSelector) => compileTarget({ labelSelector }).matches(object)],
  ['patch targets', ['(a|b)+[c-d]*'], (name) => compileTarget({ name }).matches(object)],
  ['JSON pointers', ['/data/list/0', '/data/a~1b'], (path) => applyJsonPatch(object, [{ op: 'add', path, value: 1 }])],
  ['field paths', ['a.*[0][name=b,c="d e"]["f.g"]'], parsePath],
  ['values files', YAML, (text) => [parseValuesFile(text, undefined), findChangedScalars(text)]],
  ['helmfile YAML', YAML, (text) => parseHelmfileYaml(text)],
  ['manifests', YAML, (text) => parseObjects(text)],
  ['Chart.yaml', YAML, (text) => parseMetadata({ file: 'Chart.yaml', text })],
])('damaged %s: read, or refused with an error of ours', (_name, samples, read) => {
  let accepted = 0;
  const property = fc.property(damaged(samples), (text) => {
    try {
      read(text);
      accepted++;
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
    }
  });
  fc.assert(property, { seed, numRuns, endOnFailure: true });
  expect(accepted).toBeGreaterThan(0);
});
