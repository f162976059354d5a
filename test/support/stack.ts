import { loadDefinition } from '../../src/definition/load.js';
import { loadStack } from '../../src/engine/load/load-stack.js';
import { createFetcher } from '../../src/fetch/fetcher.js';
import { prepareRelease } from '../../src/render/release.js';
import { type FileTree, tempFolder } from './temp.js';

/** What loading and rendering need, with a sink whose `noted` lists every scalar it was told of. */
export function runOptions() {
  const noted: unknown[] = [];
  const add = (value) => {
    if (typeof value === 'object' && value !== null) Object.values(value).forEach(add);
    else noted.push(value);
  };
  const secrets = { add, noted };
  return { secrets, fetcher: createFetcher({ secrets }) };
}

export function loadFiles(files: FileTree, options = {}) {
  return loadStack({ cwd: tempFolder(files), ...runOptions(), ...options });
}

export function loadDefined(definition, options = {}) {
  return loadDefinition(definition, { cwd: '/project', ...runOptions(), ...options });
}

export async function renderRelease(release, options = {}) {
  const prepared = await prepareRelease(release, {
    renderer: 'builtin',
    environment: 'default',
    ...runOptions(),
    ...options,
  });
  const target = { namespace: release.namespace ?? 'default', revision: 1, isInstall: true, isUpgrade: false };
  const { rendered, problems } = await prepared.render(target);
  return { ...rendered, problems };
}

/** A stack file that imports all that the tests use. Its body starts on line 2. */
export function stackFile(body: string): string {
  const names = 'addLabels, append, chart, defineStack, forKind, helmfile, manifests, requiredEnv, secret, sops';
  return `import { ${names} } from 'keelson';\n${body}\n`;
}

export const configMap = (name: string, data = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data,
});

/** A chart in `chart/` whose one ConfigMap holds its values and extra files as JSON. */
export const ECHO_CHART = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: echo\nversion: 1.0.0\n',
  'chart/values.yaml': 'list: [a, b]\nenv: [{name: A, value: one}]\n',
  'chart/templates/echo.yaml': `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  values: {{ toJson .Values | quote }}
  files: "{{ range $name, $_ := .Files.Glob "extra/**" }}{{ $name }}={{ $.Files.Get $name }};{{ end }}"
`,
};
