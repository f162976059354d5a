import { encodeJson, toText } from '../../gotemplate/index.js';
import { toHelmfileYaml } from '../../yaml/index.js';
import type { DataMap } from '../data/data.js';
import type { HelmfileProject } from '../read/project.js';
import { toValue } from '../templates/template-values.js';

/** As helmfile's `print-env`: the environment of each state file, with its secrets decrypted. */
export function formatEnvironments(projects: HelmfileProject[], format: 'yaml' | 'json'): string {
  const documents = projects
    .flatMap(({ states }) => states)
    .map(
      ({ file, environment: { name, kubeContext }, values }): DataMap => ({
        filePath: file,
        name,
        values,
        ...(kubeContext && { kubeContext }),
      }),
    );
  if (format === 'json') return `${toText(encodeJson(toValue(documents), { indent: '  ' }))}\n`;
  return documents.map((document) => toHelmfileYaml(document)).join('---\n');
}
