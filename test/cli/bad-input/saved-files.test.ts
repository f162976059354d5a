import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { toProblems } from '../../../src/core/errors.js';
import { readLockFile } from '../../../src/fetch/lock-file.js';
import { storedFile } from '../../support/checkout.js';
import { failureOf } from '../../support/failure.js';
import { stackFile } from '../../support/stack.js';
import { tempFile } from '../../support/temp.js';
import { CHART, crlf, project, rendered, utf16 } from './project.js';

const MANIFESTS = `apiVersion: v1
kind: ConfigMap
metadata: {name: first}
data:
  text: |
    один
    二
---
apiVersion: v1
kind: ConfigMap
metadata: {name: second}
`;

const FILES = {
  ...CHART,
  'chart/values.yaml': 'own: Café\n',
  'helmfile.yaml.gotmpl': `environments:
  default:
    values: [environment.yaml]
---
helmfiles: [plain/*.yaml]
releases:
  - name: web
    chart: ./chart
    values:
      - my values.yaml
      - more.yaml.gotmpl
      - inline: {{ .Values.city }}
`,
  'plain/a.yaml': 'helmDefaults:\n  wait: true\n---\nreleases:\n  - name: raw\n    chart: ../manifests\n',
  'environment.yaml': 'city: Київ\n',
  'my values.yaml': 'text: |\n  one\n  two\nlast: שלום\n',
  'more.yaml.gotmpl': '{{ if true }}\nmore: {{ .Values.city }}\n{{ end }}\n',
  'manifests/a.yaml': MANIFESTS,
};

const VALUES = { inline: 'Київ', last: 'שלום', more: 'Київ', own: 'Café', text: 'one\ntwo\n' };

const WAYS: [string, (text: string) => string | Uint8Array][] = [
  ['LF', (text) => text],
  ['CRLF', crlf],
  ['a byte-order mark', (text) => `\ufeff${text}`],
  ["PowerShell's UTF-16", (text) => utf16(crlf(text))],
  ['big-endian UTF-16', (text) => utf16(text).swap16()],
  ['no final newline', (text) => text.trimEnd()],
  ['a comment and a leading ---', (text) => `# für später\n---\n${text}`],
  ['empty documents at the end', (text) => `${text}---\n# nothing\n---\n`],
];

describe.each(WAYS)('saved with %s', (_name, save) => {
  test('a helmfile project renders the same', async () => {
    const saved = Object.fromEntries(Object.entries(FILES).map(([name, text]) => [name, save(text)]));
    const { objects, problems } = await rendered(project(saved));
    expect(objects.map(({ metadata, data }) => [metadata.name, data])).toEqual([
      ['first', { text: 'один\n二\n' }],
      ['second', undefined],
      ['web', { values: JSON.stringify(VALUES) }],
    ]);
    expect(problems).toEqual([]);
  });

  test("a stack's values and manifests render the same", async () => {
    const stack = stackFile(`export default defineStack({ releases: [
      chart({ name: 'web', chart: './chart', values: ['my values.yaml', 'comments.yaml'] }),
      manifests({ name: 'raw', files: ['manifests/*.yaml'] }),
    ] });`);
    const { objects } = await rendered(
      project({
        'keelson.config.ts': `\ufeff${crlf(stack)}`,
        'my values.yaml': save(FILES['my values.yaml']),
        'comments.yaml': save('# nothing yet\n'),
        'manifests/a.yaml': save(MANIFESTS),
      }),
    );
    expect(objects.map(({ data }) => data)).toEqual([
      { values: JSON.stringify({ last: VALUES.last, text: VALUES.text }) },
      { text: 'один\n二\n' },
      undefined,
    ]);
  });

  test('a lock file has the same pins', () => {
    const clean = storedFile('v1.lock');
    expect(readLockFile(tempFile('keelson.lock', save(readFileSync(clean, 'utf8'))))).toEqual(readLockFile(clean));
  });
});

describe.each([
  'my values.yaml',
  'more.yaml.gotmpl',
  'environment.yaml',
  'plain/a.yaml',
  'manifests/a.yaml',
  'chart/Chart.yaml',
  'chart/values.yaml',
])('a fault in %s gets file, line and cause', (name) => {
  test.each([
    ['a tab', 'a:\n  b: 1\n\tc: 2\n', /tab/],
    ['a list', '# comment\n\n- a\n', /must be a map|list/],
    ['a no-break space', 'a: 1\nb: 2\nc:\u00a03\nd: 4\n', /no-break space/],
    ['a merge conflict', 'a: 1\nb: 2\n<<<<<<< HEAD\nc: 1\n=======\nc: 2\n>>>>>>> main\n', /merge conflict/],
    ['Latin-1', Buffer.from('a: 1\nb: 2\nc: Café\n', 'latin1'), /not valid UTF-8.*Latin-1/],
    ['binary data', 'a: 1\nb: 2\n\0\x01', /not valid UTF-8.*binary/],
  ])('%s', async (_fault, content, cause) => {
    const [problem] = toProblems(await failureOf(() => rendered(project({ ...FILES, [name]: content }))));
    expect(problem).toMatchObject({
      file: expect.stringContaining(name),
      line: 3,
      message: expect.stringMatching(cause),
    });
  });
});

test('`tag: 1.10` is 1.1, with a warning at its line, wherever it is written', async () => {
  const folder = project({
    'helmfile.yaml': `environments: {default: {values: [environment.yaml]}}
---
releases:
  - name: web
    chart: ./chart
    values:
      - values.yaml
      - values.yaml.gotmpl
      - inlineTag: 1.10
`,
    'environment.yaml': 'tag: 1.10\n',
    'state.yaml': 'tag: 1.10\n',
    'values.yaml': 'fileTag: 1.10\n',
    'values.yaml.gotmpl': '{{/*\n\n*/ -}}\ntemplateTag: 1.10\n',
    'chart/values.yaml': 'ratio: 1.50\nchartTag: 1.10\n',
    'chart/Chart.yaml': `${CHART['chart/Chart.yaml']}appVersion: 1.10\n`,
  });
  const { objects, problems } = await rendered(folder, { helmfile: { stateValuesFile: ['state.yaml'] } });
  expect(objects[0]?.data).toEqual({
    values: '{"chartTag":1.1,"fileTag":1.1,"inlineTag":1.1,"ratio":1.5,"templateTag":1.1}',
  });
  expect(problems.map(({ code, file, line }) => `${code} ${file}:${line}`).sort()).toEqual(
    [
      'chart/Chart.yaml:4',
      'chart/values.yaml:2',
      'environment.yaml:1',
      'helmfile.yaml:9',
      'state.yaml:1',
      'values.yaml.gotmpl:4',
      'values.yaml:1',
    ].map((place) => `yaml-changed-value ${place}`),
  );
});
