import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { KeelsonError, messageOf, systemCodeOf } from '../../core/errors.js';
import type { ChartFile } from '../../core/release.js';
import { readBytes, readTextFile } from '../../core/text-file.js';
import { parseHelmignore } from './helmignore.js';

/** Helm's own limits, so that it can still load whatever we can. */
export const MAX_CHART_FILE_BYTES = 5 * 1024 * 1024;
export const MAX_CHART_BYTES = 100 * 1024 * 1024;

/** Counts what a chart unpacks to, the archives inside it included. */
export class SizeBudget {
  private remaining = MAX_CHART_BYTES;

  spend(bytes: number, name: string, chart: string): void {
    this.remaining -= bytes;
    if (bytes > MAX_CHART_FILE_BYTES) throw tooLarge(`${name} is larger than`, MAX_CHART_FILE_BYTES, chart);
    if (this.remaining < 0) throw tooLarge('the chart is larger than', MAX_CHART_BYTES, chart);
  }
}

function tooLarge(subject: string, limit: number, file: string): KeelsonError {
  return new KeelsonError('chart-too-large', `${subject} the ${limit / 2 ** 20} MiB that Helm allows`, {
    file,
    hint: 'list what the chart does not need in its .helmignore',
  });
}

export function isFolder(location: string): boolean {
  return statSync(location, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** The files of a chart's folder or archive, by their paths within it. */
export async function readChartFiles(location: string): Promise<ChartFile[]> {
  if (!isFolder(location)) return unpackChart(readBytes(location, 'chart'), location, new SizeBudget());
  if (!existsSync(path.join(location, 'Chart.yaml'))) throw notAChart(location);
  try {
    return readFolder(location);
  } catch (cause) {
    if (cause instanceof KeelsonError || !systemCodeOf(cause)) throw cause;
    throw new KeelsonError('file-unreadable', `cannot read the chart ${location}: ${messageOf(cause)}`, {
      hint: 'check its permissions and symbolic links',
      cause,
    });
  }
}

export function notAChart(location: string): KeelsonError {
  return new KeelsonError('invalid-chart', `${location} has no Chart.yaml`, {
    hint: 'name the folder that holds Chart.yaml; under charts/, a name that starts with _ or . is passed over',
  });
}

function readFolder(root: string): ChartFile[] {
  const ignoreFile = path.join(root, '.helmignore');
  const ignores = parseHelmignore(existsSync(ignoreFile) ? readTextFile(ignoreFile, 'file') : '', ignoreFile);
  const budget = new SizeBudget();
  const files: ChartFile[] = [];
  const walk = (folder: string, prefix: string, linked: string[]): void => {
    const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    for (const entry of entries) {
      const [file, name] = [path.join(folder, entry.name), prefix + entry.name];
      const kind = entry.isSymbolicLink() ? statSync(file) : entry;
      if (ignores(name, kind.isDirectory())) continue;
      if (kind.isFile()) {
        budget.spend(statSync(file).size, name, root);
        files.push({ name, data: withoutByteOrderMark(readFileSync(file)) });
        continue;
      }
      const target = entry.isSymbolicLink() ? [realpathSync(file)] : [];
      if (!kind.isDirectory() || target.some((real) => linked.includes(real))) {
        const fault = kind.isDirectory() ? 'links back to a folder above it' : 'is not a regular file';
        throw new KeelsonError('invalid-chart', `${file} ${fault}`, { hint: 'remove it, or list it in .helmignore' });
      }
      walk(file, `${name}/`, [...linked, ...target]);
    }
  };
  walk(root, '', [realpathSync(root)]);
  return files;
}

/** Unpacks in memory; nothing is written. */
export async function unpackChart(archive: Uint8Array, location: string, budget: SizeBudget): Promise<ChartFile[]> {
  const { readArchive } = await import('../../fetch/archive.js');
  return readArchive(archive, location).map((entry) => {
    const name = insideChart(entry.name.split('/').slice(1).join('/'));
    if (name === undefined) {
      throw new KeelsonError(
        'invalid-chart',
        `${location} holds ${entry.name}, which lies outside the chart's folder`,
        {
          hint: 'have it packaged anew with `helm package`',
        },
      );
    }
    budget.spend(entry.data.length, name, location);
    return { name, data: withoutByteOrderMark(entry.data) };
  });
}

/** The plain form of a relative path, or `undefined` if it leads out of the chart. */
export function insideChart(name: string): string | undefined {
  const plain = path.posix.normalize(name.replaceAll('\\', '/'));
  return /^(\.$|\.\.|\/|[a-zA-Z]:\/)/.test(plain) ? undefined : plain;
}

function withoutByteOrderMark(data: Uint8Array): Uint8Array {
  return data[0] === 0xef && data[1] === 0xbb && data[2] === 0xbf ? data.subarray(3) : data;
}

export function textOf({ data }: Pick<ChartFile, 'data'>): string {
  return Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString();
}
