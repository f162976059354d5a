import { existsSync } from 'node:fs';
import path from 'node:path';
import { attempt } from '../core/errors.js';
import type { Problem } from '../core/problem.js';
import { findStackFile } from '../engine/load/stack-file.js';
import type { FlagName, Flags } from './flags.js';
import type { Invocation } from './invocation.js';

/** helmfile cannot tell `=false` from leaving these out, so they never overrule a release's `true`. */
const ONLY_TURN_ON = [
  'wait',
  'wait-for-jobs',
  'deleteWait',
  'skip-crds',
  'skip-schema-validation',
  'reuse-values',
  'no-hooks',
] as const satisfies FlagName[];

const PLANNING_COMMANDS = ['plan', 'apply', 'sync'];

/** The flags as helmfile would take them, where the stack is a helmfile and they mean something else there. */
export function flagsForStack({ command, flags: given, terminal }: Invocation): Flags {
  const file = helmfileOf(given);
  if (file === undefined) return given;
  const flags = { ...given, values: given.values?.map((name) => besideHelmfile(name, file)) };
  for (const name of ONLY_TURN_ON) flags[name] ||= undefined;
  // Whatever its help says, helmfile follows needs all the way with either flag.
  if (flags['include-needs']) flags['include-transitive-needs'] = true;
  if (flags['no-hooks'] && PLANNING_COMMANDS.includes(command)) {
    flags['no-hooks'] = undefined;
    terminal.problems([HOOKS_STILL_RUN]);
  }
  return flags;
}

const HOOKS_STILL_RUN: Problem = {
  severity: 'notice',
  code: 'ignored-flag',
  message: '--no-hooks has no effect: in helmfile it only hides chart hooks from the diff, and they still run',
  hint: 'to skip them, pass --args=--no-hooks',
};

function helmfileOf({ file }: Flags): string | undefined {
  // Where there is none to be found, loading says what is wrong.
  const found = attempt(() => findStackFile({ file, cwd: process.cwd() }));
  return found?.format === 'helmfile' ? found.file : undefined;
}

/** helmfile moves to its file's folder before it reads `--values`. */
function besideHelmfile(name: string, helmfile: string): string {
  const beside = path.resolve(path.dirname(helmfile), name);
  return existsSync(beside) ? beside : name;
}
