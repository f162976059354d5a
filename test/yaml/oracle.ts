import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { base64 } from '../support/base64.js';
import { pathWithPrograms, programs } from '../support/programs.js';
import { tempFolder } from '../support/temp.js';

/** Inputs and results travel as base64, so that nothing but the pipeline under test touches them. */
function overInputs(list: string, pipeline: string): string {
  return `{{- range ${list} }}\n# result:{{ b64dec . | ${pipeline} | b64enc }}\n{{- end }}\n`;
}

function resultsOf(output: string): string[] {
  return [...output.matchAll(/# result:(.*)/g)].map(([, result = '']) => Buffer.from(result, 'base64').toString());
}

/** What Helm makes of each input, piped through `pipeline`. */
export function throughHelm(pipeline: string, inputs: string[]): string[] {
  const chart = tempFolder({
    'Chart.yaml': 'apiVersion: v2\nname: oracle\nversion: 1.0.0\n',
    'values.yaml': JSON.stringify({ inputs: inputs.map(base64) }),
    'templates/results.yaml': overInputs('.Values.inputs', pipeline),
  });
  return resultsOf(execFileSync(programs.helm4, ['template', chart], { encoding: 'utf8', maxBuffer: 1 << 28 }));
}

/** What helmfile makes of each input, piped through `pipeline`. */
export function throughHelmfile(pipeline: string, inputs: string[]): string[] {
  const folder = tempFolder({
    'inputs.txt': inputs.map(base64).join(','),
    'helmfile.yaml.gotmpl': `releases:\n- name: a\n  chart: a/a\n  values:\n  - results: |\n{{- range readFile "inputs.txt" | splitList "," }}\n      # result:{{ b64dec . | ${pipeline} | b64enc }}\n{{- end }}\n`,
  });
  const file = path.join(folder, 'helmfile.yaml.gotmpl');
  const env = { ...process.env, PATH: pathWithPrograms(), HELMFILE_UPGRADE_NOTICE_DISABLED: '1' };
  return resultsOf(
    execFileSync(programs.helmfile, ['-f', file, 'build'], { encoding: 'utf8', env, maxBuffer: 1 << 28 }),
  );
}
