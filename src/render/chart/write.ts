import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { stringAt } from '../../core/data/json.js';
import { attempt, KeelsonError } from '../../core/errors.js';
import type { ChartFile } from '../../core/model/release.js';
import { fileUnwritable } from '../../core/system/file-unwritable.js';
import { isFolder, isWithin } from '../../core/system/folders.js';
import { readTextFile } from '../../core/system/text-file.js';
import { parseYaml } from '../../yaml/index.js';

/** A chart, and the folder that is to hold its files. */
export interface ChartCopy {
  name: string;
  files: ChartFile[];
  /** The chart's address or path. */
  from: string;
  folder: string;
}

const HINT = 'choose another --output-dir or --output-dir-template';

/**
 * Writes each chart to its folder, and gives the folders. An earlier copy is replaced whole, since a template that was
 * left over would still render. Nothing else is replaced, least of all one of `localCharts`.
 */
export function writeCharts(copies: ChartCopy[], localCharts: string[]): string[] {
  const byFolder = new Map<string, ChartCopy>();
  for (const copy of copies.filter(({ from, folder }) => from !== folder)) {
    const other = [...byFolder.values()].find(({ folder }) => overlap(folder, copy.folder));
    if (other && !(other.folder === copy.folder && isDeepStrictEqual(other.files, copy.files))) {
      throw new KeelsonError('file-exists', `two different charts would be written to ${copy.folder}`, { hint: HINT });
    }
    checkReplaceable(copy, localCharts);
    byFolder.set(copy.folder, copy);
  }
  for (const copy of byFolder.values()) replaceFolder(copy);
  return [...byFolder.keys()];
}

function checkReplaceable({ folder, name }: ChartCopy, localCharts: string[]): void {
  const refuse = (fault: string) =>
    new KeelsonError('file-exists', `cannot write the chart ${name} to ${folder}: ${fault}`, { hint: HINT });
  const local = localCharts.find((chart) => overlap(realPathOf(chart), realPathOf(folder)));
  if (local !== undefined) throw refuse(`that would change the stack's own chart ${local}`);
  if (!existsSync(folder) || (isFolder(folder) && readdirSync(folder).length === 0)) return;
  const metadata = attempt(() => parseYaml(readTextFile(path.join(folder, 'Chart.yaml'), 'chart file')));
  if (stringAt(metadata, 'name') !== name) throw refuse('something else is there');
}

/** The files are written beside the folder first, so that a failure leaves the earlier copy. */
function replaceFolder({ folder, files }: ChartCopy): void {
  let scratch: string | undefined;
  try {
    mkdirSync(path.dirname(folder), { recursive: true });
    scratch = mkdtempSync(`${folder}.tmp-`);
    const draft = path.join(scratch, 'chart');
    for (const { name, data } of files) {
      mkdirSync(path.dirname(path.join(draft, name)), { recursive: true });
      writeFileSync(path.join(draft, name), data);
    }
    rmSync(folder, { recursive: true, force: true });
    renameSync(draft, folder);
  } catch (cause) {
    throw fileUnwritable(folder, cause);
  } finally {
    if (scratch) rmSync(scratch, { recursive: true, force: true });
  }
}

function overlap(a: string, b: string): boolean {
  return isWithin(a, b) || isWithin(b, a);
}

function realPathOf(location: string): string {
  return existsSync(location) ? realpathSync(location) : location;
}
