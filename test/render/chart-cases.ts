import type { FileTree } from '../support/temp.js';
import { chartYaml, object, under } from './chart-harness.js';

/** One template for each expression, so that a single run of Helm answers them all. */
export const show = (...expressions: string[]): FileTree =>
  Object.fromEntries(
    expressions.map((text, index) => [
      `templates/t${index}.yaml`,
      `{{ define "t${index}" }}${text}{{ end }}v: {{ include "t${index}" . | quote }}`,
    ]),
  );
export const DUMP = {
  'templates/dump.yaml': 'values: {{ toJson .Values }}\nchart: {{ toJson .Chart }}\nat: {{ .Template }}\n',
};
export const sub = (name: string, values = '', files: FileTree = {}) =>
  under(`charts/${name}`, { 'Chart.yaml': chartYaml(name), 'values.yaml': values, ...DUMP, ...files });
export const needing = (...entries: string[]) => ({
  'Chart.yaml': chartYaml('web', `dependencies: [${entries.map((entry) => `{version: 1.x, ${entry}}`).join(', ')}]`),
});
export const hook = (kind: string, name: string, events: string, more = '') =>
  object(kind, name, `  annotations:\n    helm.sh/hook: ${events}\n${more}`);

type Case = [name: string, files: FileTree, values?: string];

