import { realpathSync } from 'node:fs';
import path from 'node:path';
import { KeelsonError } from '../../core/errors.js';
import type { ChartFile } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import { isFolder, isWithin } from '../../core/system/folders.js';
import { Cache } from '../../fetch/cache.js';
import type { ChartRef, Fetcher } from '../../fetch/types.js';
import type { ChartSource } from '../../stack/model.js';
import { findChangedVersions } from './changed-versions.js';
import { buildChart, type Chart } from './load.js';
import { type Dependency, metadataToJson } from './metadata.js';
import { checkChartCount, insideChart, readChartFiles, textOf } from './read.js';
import { countCharts, fulfils, isInRange } from './subcharts.js';

/** A chart with all that it depends on, and the files that would make the same chart on disk. */
export interface CompleteChart {
  chart: Chart;
  files: ChartFile[];
  problems: Problem[];
}

interface Loading {
  fetcher: Fetcher;
  repositories: ChartRef['repositories'];
  /** The folders whose dependencies are being fetched, outermost first. */
  within: string[];
  isSubchart: boolean;
  /** Counts the charts. One counter is shared by a chart and all its dependencies. */
  tally: { charts: number };
}

/** Fetches and reads a release's chart. Missing dependencies are added in memory, never in the user's folder. */
export async function loadChartSource(source: ChartSource, fetcher: Fetcher): Promise<CompleteChart> {
  const loading = { fetcher, repositories: source.repositories, within: [], isSubchart: false, tally: { charts: 0 } };
  const { path: location } = await fetcher.chart(source);
  const loaded = await loadComplete(location, loading, source);
  const { chart } = loaded;
  checkChartCount(countCharts(chart), location);
  if (chart.metadata.type === 'library') {
    throw new KeelsonError('invalid-chart', `${chart.metadata.name} is a library chart, which cannot be installed`, {
      file: path.join(location, 'Chart.yaml'),
      hint: 'install a chart that depends on it',
    });
  }
  if (chart.metadata.deprecated) {
    const message = `the chart ${chart.metadata.name} is deprecated`;
    loaded.problems.push({ severity: 'warning', code: 'deprecated-chart', message, hint: 'look for its successor' });
  }
  return source.dependencies?.length ? addDependencies(loaded, source.dependencies, loading) : loaded;
}

function withExtraFiles(files: ChartFile[], extras: ChartFile[]): ChartFile[] {
  const added = new Map(
    extras.map(({ name, data }) => {
      const inside = insideChart(name);
      if (inside !== undefined) return [inside, { name: inside, data }];
      throw new KeelsonError('invalid-chart', `the extra file "${name}" would lie outside the chart`, {
        hint: 'name it by a relative path within the chart, as in dashboards/web.json',
      });
    }),
  );
  return [...files.filter(({ name }) => !added.has(name)), ...added.values()];
}

async function loadComplete(
  location: string,
  outer: Loading,
  { files: extras = [], dependencyUpdate }: Pick<ChartSource, 'files' | 'dependencyUpdate'> = {},
): Promise<CompleteChart> {
  checkChartCount(++outer.tally.charts, outer.within[0] ?? location);
  const problems: Problem[] = [];
  const noticeLink = (name: string, target: string) => {
    // In a git checkout, links that lead outside were removed when it was fetched.
    if (new Cache().treeAround(location)) return;
    const message = `${name} links to ${target}, outside the chart; as in Helm, it is read as part of the chart`;
    problems.push({ severity: 'notice', code: 'link-followed', message, file: location });
  };
  const given = withExtraFiles(await readChartFiles(location, noticeLink), extras);
  const files = dependencyUpdate && isFolder(location) ? await withoutResolved(given, location) : given;
  const chart = await buildChart(files, location);
  if (isFolder(location)) problems.push(...findChangedVersions(files, location));
  const real = realpathSync(location);
  if (outer.within.includes(real)) {
    throw new KeelsonError('invalid-chart', `charts depend on each other: ${[...outer.within, real].join(' → ')}`, {
      hint: 'remove one of these dependencies',
    });
  }
  const loading = { ...outer, within: [...outer.within, real], isSubchart: true };
  const declared = chart.metadata.dependencies ?? [];
  const isPresent = ({ name }: Dependency) => chart.subcharts.some(({ metadata }) => metadata.name === name);
  // Helm checks only the outermost chart, and an archive is taken as it was published.
  const missing = outer.isSubchart && !isFolder(location) ? [] : declared.filter((one) => !isPresent(one));
  const fetched = await Promise.all(missing.map((dependency) => fetchDependency(chart, dependency, loading)));
  const stale = await Promise.all(declared.filter(isPresent).map((dependency) => findStaleCopy(chart, dependency)));
  return withSubcharts({ chart, files, problems: [...problems, ...stale.flat()] }, fetched);
}

