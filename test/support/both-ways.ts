// A helmfile must mean the same as the entry file and wrapped by `helmfile()`. These helpers run it both ways.
import path from 'node:path';
import { expect } from 'vitest';
import { loadLikeHelmfile } from '../../scripts/parity/helmfile-keelson.js';
import { Memo } from '../../src/core/memo.js';
import type { ProgramResult } from '../../src/core/system/program.js';
import { defineStack, helmfile } from '../../src/definition/authoring.js';
import { loadDefinition } from '../../src/definition/load.js';
import { findStackFile } from '../../src/stack/find-stack-file.js';
import type { LoadOptions, Stack } from '../../src/stack/model.js';
import { keelson } from './keelson.js';
import { stackFile } from './stack.js';
import { tempFolder } from './temp.js';

export type Variables = Record<string, string | undefined>;
export type Tool = (cwd: string, args: string[], env?: Variables) => Promise<ProgramResult>;

/** The command, run on the helmfile itself. */
export const plain: Tool = (cwd, args, env) => keelson(args, { cwd, env, withPrograms: true });

const stackFiles = new Memo<string>();

/** The same command, run on a stack file that wraps that helmfile. It is in another folder, where no path leads. */
export const wrapped: Tool = (cwd, args, env) => {
  const at = args.indexOf('-f');
  const { file } = findStackFile({ file: at < 0 ? env?.HELMFILE_FILE_PATH : args[at + 1], cwd });
  const entry = stackFiles.get(file, () => {
    const text = stackFile(`export default defineStack({ releases: [helmfile(${JSON.stringify({ file })})] });`);
    return path.join(tempFolder({ 'keelson.config.ts': text }), 'keelson.config.ts');
  });
  return plain(cwd, ['-f', entry, ...(at < 0 ? args : args.toSpliced(at, 2))], env);
};

/** For `test.each` and `describe.each`. */
export const BOTH_WAYS: [string, Tool][] = [
  ['plain', plain],
  ['wrapped', wrapped],
];

/** The `release` function changes nothing, but every release passes through the code that applies its edits. */
function loadWrapped(options: LoadOptions): Promise<Stack> {
  const releases = [helmfile({ file: findStackFile(options).file, release() {} })];
  return loadDefinition(defineStack({ releases }), { ...options, file: undefined });
}

/**
 * Loads a helmfile in this process, and checks that it gives the same stack, or the same error, when it is wrapped.
 * The result is that of the plain load. Its `template` renders both and compares them too.
 */
export async function loadBothWays(cwd: string, args: string[] = []) {
  const [loaded, other] = await sameOutcome(
    [() => loadLikeHelmfile(args, cwd), () => loadLikeHelmfile(args, cwd, loadWrapped)],
    async ({ stack, releases }) => ({ ...(await meaningOf(stack)), selected: releases.map(({ name }) => name) }),
  );
  async function template(): Promise<string> {
    const [text] = await sameOutcome([loaded.template, other.template], (output) => output);
    expect(other.stack.problems, 'wrapped').toEqual(loaded.stack.problems);
    return text;
  }
  return { ...loaded, template };
}

/** Runs the plain way and then the wrapped one. Gives both results, or throws the error that both gave. */
async function sameOutcome<T>(ways: (() => Promise<T>)[], describe: (result: T) => unknown): Promise<T[]> {
  const outcomes = [];
  for (const way of ways) outcomes.push(...(await Promise.allSettled([way()])));
  const [expected, actual] = await Promise.all(
    outcomes.map(({ value, reason }) => (reason ? { ...reason, message: reason.message } : describe(value))),
  );
  expect(actual, 'wrapped').toEqual(expected);
  if (outcomes[0].reason) throw outcomes[0].reason;
  return outcomes.map(({ value }) => value);
}

async function meaningOf({ releases, helmfiles, whyIncomplete, ...stack }: Stack) {
  const { environment, hasOtherEnvironments, contexts, problems } = stack;
  const declared = releases.map(({ fromHelmfile, source, settings, ...release }) => ({
    ...release,
    source: { ...source, declaredAs: undefined },
    // A stack file adds its own entries to these lists, so it makes them even where they are empty.
    settings: { readiness: [], dataKinds: [], manualManagers: [], ...settings },
    fromHelmfile: { ...fromHelmfile, helmfile: fromHelmfile.helmfile.file },
  }));
  const hooks = helmfiles.map((one) => one.hooks);
  const all = { environment, hasOtherEnvironments, contexts, problems, declared, hooks };
  return { ...JSON.parse(JSON.stringify(all)), incomplete: await whyIncomplete() };
}