export const RENDERED: Case[] = [
  ['an empty chart', {}],
  [
    'the built-in objects',
    {
      'Chart.yaml': `name: web\nversion: 1.10\nappVersion: 1.23456789\ndescription: "a\\tb\\u0007"\nkeywords: [a, 1]
annotations: {a: 1, b: true}\nmaintainers: [{name: a, url: b}]\nHome: there\nunknown: 1`,
      ...show(
        '{{ .Chart }} {{ .Chart.name }} {{ .Chart.Annotations.nope | quote }}',
        '{{ .Release }} {{ .Template.Name }} {{ .Template.BasePath }} {{ .Subcharts }}',
        '{{ .Capabilities.APIVersions }} {{ .Capabilities.KubeVersion }} {{ toJson .Capabilities.KubeVersion }}',
        '{{ with .Capabilities }}{{ .KubeVersion.GitVersion }} {{ .APIVersions.Has "apps/v1" }} {{ .APIVersions.Has "apps/v1/Deployment" }} {{ has "v1" .APIVersions }}{{ end }}',
        '{{ semverCompare ">=4.2.0-0" .Capabilities.HelmVersion.Version }}',
        '{{ range list . .Values .Files .Template .Release .Capabilities .Chart.Keywords .Chart.Annotations }}{{ typeOf . }};{{ end }}',
        '{{ .Values.AsMap | dig "a" "none" }} {{ .Values.YAML }} {{ (.Values.Table "m").k }} {{ .Values.PathValue "m.k" }}',
        '{{ lookup "v1" "Secret" "ns" "x" }} {{ getHostByName "localhost" }}',
      ),
    },
    'a: 1\nm: {k: v}',
  ],
  [
    "Helm's own functions",
    show(
      '{{ toYaml .Values }}',
      '{{ toYamlPretty .Values }} {{ toYamlPretty (dict "n" 1000000 "l" (list)) }}',
      '{{ toJson .Values }} {{ mustToJson .Values.nope }} {{ mustToYaml .Values.nope }}',
      '{{ toYaml (add 9007199254740992 1) }} {{ toYaml (splitList "," "a,1") }} {{ toYaml .Chart.Annotations }}',
      '{{ toToml .Values }} {{ toToml (dict "i" 5 "mixed" (list 1 (dict "a" 1)) "a b" "\\t\\"") }} {{ toToml (dict "l" (list nil)) }}',
      '{{ $t := fromToml "a = 1\\nf = 1.5\\n[[t]]\\nb = [true]" }}{{ $t }} {{ typeOf $t.a }} {{ typeOf $t.t }} {{ hasKey (fromToml "=") "Error" }}',
      '{{ fromYaml "a: 1000000\\nb: yes" }} {{ fromYaml "" | toJson }} {{ fromYaml "[1]" }} {{ fromYaml "text" }} {{ hasKey (fromYaml "a: [") "Error" }}',
      '{{ fromYamlArray "[1, a]" }} {{ fromYamlArray "a: 1" }} {{ fromYamlArray "" | toJson }} {{ fromYaml "null" | toJson }}',
      '{{ $m := fromYaml "" }}{{ $_ := set $m "a" 1 }}{{ $m }} {{ $n := fromYaml "# only" }}{{ merge $n (dict "b" 2) }}',
      '{{ fromJson "{\\"a\\":1}" }} {{ fromJson "[1]" }} {{ fromJson "" }} {{ fromJsonArray "[1]" }} {{ fromJsonArray "1" }} {{ fromJson "null" | toJson }}',
      '{{ required "x" false }} {{ required "x" 0 }}',
      '{{ tpl "{{ .Values.nope }}|{{ .Release.Name }}|{{ .Template.Name }}" . | b64enc }} {{ tpl "" . }}',
      '{{ tpl `{{ define "own" }}1{{ end }}{{ include "own" . }}` . }}',
      '{{ .Values.nope }}{{ .Values.big }} {{ .Values.big | quote }} {{ .Values.small }}',
    ),
    `big: 1000000\nsmall: 0.00001\nhtml: "<a&b> é"\nlong: ${'word '.repeat(30)}\nlines: "a\\nb\\n"\nm: {z: 1, n: {deep: true}}\nl: [{a: 1}, {a: 2, m: {b: 1}}]`,
  ],
  [
    'missing values, which only an include keeps',
    {
      'templates/_h.tpl': '{{ define "h" }}{{ .Values.nope }}{{ end }}',
      'templates/a.yaml': 'a: "{{ .Values.nope }}<no value>"\nb: {{ include "h" . | b64enc }}',
    },
  ],
  [
    '.Files and .helmignore',
    {
      '.helmignore': '# note\n*.bak\n/top.txt\nskip/\nconf/[x-z].ini\n',
      'a.bak': '',
      'top.txt': '',
      'conf/top.txt': '\ufeffone\ntwo\n',
      'conf/a.ini': 'é',
      'conf/y.ini': '',
      'conf/deep/b.ini': Buffer.from([0xff, 0]),
      'skip/me': '',
      'conf/skip': 'a file',
      'Chart.lock': 'dependencies: []',
      'values.yaml': '',
      'crds/readme.txt': '',
      'templates/.hidden.yaml': '{{ fail "ignored" }}',
      ...show(
        '{{ range $name, $_ := .Files }}{{ $name }} {{ end }}',
        ...['conf/*', 'conf/**', '**.ini', '**/*.{ini,txt}', 'conf/[!a].???', 'conf/?.ini', '[', 'nope'].map(
          (glob) => `{{ range $name, $_ := .Files.Glob "${glob}" }}{{ $name }} {{ end }}`,
        ),
        '{{ .Files.Get "conf/top.txt" }}{{ .Files.Get "nope" }}{{ .Files.Lines "conf/top.txt" }}{{ .Files.Lines "nope" }}',
        '{{ (.Files.Glob "conf/*").AsConfig }} {{ (.Files.Glob "**.ini").AsSecrets }} {{ (.Files.Glob "no").AsConfig }}',
        '{{ .Files.GetBytes "conf/a.ini" }} {{ index .Files "conf/a.ini" | toString }} {{ .Files.Get "conf/deep/b.ini" | b64enc }}',
      ),
    },
  ],
  [
    'a negated ignore rule',
    { '.helmignore': '!*[le]*', 'b.x': '', 'l.x': '', ...show('{{ range $n, $_ := .Files }}{{ $n }} {{ end }}') },
  ],
  [
    'the order of files and defines, and shared state',
    {
      ...sub('db', 'own: 1', {
        'templates/_h.tpl': '{{ define "who" }}db{{ end }}',
        'templates/set.yaml':
          '{{ $_ := set .Values "fromChild" 1 }}{{ $_ := set .Values.global.m.deep "seen" 1 }}who: {{ include "who" . }}',
      }),
      'templates/_a.tpl': '{{ define "who" }}a{{ end }}',
      'templates/_z.tpl': '{{ define "who" }}z{{ end }}',
      'templates/z.yaml': '{{ $_ := set .Values "late" true }}',
      'templates/types.yaml':
        'a: {{ typeOf .Values.db }} {{ typeOf .Subcharts.db }} {{ typeOf .Subcharts.db.Values }} {{ dig "own" 0 .Values.db }} {{ .Subcharts.db.Template.Name }}',
      ...DUMP,
    },
    'global: {m: {deep: {}}}',
  ],
  [
    'nulls, lists and clashes of kind',
    {
      ...DUMP,
      ...sub('db', 'a: 1\nb: 2\nc: {d: 1, e: null}\nn: null'),
      'values.yaml':
        'gone: 1\nn1: null\nm: {a: 1, b: 2, n: null}\nl: [1, null]\nkeep: {a: 1}\ns: 1\nt: {a: 1}\ndb: {b: null}',
    },
    'gone: null\nnew: null\nm: {a: null, x: null, n: null}\nl: [3]\nkeep: {}\ns: {a: 1}\nt: 2\ndb: {a: null, c: {d: null}}',
  ],
  [
    "a parent's null for a declared subchart",
    {
      ...DUMP,
      ...needing('name: db'),
      ...sub('db', 'a: 1\nb: 2\nm: {x: 1}'),
      'values.yaml': 'db: {b: null, m: {x: null}}',
    },
    'db: {a: null}',
  ],
  [
    'several documents of values',
    { ...DUMP, 'values.yaml': '---\na: {b: 1}\n--- # two\na: {c: 2}\n---\n' },
    'x: 1\n---\ntext: |\n  no break',
  ],
  [
    'globals',
    {
      ...DUMP,
      ...sub(
        'db',
        'global: {a: db, own: 1, m: {db: 1, deep: {db: 1}}, clash: {a: 1}}',
        sub('inner', 'global: {inner: 1}'),
      ),
      'values.yaml': 'global: {a: parent, m: {p: 1, deep: {p: 1}}, clash: 1}\ndb: {global: {a: under, b: under}}',
    },
    'global: {user: 1, gone: null}',
  ],
  [
    'aliases, conditions and tags',
    {
      ...DUMP,
      ...needing(
        'name: db, alias: one, condition: "nope.x,one.enabled"',
        'name: db, alias: two, condition: two.enabled, tags: [extra]',
        'name: db, alias: three, tags: [extra]',
        'name: db, alias: four, tags: [extra, wanted]',
        'name: db, alias: five, condition: "missing, five.enabled"',
        'name: db, alias: six, condition: six.text',
      ),
      ...sub('db', 'a: 1\ntext: "false"'),
      ...sub('undeclared', 'a: 1'),
    },
    'one: {enabled: false}\ntwo: {enabled: true, a: 2}\nfive: {enabled: false}\ntags: {extra: false, wanted: true}',
  ],
  [
    'conditions of nested subcharts',
    {
      ...DUMP,
      ...needing('name: db, alias: x', 'name: db, alias: z'),
      ...sub('db', 'inner: {enabled: true}', {
        'Chart.yaml': chartYaml('db', 'dependencies: [{name: inner, version: "*", condition: inner.enabled}]'),
        ...sub('inner', 'v: 1'),
      }),
    },
    'z: {inner: {enabled: false}}',
  ],
  [
    'a dependency of another version, or of none',
    {
      ...DUMP,
      'Chart.yaml': chartYaml(
        'web',
        'dependencies: [{name: db, version: 2.x, alias: x, condition: no.way}, {name: mq, condition: mq.use}]',
      ),
      ...sub('db'),
      ...sub('mq'),
    },
    '"no": {way: false}\nmq: {use: false}',
  ],
  [
    'import-values',
    {
      ...DUMP,
      ...needing('name: db, import-values: [data, {child: deep.m, parent: got.here}, {child: nope, parent: x}]'),
      ...sub('db', 'exports: {data: {top: 1, mine: db}}\ndeep: {m: {a: 1, b: 1}}'),
      'values.yaml': 'mine: parent\ngot: {here: {a: parent}}',
    },
    'db: {deep: {m: {b: user}}}',
  ],
  [
    'a v1 chart, a library, and what charts/ passes over',
    {
      'Chart.yaml': 'name: web\nversion: 1.0.0',
      'requirements.yaml': 'dependencies: [{name: db, version: 1.x, alias: x}]',
      ...sub('db'),
      ...under('charts/lib', {
        'Chart.yaml': chartYaml('lib', 'type: library'),
        'templates/_l.tpl': '{{ define "lib" }}from {{ .Chart.Name }}{{ end }}',
        'templates/never.yaml': '{{ nonsense',
      }),
      'charts/_draft/x': '',
      'charts/.gitkeep': '',
      'charts/a.prov': '',
      ...show('{{ include "lib" . }} {{ range $n, $_ := .Files }}{{ $n }} {{ end }}'),
    },
  ],
  [
    'splitting, sorting, hooks and CRDs',
    {
      'templates/a.yaml': `${object('Zebra', 'z')}---\n---\n${object('Service', 's')}  \n\n---kind: Apple\n---\n# comment\n---\n\n---\n${object('Namespace', 'n')}\n\n`,
      'templates/b.txt': `\n  ${object('ValidatingWebhookConfiguration', 'v')}---\n${object('Service', 't', 'a: 1\na: 2')}`,
      'templates/list.json':
        '{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "x"}}]}',
      'templates/hooks.yaml': [
        hook('Job', 'j', '" Pre-Install, post-upgrade"'),
        hook('Secret', 's', 'test-success'),
        hook('Pod', 'p', 'crd-install'),
        hook('Pod', 'q', '""'),
      ].join('---\n'),
      'templates/sub/_partial.yaml': 'not: shown',
      'templates/NOTES.txt': 'not: [shown',
      'templates/more-NOTES.txt': 'not: [shown',
      'crds/a.yaml': `# {{ raw }}\n${object('CustomResourceDefinition', 'a')}`,
      ...sub('db', '', { 'crds/deep/b.YML': object('CustomResourceDefinition', 'b') }),
    },
  ],
  [
    'a scope with large files, printed because it is used as a key',
    { big: Buffer.alloc(2_100_000, 'ab'), ...show('{{ dict . 1 | len }} {{ print .Files | sha256sum }}') },
  ],
  ['a kubeVersion that fits', { 'Chart.yaml': chartYaml('web', 'kubeVersion: ">=1.20.0-0"'), ...DUMP }],
];

