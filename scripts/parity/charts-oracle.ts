import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { sha256 } from '../../src/core/sha256.js';
import { type ProgramResult, tryProgram } from '../../src/core/system/program.js';
import { programs } from '../../test/support/programs.js';

export interface ChartCase {
  name: string;
  chart: string;
  values: string | null;
}

/** What Helm printed for a case on its `run`th try. */
export async function askHelm({ chart, values }: ChartCase, run: number, cache: string): Promise<ProgramResult> {
  const args = ['template', 'rel', chart, '--namespace', 'ns', ...(values ? ['--values', values] : [])];
  const file = path.join(cache, 'helm', `${sha256(args.join('\0'))}-${run}.json`);
  if (existsSync(file)) return JSON.parse(readFileSync(file, 'utf8'));
  const result = await tryProgram(programs.helm4, args);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(result));
  return result;
}

function documentsOf(output: string): string[][] {
  return output.split(/^---\n(?=# Source: )/m).map((document) => document.trim().split('\n'));
}

/**
 * The first line at which ours differs from Helm's `first` run, document by document. Where Helm's `second` run
 * differs too, the line is masked from the word at which it does.
 */
export function firstDifference(ours: string, first: string, second: string): string | undefined {
  const [mine, theirs, again] = [documentsOf(ours), documentsOf(first), documentsOf(second)];
  for (let index = 0; index < Math.max(mine.length, theirs.length); index++) {
    const [our = [], their = [], other = []] = [mine[index], theirs[index], again[index]];
    for (let at = 0; at < Math.max(our.length, their.length); at++) {
      if (our[at] === their[at] || isMasked(our[at], their[at], other[at])) continue;
      return `${their[0] ?? our[0]}, line ${at}\n  keelson: ${our[at]?.slice(0, 200)}\n  helm:    ${their[at]?.slice(0, 200)}`;
    }
  }
  return undefined;
}

function isMasked(ours?: string, first?: string, second?: string): boolean {
  if (ours === undefined || first === undefined || second === undefined || first === second) return false;
  let same = 0;
  while (first[same] === second[same]) same++;
  return ours.startsWith(first.slice(0, same).replace(/\S*$/, ''));
}
