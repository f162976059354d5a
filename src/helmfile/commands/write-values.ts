import path from 'node:path';
import { KeelsonError } from '../../core/errors.js';
import { readTextFile } from '../../core/system/text-file.js';
import type { Release } from '../../stack/model.js';
import { toYamlPretty } from '../../yaml/index.js';
import { parseDataMap } from '../data/data.js';
import { overwrite } from '../data/merge-values.js';
import { declarationOf, type HelmfileProject } from '../read/project.js';
import { dataOf, ReleaseFiles } from '../releases/release-files.js';
import { outputFile } from './output-paths.js';

export interface WriteValuesOptions {
  /** `--output-file-template`. */
  template?: string;
  /** `--values`, laid over each release's own. */
  extraFiles?: string[];
}

/** The files of `write-values`. As in helmfile they are merged in its own dialect of YAML, and leave out `set`. */
export async function valuesFiles(
  project: HelmfileProject,
  releases: Release[],
  { template, extraFiles = [] }: WriteValuesOptions = {},
): Promise<{ file: string; text: string }[]> {
  const { context } = project;
  const extras = extraFiles.map((name) =>
    parseDataMap(readTextFile(path.resolve(context.options.cwd, name), 'values file'), name),
  );
  const owners = new Map<string, Release>();
  for (const release of releases.filter(({ installed, enabled }) => installed && enabled)) {
    const file = outputFile(project, release, template);
    if (owners.has(file)) {
      throw new KeelsonError('output-conflict', `the values of two releases would both be written to ${file}`, {
        hint: 'tell them apart in --output-file-template, as with {{ .Release.Namespace }}/{{ .Release.Name }}.yaml',
      });
    }
    owners.set(file, release);
  }
  return Promise.all(
    [...owners].map(async ([file, release]) => {
      const contents = await new ReleaseFiles(declarationOf(project, release), context).readValues();
      return { file, text: toYamlPretty([...contents.map(dataOf), ...extras].reduce(overwrite, {})) };
    }),
  );
}
