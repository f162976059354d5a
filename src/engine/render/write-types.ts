import { existsSync } from 'node:fs';
import path from 'node:path';
import { KeelsonError } from '../../core/errors.js';
import type { KubeObject } from '../../core/model/object.js';
import { formatRelease } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import { readTextFile } from '../../core/system/text-file.js';
import { describeSource } from '../../render/release.js';
import type { Release } from '../../stack/model.js';
import { type ChartTypeSource, generateTypes, TYPES_FILE, TYPES_HEADER } from '../../typegen/index.js';
import type { RunOptions } from '../runtime/options.js';
import { inRun, type Run } from '../runtime/run.js';
import { type LoadedStack, presentProblems, requireSelection, runtimeOf } from '../runtime/runtime.js';
import { mapLimited } from '../runtime/schedule.js';
import { problemsOfFailure, targetsOf } from '../runtime/targets.js';
import { offlineRenderer } from './offline.js';
import { renderOptions } from './prepare.js';
import { toOutput } from './render.js';
import { writeOutputFile } from './render-files.js';

const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };

interface TypesOptions extends RunOptions {
  /** Also type the CRDs that are in the stack's clusters. Default: only those that its releases bring. */
  fromCluster?: boolean;
}

/** Writes the types of the charts' values and of custom resources beside the stack file. */
export function writeTypes(stack: LoadedStack, options: TypesOptions = {}) {
  return inRun(runtimeOf(stack), options, async (run) => {
    const { runtime } = run;
    const file = path.join(runtime.stack.file ? path.dirname(runtime.stack.file) : runtime.cwd, TYPES_FILE);
    if (existsSync(file) && !readTextFile(file, 'types file').startsWith(TYPES_HEADER)) {
      throw new KeelsonError('file-exists', `${file} was not written by keelson`, { hint: 'rename or remove it' });
    }
    const releases = requireSelection(runtime);
    const described = await mapLimited(releases, run.concurrency, (release) => chartOf(release, run));
    // Releases may use several versions of one chart, and its type must take the values of each.
    const charts = [...new Map(described.flat().map((chart) => [JSON.stringify(chart), chart])).values()];
    const installed = await mapLimited(releases, run.concurrency, (release) => crdsOf(release, run));
    const found = [
      ...(options.fromCluster ? await clusterCrds(releases, run) : []),
      ...installed.flatMap((one) => one.crds),
    ];
    const crds = [...new Map(found.map((crd) => [crd.metadata.name, crd])).values()];
    writeOutputFile(file, generateTypes({ charts, crds }));
    const problems = presentProblems(
      installed.flatMap((one) => one.problems),
      runtime,
    );
    return { file, charts: new Set(charts.map(({ chart }) => chart)).size, crds: crds.length, problems };
  });
}

async function chartOf(release: Release, run: Run): Promise<ChartTypeSource[]> {
  const chart = release.source.type === 'chart' ? release.source.declaredAs : undefined;
  const description = chart === undefined ? undefined : await describeSource(release, renderOptions(run));
  return chart !== undefined && description ? [{ ...description, chart }] : [];
}

/** Types help most while the values are still wrong, so a release that does not render gives only a warning. */
async function crdsOf(release: Release, run: Run): Promise<{ crds: KubeObject[]; problems: Problem[] }> {
  try {
    const { objects } = toOutput(await offlineRenderer([release], { ignoresNeeds: () => true }, run)(release), {});
    return { crds: objects.filter(({ kind }) => kind === CRD.kind), problems: [] };
  } catch (error) {
    const problems = problemsOfFailure(release, error, run).map((problem): Problem => {
      const message = `the CRDs of ${formatRelease(release)} are not typed, since it does not render: ${problem.message}`;
      return { ...problem, severity: 'warning', message };
    });
    return { crds: [], problems };
  }
}

async function clusterCrds(releases: Release[], run: Run): Promise<KubeObject[]> {
  const contexts = new Set(targetsOf(releases, run).map(({ context }) => context));
  const lists = await Promise.all([...contexts].map((context) => run.clusters.client(context).list(CRD)));
  return lists.flatMap(({ items }) => items);
}
