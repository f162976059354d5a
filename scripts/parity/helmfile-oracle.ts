import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { globSync } from 'tinyglobby';
import { sha256 } from '../../src/core/sha256.js';
import { runProgram } from '../../src/core/system/program.js';

/** One project and environment, with the helmfile commands that work on it offline. */
export interface HelmfileCase {
  /** As `owner/name`; it is checked out in a folder named `owner+name`. */
  repo: string;
  commit: string;
  subfolder: string;
  file?: string;
  environment: string;
  env: Record<string, string>;
  commands: { argv: string[]; deterministic?: boolean }[];
}

/** What helmfile answered. `template` holds two runs where the output has generated values. */
export interface HelmfileAnswers {
  list?: string;
  values?: Record<string, string>;
  template?: string[];
}

export function commandOf(testCase: HelmfileCase, verb: string): HelmfileCase['commands'][number] | undefined {
  return testCase.commands.find(({ argv }) => argv.includes(verb));
}

/** Where a case runs: a copy of its project, with `file://` dependencies laid into their charts. */
export function scratchFolder(
  testCase: HelmfileCase,
  { projects, cache }: { projects: string; cache: string },
): string {
  const name = testCase.repo.replace('/', '+');
  const copy = path.join(cache, name);
  if (!existsSync(copy)) {
    cpSync(path.join(projects, name), copy, { recursive: true, verbatimSymlinks: true });
    for (const file of globSync('**/Chart.yaml', { cwd: copy, absolute: true })) {
      for (const [, target = ''] of readFileSync(file, 'utf8').matchAll(/repository: "?file:\/\/([^"\s]+)/g)) {
        const from = path.resolve(path.dirname(file), target);
        const to = path.join(path.dirname(file), 'charts', path.basename(from));
        if (existsSync(from) && !existsSync(to)) cpSync(from, to, { recursive: true });
      }
    }
  }
  return path.join(copy, testCase.subfolder);
}

/** Runs helmfile, or recalls its answers: some projects take it most of a minute for each command. */
export async function askHelmfile(testCase: HelmfileCase, cwd: string, cache: string): Promise<HelmfileAnswers> {
  const kept = path.join(cache, `${sha256(JSON.stringify(testCase))}.json`);
  if (existsSync(kept)) return JSON.parse(readFileSync(kept, 'utf8'));

  mkdirSync(cache, { recursive: true });
  const out = mkdtempSync(path.join(cache, 'values-'));
  const env = { ...testCase.env, HELMFILE_UPGRADE_NOTICE_DISABLED: '1' };
  const run = ({ argv }: { argv: string[] }) => {
    const args = argv.slice(1).map((argument) => argument.replace('$OUT', out));
    return runProgram('helmfile', args, { cwd, env });
  };
  const [list, values, template] = ['list', 'write-values', 'template'].map((verb) => commandOf(testCase, verb));
  const answers: HelmfileAnswers = {};
  if (list) answers.list = await run(list);
  if (values) {
    await run(values);
    answers.values = Object.fromEntries(
      readdirSync(out).map((name) => [name, readFileSync(path.join(out, name), 'utf8')]),
    );
  }
  if (template) answers.template = [await run(template), ...(template.deterministic ? [] : [await run(template)])];
  writeFileSync(kept, JSON.stringify(answers));
  return answers;
}