/** If a dependency is missing, Helm's `--dependency-update` drops the lock file and the downloaded archives. */
async function withoutResolved(files: ChartFile[], location: string): Promise<ChartFile[]> {
  const { metadata, subcharts } = await buildChart(files, location);
  const declared = metadata.dependencies ?? [];
  if (declared.every(({ name }) => subcharts.some((subchart) => subchart.metadata.name === name))) return files;
  const isVendored = (subchart: Chart) =>
    declared.some(({ name, repository }) => name === subchart.metadata.name && repository === '');
  const archives = subcharts.filter((subchart) => subchart.location.endsWith('.tgz') && !isVendored(subchart));
  const dropped = [
    'Chart.lock',
    'requirements.lock',
    ...archives.map((one) => `charts/${path.basename(one.location)}`),
  ];
  return files.filter(({ name }) => !dropped.includes(name));
}

function withSubcharts(parent: CompleteChart, subcharts: CompleteChart[]): CompleteChart {
  const added = [...new Map(subcharts.map((one) => [`${one.chart.metadata.name}-${one.chart.metadata.version}`, one]))];
  const files = added.flatMap(([folder, one]) =>
    one.files.map(({ name, data }) => ({ name: `charts/${folder}/${name}`, data })),
  );
  return {
    chart: { ...parent.chart, subcharts: [...parent.chart.subcharts, ...added.map(([, one]) => one.chart)] },
    files: [...parent.files, ...files],
    problems: [...parent.problems, ...added.flatMap(([, one]) => one.problems)],
  };
}

function localFolder(chart: Chart, { repository }: Dependency): string | undefined {
  if (!repository.startsWith('file://')) return undefined;
  const folder = path.resolve(chart.location, repository.slice('file://'.length));
  const checkout = new Cache().treeAround(chart.location);
  if (checkout === undefined || isWithin(checkout, folder)) return folder;
  throw new KeelsonError('invalid-chart', `the dependency at ${repository} lies outside the chart's git repository`, {
    file: path.join(chart.location, 'Chart.yaml'),
    hint: 'a fetched chart may not read this machine; move the dependency into the repository, or publish it',
  });
}

async function fetchDependency(chart: Chart, dependency: Dependency, loading: Loading): Promise<CompleteChart> {
  const { name, repository } = dependency;
  const refuse = (fault: string, hint: string) =>
    new KeelsonError('missing-dependency', `the dependency ${name} of ${chart.metadata.name} ${fault}`, {
      file: path.join(chart.location, 'Chart.yaml'),
      hint,
    });
  if (!isFolder(chart.location)) throw refuse('is not in the archive', 'have the chart packaged with its dependencies');
  if (repository === '') throw refuse('is not in charts/', 'put it there, or give it a repository');
  if (/[/\\]/.test(name) || /^(@|alias:)(\.*$|.*[/\\])/.test(repository)) {
    throw refuse('has a path where a name belongs', 'for a folder, write its repository as file://PATH');
  }

  const range = dependency.version || '*';
  const pins = chart.locked?.filter((pin) => pin.name === name) ?? [];
  const folder = localFolder(chart, dependency);
  const pin = pins.find(({ version }) => version === range || isInRange(version, range));
  if (chart.locked && !pin && !folder) {
    throw refuse(`is wanted as ${range}, which the chart's lock file does not pin`, 'run `helm dependency update`');
  }
  // The flags of `RELEASE CHART` are filed under the chart's path. Helm uses them for its registries only.
  const { repositories = [] } = loading;
  const flags = repositories.find(({ url }) => url === chart.location);
  const isInRegistry = repository.startsWith('oci://');
  const ref = {
    ...refOf(dependency),
    version: pin?.version ?? range,
    isDependency: !pin,
    repositories: flags && isInRegistry ? [{ ...flags, url: repository }] : repositories,
  };
  const withoutFlags = flags && !isInRegistry && !folder ? flagsNotUsed(dependency) : undefined;
  if (folder && !isFolder(folder)) throw refuse(`is not at ${folder}`, 'correct its repository');
  const fetch = () =>
    loading.fetcher.chart(ref).catch((error) => {
      if (!withoutFlags || !(error instanceof KeelsonError)) throw error;
      throw new KeelsonError(error.code, `${error.message}\n${withoutFlags.message}`, {
        hint: withoutFlags.hint,
        cause: error,
      });
    });
  const loaded = await loadComplete(folder ?? (await fetch()).path, loading);
  const found = loaded.chart.metadata;
  if (found.name !== name || (dependency.version !== '' && !fulfils(loaded.chart, dependency))) {
    throw refuse(`is wanted as ${range}, but is ${found.name} ${found.version}`, 'correct its name or version');
  }
  return withoutFlags ? { ...loaded, problems: [...loaded.problems, withoutFlags] } : loaded;
}

