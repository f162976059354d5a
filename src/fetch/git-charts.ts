import { existsSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { getAt, stringAt } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import { readTextFile } from '../core/system/text-file.js';
import { suggest } from '../core/text/suggest.js';
import { parseYaml } from '../yaml/index.js';
import type { FetchedChart } from './types.js';
import { ANY_VERSION, pickVersion } from './versions.js';

interface FolderChart {
  path: string;
  name: string;
  version: string;
}

/**
 * Finds a chart in a folder that serves as a repository. As in helm-git, it is the folder itself or a direct subfolder.
 */
export function findChartIn(folder: string, wanted: { name: string; version?: string; shownAs: string }): FetchedChart {
  const { name, version = ANY_VERSION, shownAs } = wanted;
  const inside = statSync(folder).isDirectory() ? readdirSync(folder).sort() : [];
  const charts = [folder, ...inside.map((entry) => path.join(folder, entry))].flatMap(chartAt);
  const named = charts.filter((chart) => chart.name === name);
  const versions = named.map((chart) => chart.version);
  const picked = named.length > 0 ? pickVersion(versions, version, name) : undefined;
  const found = named.find((chart) => chart.version === picked);
  if (found) return { path: found.path, version: found.version };
  const names = charts.map((chart) => chart.name);
  throw new KeelsonError('chart-not-found', `${shownAs} has no chart named ${name}`, {
    hint: names.length > 0 ? suggest(name, names) : 'point the address at the folder that holds the charts',
  });
}

function chartAt(folder: string): FolderChart[] {
  const file = path.join(folder, 'Chart.yaml');
  if (!existsSync(file)) return [];
  const metadata = parseYaml(readTextFile(file, 'chart file'), { file });
  return [{ path: folder, name: stringAt(metadata, 'name') ?? '', version: String(getAt(metadata, 'version')) }];
}
