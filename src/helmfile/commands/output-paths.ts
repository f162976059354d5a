import { createHash } from 'node:crypto';
import path from 'node:path';
import { fromText, Struct, type Value } from '../../gotemplate/index.js';
import type { Release } from '../../stack/model.js';
import { declarationOf, type HelmfileProject } from '../read/project.js';
import { environmentStruct, wholeReleaseStruct } from '../read/template-data.js';

const STATE_NAME = '{{ .State.BaseName }}-{{ .State.AbsPathSHA1 }}';

/** Where `template --output-dir` puts a release. As in helmfile, a relative path starts beside its state file. */
export function outputFolder(
  project: HelmfileProject,
  release: Release,
  { outputDir = '', template }: { outputDir?: string; template?: string },
): string {
  const text = template || `{{ .OutputDir }}/${STATE_NAME}-{{ .Release.Name }}`;
  return renderPath(project, release, {
    flag: '--output-dir-template',
    text,
    more: { OutputDir: fromText(outputDir) },
  });
}

/** Where `write-values` puts a release's values. */
export function outputFile(project: HelmfileProject, release: Release, template?: string): string {
  return renderPath(project, release, {
    flag: '--output-file-template',
    text: template || `${STATE_NAME}/{{ .Release.Name }}.yaml`,
  });
}

function renderPath(
  project: HelmfileProject,
  release: Release,
  { flag, text, more }: { flag: string; text: string; more?: Record<string, Value> },
): string {
  const { spec, version, state } = declarationOf(project, release);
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
      Release: wholeReleaseStruct({ ...spec, version }),
      Environment: environmentStruct(state.environment),
    };
    return new Struct({ name: 'struct' }, { ...more, ...fields });
  };
  return path.resolve(state.folder, project.context.templates.render(text, { name: flag, folder: state.folder, data }));
}
