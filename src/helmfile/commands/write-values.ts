import path from 'node:path';
import { KeelsonError } from '../../core/errors.js';
import { readTextFile } from '../../core/system/text-file.js';
import type { Release } from '../../stack/model.js';
import { toYamlPretty } from '../../yaml/index.js';
import { parseDataMap } from '../data/data.js';
import { overwrite } from '../data/merge-values.js';
import { originOf } from '../read/project.js';
import { dataOf, ReleaseFiles } from '../releases/release-files.js';
import { type NamedRelease, outputFile } from './output-paths.js';

export interface WriteValuesOptions {
  /** `--output-file-template`. */
  template?: string;
  /** The files of `--values` for the releases of one helmfile. They are merged over each release's own values. */
  extraFiles?(helmfile: string): string[] | undefined;
}

/**
 * The files of `write-values`, for those releases that a helmfile declares. As in helmfile, the values are merged in
 * its own dialect of YAML, and `set` is left out.
 */
export async function valuesFiles(
  releases: Release[],
  { template, extraFiles }: WriteValuesOptions = {},
): Promise<{ file: string; text: string }[]> {
  const owners = new Map<string, NamedRelease>();
  for (const release of releases.filter(({ installed, enabled }) => installed && enabled)) {
    const origin = originOf(release);
    if (!origin) continue;
    const named = { ...origin, name: release.name, namespace: release.namespace };
    const file = outputFile(named, template);
    // The copies of a release for several clusters have the same values, so they share a file.
    if (owners.has(file) && owners.get(file)?.declared !== origin.declared) {
      throw new KeelsonError('output-conflict', `the values of two releases would both be written to ${file}`, {
        hint: 'give each its own path in --output-file-template, such as {{ .Release.Namespace }}/{{ .Release.Name }}.yaml',
      });
    }
    owners.set(file, named);
  }
  return Promise.all(
    [...owners].map(async ([file, { project, declared }]) => {
      const { context } = project;
      const extras = (extraFiles?.(project.file) ?? []).map((name) =>
        parseDataMap(readTextFile(path.resolve(context.options.cwd, name), 'values file'), name),
      );
      const contents = await new ReleaseFiles(declared, context).readValues();
      return { file, text: toYamlPretty([...contents.map(dataOf), ...extras].reduce(overwrite, {})) };
    }),
  );
}
