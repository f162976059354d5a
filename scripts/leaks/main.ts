import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import yaml from 'js-yaml';
import { leakingLines, markedValues, passwordKeys } from './markers.js';
import { firstPlan, type Library, showLife } from './plans.js';

const USAGE = `usage: npm run leaks -- CORPUS --kubeconfig FILE [options]

Gives every password-like key of each chart a marker value, and looks for the markers in all that keelson shows.

  CORPUS             a folder of charts with a cases.json: [{ "name", "chart", "values" }], paths relative to it
  --kubeconfig FILE  a throwaway cluster, as from \`keelson sandbox up\`; releases are installed and removed there
  --only TEXT        only the cases whose name holds TEXT
  --defaults         only the cases without a values file
  --count LIST       instead, count the masked values in the first plan of the charts that LIST names, one a line
  --library FILE     the index.js of another build of keelson`;

const NAMESPACE = 'keelson-leaks';

const text = { type: 'string' } as const;
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { kubeconfig: text, only: text, defaults: { type: 'boolean' }, count: text, library: text },
});
const readYaml = (file: string) => yaml.load(readFileSync(file, 'utf8'), { json: true });

async function countMasked(keelson: Library, corpus: string, list: string): Promise<void> {
  const names = readFileSync(list, 'utf8').split(/\r?\n/).filter(Boolean);
  const plan = await firstPlan(
    keelson,
    names.map((name) => path.join(corpus, name)),
    NAMESPACE,
  );
  console.log(`${plan.split('<hidden').length - 1} masked values in the first plan of ${names.length} charts`);
}

async function findLeaks(keelson: Library, corpus: string): Promise<boolean> {
  const cases: { name: string; chart: string; values: string | null }[] = JSON.parse(
    readFileSync(path.join(corpus, 'cases.json'), 'utf8'),
  );
  const count = { cases: 0, keys: 0, changed: 0, leaking: 0 };
  for (const { name, chart, values } of cases) {
    if (!name.includes(flags.only ?? '') || (flags.defaults && values)) continue;
    const trial = { chart: path.join(corpus, chart), valuesFile: values ? path.join(corpus, values) : undefined };
    const defaults = path.join(trial.chart, 'values.yaml');
    const keys = existsSync(defaults) ? passwordKeys(readYaml(defaults)) : [];
    if (keys.length === 0) continue;
    const generations = [1, 2].map((generation) => markedValues(keys, generation));
    const { shown, wasChanged } = await showLife(keelson, { ...trial, namespace: NAMESPACE }, generations);
    const leaks = leakingLines(shown.join('\n'), keys.length);
    if (leaks.length > 0) console.log(`leak: ${name}: ${leaks[0]?.trim().slice(0, 200)}`);
    count.cases++;
    count.keys += keys.length;
    count.changed += Number(wasChanged);
    count.leaking += Number(leaks.length > 0);
  }
  console.log(`${count.keys} keys in ${count.cases} cases, of which ${count.changed} were also installed and changed`);
  console.log(`${count.leaking} cases show a marker`);
  return count.cases > 0 && count.leaking === 0;
}

const [corpus] = positionals;
if (corpus && flags.kubeconfig) {
  process.env.KUBECONFIG = path.resolve(flags.kubeconfig);
  const library = flags.library ?? fileURLToPath(new URL('../../dist/index.js', import.meta.url));
  const keelson: Library = await import(pathToFileURL(library).href);
  if (flags.count) await countMasked(keelson, path.resolve(corpus), flags.count);
  else process.exitCode = (await findLeaks(keelson, path.resolve(corpus))) ? 0 : 1;
} else {
  console.error(USAGE);
  process.exitCode = 2;
}
