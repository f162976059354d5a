import { readFileSync } from 'node:fs';
import path from 'node:path';
import { isJsonObject, type Json, jsonEqual, stringAt } from '../../src/core/data/json.js';
import { messageOf } from '../../src/core/errors.js';
import { listReleases } from '../../src/helmfile/commands/list.js';
import { valuesFiles } from '../../src/helmfile/commands/write-values.js';
import { parseHelmfileYaml, parseYamlDocuments } from '../../src/yaml/index.js';
import { loadLikeHelmfile } from './helmfile-keelson.js';
import { askHelmfile, commandOf, type HelmfileAnswers, type HelmfileCase, scratchFolder } from './helmfile-oracle.js';

/** How old a cached answer of helmfile may be. */
const CLOCK_SECONDS = 30 * 24 * 3600;

interface HelmfileParityOptions {
  /** A JSON file with `cases`. */
  cases: string;
  /** The folder in which the projects are checked out. */
  projects: string;
  /** For scratch copies and helmfile's answers. Empty it when helmfile or a project changes. */
  cache: string;
  /** Only the cases whose name holds this. */
  only?: string;
}

interface Totals {
  releases: number;
  valuesFiles: number;
  objects: number;
}

/** Compares `list`, `write-values` and `template` with helmfile's, prints a line a case, and says whether all agree. */
export async function compareHelmfiles(options: HelmfileParityOptions): Promise<boolean> {
  const { cases }: { cases: HelmfileCase[] } = JSON.parse(readFileSync(options.cases, 'utf8'));
  const counts = { same: 0, different: 0 };
  const totals: Totals = { releases: 0, valuesFiles: 0, objects: 0 };
  for (const testCase of cases) {
    const name = `${path.posix.join(testCase.repo, testCase.subfolder, testCase.file ?? '')} (${testCase.environment})`;
    if (!name.includes(options.only ?? '')) continue;
    const cwd = scratchFolder(testCase, options);
    const expected = await askHelmfile(testCase, cwd, options.cache);
    const started = performance.now();
    const differences = await withVariables(testCase.env, () => compareCase(testCase, cwd, expected, totals)).catch(
      (error: unknown) => [messageOf(error)],
    );
    const outcome = differences.length > 0 ? 'different' : 'same';
    counts[outcome]++;
    console.log(`${outcome.padEnd(9)} ${name} ${Math.round(performance.now() - started)} ms`);
    for (const difference of differences.slice(0, 10)) console.log(`  ${difference}`);
  }
  console.log(`helmfile: ${counts.same} same, ${counts.different} different`);
  console.log(`compared: ${totals.releases} releases, ${totals.valuesFiles} values files, ${totals.objects} objects`);
  return counts.different === 0;
}

async function withVariables<T>(variables: Record<string, string>, run: () => Promise<T>): Promise<T> {
  const before = process.env;
  process.env = { ...before, ...variables };
  try {
    return await run();
  } finally {
    process.env = before;
  }
}

async function compareCase(testCase: HelmfileCase, cwd: string, expected: HelmfileAnswers, totals: Totals) {
  const load = (verb: string) => loadLikeHelmfile(commandOf(testCase, verb)?.argv.slice(1) ?? [], cwd);
  const differences: string[] = [];
  if (expected.list) {
    const theirs = JSON.parse(expected.list);
    const ours = JSON.parse(JSON.stringify(listReleases((await load('list')).project)));
    differences.push(...compare(ours, theirs, theirs, 'list'));
    totals.releases += theirs.length;
  }
  if (expected.values) {
    const { releases, flags } = await load('write-values');
    const files = await valuesFiles(releases, { template: flags['output-file-template'] });
    const ours = valuesByFile(files.map(({ file, text }) => [path.basename(file), text]));
    const theirs = valuesByFile(Object.entries(expected.values));
    differences.push(...compare(ours, theirs, theirs, 'values'));
    totals.valuesFiles += files.length;
  }
  if (expected.template) {
    const [theirs = {}, again = theirs] = expected.template.map(objectsByKey);
    differences.push(...compare(objectsByKey(await (await load('template')).template()), theirs, again, 'objects'));
    totals.objects += Object.values(theirs).flat().length;
  }
  return differences;
}

function valuesByFile(files: [name: string, text: string][]): Record<string, Json> {
  return Object.fromEntries(files.map(([name, text]) => [name, parseHelmfileYaml(withoutClock(text))]));
}

/** helmfile prints releases in the order of their needs, so order does not count. */
export function objectsByKey(manifest: string): Record<string, Json[]> {
  const byKey: Record<string, Json[]> = {};
  for (const document of parseYamlDocuments(withoutClock(manifest)).filter(Boolean)) {
    const key = [['kind'], ['metadata', 'namespace'], ['metadata', 'name']]
      .map((keys) => stringAt(document, ...keys))
      .join('/');
    byKey[key] = [...(byKey[key] ?? []), document];
  }
  return byKey;
}

/** Some projects put `now | unixEpoch` into values and names. */
function withoutClock(text: string): string {
  return text.replace(/\b\d{10}\b/g, (digits) =>
    Math.abs(Date.now() / 1000 - Number(digits)) < CLOCK_SECONDS ? 'now' : digits,
  );
}

/** The paths at which ours differs. Where two runs of helmfile differ, the value is generated, and any will do. */
function compare(ours: Json | undefined, theirs: Json | undefined, again: Json | undefined, at: string): string[] {
  if (jsonEqual(ours, theirs)) return [];
  if (Array.isArray(ours) && Array.isArray(theirs) && Array.isArray(again)) {
    const longer = ours.length > theirs.length ? ours : theirs;
    return longer.flatMap((_, index) => compare(ours[index], theirs[index], again[index], `${at} › ${index}`));
  }
  if (isJsonObject(ours) && isJsonObject(theirs) && isJsonObject(again)) {
    const keys = [...new Set([...Object.keys(ours), ...Object.keys(theirs)])];
    return keys.flatMap((key) => compare(ours[key], theirs[key], again[key], `${at} › ${key}`));
  }
  if (typeof ours === typeof theirs && !jsonEqual(theirs, again)) return [];
  const show = (value: Json | undefined) => JSON.stringify(value)?.slice(0, 200) ?? 'nothing';
  return [`${at}: keelson has ${show(ours)}, helmfile ${show(theirs)}`];
}