export const REFUSED: [name: string, code: string, files: FileTree, values?: string][] = [
  ['no name', 'invalid-chart', { 'Chart.yaml': 'version: 1.0.0' }],
  ['a bad version', 'invalid-chart', { 'Chart.yaml': 'name: web\nversion: latest' }],
  ['a field of the wrong type', 'invalid-chart', { 'Chart.yaml': chartYaml('web', 'keywords: a') }],
  ['a library', 'invalid-chart', { 'Chart.yaml': chartYaml('web', 'type: library') }],
  ['a repeated dependency', 'invalid-chart', { ...needing('name: db', 'name: db'), ...sub('db') }],
  ['an alias with a dot', 'invalid-chart', { ...needing('name: db, alias: a.b'), ...sub('db') }],
  ['a stray file in charts/', 'invalid-chart', { 'charts/README.md': '' }],
  ['** in .helmignore', 'invalid-chart', { '.helmignore': '**/x' }],
  ['a file over 5 MiB', 'chart-too-large', { big: Buffer.alloc(5 * 2 ** 20 + 1) }],
  ['a missing dependency, though disabled', 'missing-dependency', needing('name: db, condition: use'), 'use: false'],
  ['values that are a list', 'invalid-values', {}, '- a'],
  ['text after a separator in values', 'invalid-values', {}, 'a: 1\n--- b: 2'],
  ["a scalar for a subchart's values", 'invalid-values', sub('db'), 'db: false'],
  ['another kubeVersion', 'incompatible-kube-version', { 'Chart.yaml': chartYaml('web', 'kubeVersion: "<1.20"') }],
  [
    'an unknown function in a helper never used',
    'template-syntax',
    { 'templates/_h.tpl': '{{ define "x" }}{{ env "A" }}{{ end }}' },
  ],
  ['a failure in the notes', 'template-failed', { 'templates/NOTES.txt': '{{ fail "no" }}' }],
  ['a required value', 'template-failed', show('{{ required "say" .Values.a }}'), 'a: ""'],
  ['dig on .Values', 'template-failed', show('{{ dig "a" 1 .Values }}')],
  ['the lines of an empty file', 'template-failed', { empty: '', ...show('{{ .Files.Lines "empty" }}') }],
  ['endless includes', 'template-limit', show('{{ include "t0" . }}')],
  ['an indented document', 'invalid-manifest', { 'templates/a.yaml': '  a: 1\n  b: 2\n' }],
  ['a document of plain text', 'invalid-manifest', { 'templates/a.yaml': 'hello' }],
  [
    'an annotation that is a map',
    'invalid-manifest',
    { 'templates/a.yaml': object('Pod', 'p', '  annotations: {a: {b: 1}}') },
  ],
];