function flagsNotUsed({ name }: Dependency): Problem {
  return {
    severity: 'notice',
    code: 'ignored-flag',
    message: `as in Helm, the flags for credentials and TLS do not reach the dependency ${name}, which is not in a registry`,
    hint: 'give them to `helm repo add` for its repository',
  };
}

function refOf({ name, repository }: Dependency): ChartRef {
  const known = /^(?:@|alias:)(.*)/.exec(repository)?.[1];
  if (known !== undefined) return { chart: `${known}/${name}` };
  return repository.startsWith('oci://')
    ? { chart: `${repository.replace(/\/$/, '')}/${name}` }
    : { chart: name, repo: repository };
}

/**
 * Like Helm, keelson renders the copy in charts/, even if it is outdated. Users of tools that rebuild that folder on
 * each run may not expect this, so they get a warning.
 */
async function findStaleCopy(chart: Chart, dependency: Dependency): Promise<Problem[]> {
  const warn = (fault: string): Problem[] => [
    {
      severity: 'warning',
      code: 'stale-dependency',
      message: `the copy of ${dependency.name} in charts/ ${fault}`,
      hint: 'delete the copy, so that the dependency is fetched, or run `helm dependency update`',
      file: path.join(chart.location, 'Chart.yaml'),
    },
  ];
  if (!isFolder(chart.location) || dependency.repository === '') return [];
  const copy = chart.subcharts.find((subchart) => fulfils(subchart, dependency));
  if (!copy) {
    return dependency.version
      ? warn(`is not version ${dependency.version}, so its alias and condition are ignored`)
      : [];
  }
  const folder = localFolder(chart, dependency);
  if (!folder || !isFolder(folder) || !copy.location.endsWith('.tgz')) return [];
  const contentOf = ({ templates, values }: Chart) =>
    JSON.stringify([values, templates.map((file) => file.name + textOf(file)).sort()]);
  const original = await buildChart(await readChartFiles(folder), folder);
  return contentOf(original) === contentOf(copy) ? [] : warn(`differs from ${folder}`);
}

async function addDependencies(
  parent: CompleteChart,
  refs: NonNullable<ChartSource['dependencies']>,
  loading: Loading,
): Promise<CompleteChart> {
  // These are not in the parent's Chart.yaml, so one of them may be the parent's own chart without making a cycle.
  const inner = { ...loading, isSubchart: true };
  const added = await Promise.all(
    refs.map(async (ref) =>
      loadComplete((await loading.fetcher.chart({ repositories: loading.repositories, ...ref })).path, inner),
    ),
  );
  const entries = added.map(({ chart: { metadata } }, index): Dependency => {
    const { name, version } = metadata;
    const alias = refs[index]?.alias ?? '';
    // As in helmfile, an added dependency can be switched off by its values.
    const condition = `${alias || name}.enabled`;
    return { name, version, alias, repository: '', condition, tags: [], enabled: false, importValues: [] };
  });
  const { chart, files, problems } = withSubcharts(parent, added);
  const metadata = metadataToJson({
    ...chart.metadata,
    dependencies: [...(chart.metadata.dependencies ?? []), ...entries],
  });
  const rewritten = withExtraFiles(
    files.filter(({ name }) => name !== 'requirements.yaml'),
    [{ name: 'Chart.yaml', data: Buffer.from(JSON.stringify(metadata)) }],
  );
  return { chart: await buildChart(rewritten, chart.location), files: rewritten, problems };
}
