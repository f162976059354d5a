import { createHash } from 'node:crypto';
import path from 'node:path';
import { fromText, Struct, type Value } from '../../gotemplate/index.js';
import type { Release } from '../../stack/model.js';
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
