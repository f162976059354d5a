import { createHash } from 'node:crypto';
import path from 'node:path';
import { displayUrl } from '../../fetch/address.js';
import { isGitAddress } from '../../fetch/git-address.js';
import { fromText, Struct, type Value } from '../../gotemplate/index.js';
import type { ChartSource, Release } from '../../stack/model.js';
import type { ReleaseOrigin } from '../read/project.js';
import { environmentStruct, wholeReleaseStruct } from '../read/template-data.js';

/** A release under the name and namespace that it is deployed with, which a stack file may have changed. */
export type NamedRelease = ReleaseOrigin & Pick<Release, 'name' | 'namespace'>;

const STATE_NAME = '{{ .State.BaseName }}-{{ .State.AbsPathSHA1 }}';

/** Where `template --output-dir` puts a release. As in helmfile, a relative path starts beside its state file. */
export function outputFolder(
  release: NamedRelease,
  { outputDir = '', template }: { outputDir?: string; template?: string },
): string {
  const text = template || `{{ .OutputDir }}/${STATE_NAME}-{{ .Release.Name }}`;
  return renderPath(release, {
    flag: '--output-dir-template',
    text,
    more: { OutputDir: fromText(outputDir) },
  });
}

const CHART_FOLDER = [
  '{{ .OutputDir }}{{ with .Release.Namespace }}/{{ . }}{{ end }}{{ with .Release.KubeContext }}/{{ . }}{{ end }}',
  '{{ .Release.Name }}/{{ .ChartName }}/{{ .Release.Version | default "latest" }}',
].join('/');

/** Where `fetch --output-dir` puts a release's chart. `name` is the one in its Chart.yaml. */
export function chartFolder(
  release: NamedRelease,
  { source, name }: { source: ChartSource; name: string },
  { outputDir, template }: { outputDir?: string; template?: string },
): string {
  const folderFor = (chartName: string) =>
    renderPath(release, {
      flag: '--output-dir-template',
      text: template || CHART_FOLDER,
      more: { OutputDir: fromText(outputDir || '.'), ChartName: fromText(chartName) },
    });
  const { chart, repositories = [] } = source;
  if (path.isAbsolute(chart)) return folderFor(path.basename(chart));
  if (isGitAddress(chart)) return folderFor(name);
  // helmfile lets Helm unpack a download, which adds a folder. For a registry, it leaves out the repository's name.
  const registry = repositories.find((one) => chart.startsWith(`${one.name}/`) && one.url.startsWith('oci://'));
  const inRegistry = registry ? chart.slice(chart.indexOf('/') + 1) : /^oci:.*\/([^:@]*)/.exec(chart)?.[1];
  return path.join(folderFor(inRegistry ?? displayUrl(chart)), name);
}

/** Where `write-values` puts a release's values. */
export function outputFile(release: NamedRelease, template?: string): string {
  return renderPath(release, {
    flag: '--output-file-template',
    text: template || `${STATE_NAME}/{{ .Release.Name }}.yaml`,
  });
}

function renderPath(
  { project, declared, name, namespace }: NamedRelease,
  { flag, text, more }: { flag: string; text: string; more?: Record<string, Value> },
): string {
  const { spec, version, state } = declared;
  const State = new Struct(
    { name: 'state.state' },
    {
      BaseName: fromText(path.parse(state.file).name),
      Path: fromText(path.basename(state.file)),
      AbsPath: fromText(state.file),
      AbsPathSHA1: createHash('sha1').update(state.file).digest('hex').slice(0, 8),
    },
  );
  const data = () => {
    const fields = {
      State,
      Release: wholeReleaseStruct({ ...spec, name, namespace, version }),
      Environment: environmentStruct(state.environment),
    };
    return new Struct({ name: 'struct' }, { ...more, ...fields });
  };
  return path.resolve(state.folder, project.context.templates.render(text, { name: flag, folder: state.folder, data }));
}
