import { readFileSync } from 'node:fs';
import path from 'node:path';
import { jsonEqual } from '../../src/core/data/json.js';
import { KeelsonError } from '../../src/core/errors.js';
import { objectKey, refOf } from '../../src/core/model/object.js';
import { formatLocation } from '../../src/core/problem.js';
import { createFetcher } from '../../src/fetch/fetcher.js';
import { assemble } from '../../src/render/assemble.js';
import { parseHelmOutput } from '../../src/render/helm-renderer.js';
import { formatTemplateOutput } from '../../src/render/output.js';
import { prepareRelease } from '../../src/render/release.js';
import type { GeneratedHistory, RenderResult } from '../../src/render/types.js';
import { fetchFlagLayers } from '../../src/stack/flag-values.js';
import { singleReleaseStack } from '../../src/stack/single-release.js';
import { parseObjects } from '../../src/yaml/manifest.js';
import { askHelm, type ChartCase, firstDifference } from './charts-oracle.js';

interface ChartParityOptions {
  corpus: string;
  cache: string;
  only?: string;
  warnings?: boolean;
}

/** Helm's `keys` comes in any order, so it may take several runs to see that a line varies. */
const MAX_HELM_RUNS = 12;

const secrets = { add() {} };
const fetcher = createFetcher({ secrets, offline: true });

async function render({ chart, values }: ChartCase, generated?: GeneratedHistory): Promise<RenderResult> {
  const cwd = process.cwd();
  const [release] = singleReleaseStack({ name: 'rel', chart, cwd }).releases;
  if (!release) throw new Error('a single release makes a stack of one');
  const loadValues = () => fetchFlagLayers({ values: values ? [values] : [], cwd }, fetcher);
  const options = { renderer: 'builtin', environment: 'default', fetcher, secrets } as const;
  const prepared = await prepareRelease({ ...release, loadValues }, options);
  return prepared.render({ namespace: 'ns', revision: 1, isInstall: true, isUpgrade: false, generated });
}

/** Renders every case with keelson and with Helm, prints what differs, and says whether nothing does. */
export async function compareCharts({ corpus, cache, only = '', warnings }: ChartParityOptions): Promise<boolean> {
  const cases: ChartCase[] = JSON.parse(readFileSync(path.join(corpus, 'cases.json'), 'utf8'));
  const count = { identical: 0, masked: 0, refused: 0, different: 0, held: 0, moved: 0, files: 0, unused: 0 };
  for (const { name, chart, values } of cases.filter((one) => one.name.includes(only))) {
    const testCase = { name, chart: path.join(corpus, chart), values: values && path.join(corpus, values) };
    const report = (outcome: 'different' | 'moved', difference: string) => {
      count[outcome]++;
      console.log(`${outcome}: ${name}: ${difference}`);
    };
    const [helm, ours] = await Promise.all([
      askHelm(testCase, 1, cache),
      render(testCase).catch((error: unknown) => (error instanceof KeelsonError ? error : Promise.reject(error))),
    ]);
    if (ours instanceof KeelsonError) {
      if (helm.exitCode !== 0) count.refused++;
      else report('different', `only keelson refuses: ${formatLocation(ours)} ${ours.message}`);
      continue;
    }
    if (helm.exitCode !== 0) {
      report('different', `only Helm refuses: ${helm.stderr.trim()}`);
      continue;
    }

    const unused = ours.problems.filter(({ code }) => code === 'unused-value');
    count.files += Number(values !== null);
    count.unused += unused.length;
    for (const one of warnings ? unused : []) console.log(`unused: ${formatLocation(one)} ${one.path} (${one.hint})`);

    const output = formatTemplateOutput(ours.rendered);
    if (output === helm.stdout) {
      count.identical++;
      continue;
    }
    let difference = firstDifference(output, helm.stdout, helm.stdout);
    for (let run = 2; difference && run <= MAX_HELM_RUNS; run++) {
      difference = firstDifference(output, helm.stdout, (await askHelm(testCase, run, cache)).stdout);
    }
    if (difference) report('different', difference);
    else count.masked++;

    const moved = await findMovedValue(testCase, ours, helm.stdout);
    if (moved) report('moved', moved);
    else count.held++;
  }
  console.log(
    `charts: ${count.identical} byte for byte, ${count.masked} equal when masked, ${count.refused} refused by both, ${count.different} different`,
  );
  console.log(`generated values taken over from Helm: ${count.held} cases stay the same, ${count.moved} do not`);
  console.log(`unused values: ${count.unused} warnings in ${count.files} values files`);
  return count.different + count.moved === 0;
}

/** Takes Helm's output for the installed release, and renders over it: first with no memory, then with that of it. */
async function findMovedValue(
  testCase: ChartCase,
  ours: RenderResult,
  helmOutput: string,
): Promise<string | undefined> {
  const context = { release: { name: 'rel', namespace: 'ns' }, environment: 'default', addedSource: '' };
  const { manifest, hooks, objects } = await assemble({ ...parseHelmOutput(helmOutput), crds: [] }, [], context);
  const live = new Map(
    objects.map((object) => [objectKey({ ...refOf(object), namespace: object.metadata.namespace || 'ns' }), object]),
  );
  const history: GeneratedHistory = {
    previous: { ...ours.rendered, manifest, hooks },
    readLive: async (ref) => live.get(objectKey(ref)),
  };
  for (const round of ['on takeover', 'from memory']) {
    const { rendered, generated } = await render(testCase, history);
    const output = formatTemplateOutput(rendered);
    if (!jsonEqual(parseObjects(output), parseObjects(helmOutput))) {
      return `${round}: ${firstDifference(output, helmOutput, helmOutput)}`;
    }
    if (generated.changes.length > 0) return `${round}: reports ${JSON.stringify(generated.changes)}`;
    history.remembered = generated.memory && JSON.parse(JSON.stringify(generated.memory));
  }
  return undefined;
}
