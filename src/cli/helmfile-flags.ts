import { existsSync } from 'node:fs';
import path from 'node:path';
import { memoize } from '../core/memo.js';
import type { Problem } from '../core/problem.js';
import type { LoadOptions } from '../engine/runtime/options.js';
import { type LoadedStack, runtimeOf } from '../engine/runtime/runtime.js';
import type { FlagName, Flags } from './flags.js';
import type { Invocation } from './invocation.js';
import { loadOptions } from './load-options.js';

/** helmfile treats `=false` on these flags as leaving them out, so they never override a release's `true`. */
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

/** The options that helmfile reads its own way. They hold for a helmfile's releases, also within a stack file. */
export function optionsForHelmfile(call: Invocation): NonNullable<LoadOptions['forHelmfile']> {
  return memoize((file) => {
    const { includeNeeds, settings, values } = loadOptions(asHelmfileReads(call, file));
    return { includeNeeds, settings, values };
  });
}

/** Notices about the flags that do not do for the selected releases of a helmfile what they do for others. */
export async function helmfileFlagNotices(call: Invocation, stack: LoadedStack): Promise<Problem[]> {
  const { selected } = await runtimeOf(stack);
  return ignoresNoHooks(call) && selected.some(({ fromHelmfile }) => fromHelmfile) ? [HOOKS_STILL_RUN] : [];
}

function asHelmfileReads(call: Invocation, file: string): Flags {
  const flags = { ...call.flags, values: call.flags.values?.map((name) => besideHelmfile(name, file)) };
  for (const name of ONLY_TURN_ON) flags[name] ||= undefined;
  // Its help says otherwise, but helmfile includes indirect needs with either flag.
  if (flags['include-needs']) flags['include-transitive-needs'] = true;
  if (ignoresNoHooks(call)) flags['no-hooks'] = undefined;
  return flags;
}

function ignoresNoHooks({ command, flags }: Invocation): boolean {
  return flags['no-hooks'] === true && PLANNING_COMMANDS.includes(command);
}

const HOOKS_STILL_RUN: Problem = {
  severity: 'notice',
  code: 'ignored-flag',
  message:
    '--no-hooks has no effect on the releases of a helmfile: there it only hides chart hooks from the diff, and they still run',
  hint: 'to skip them, pass --args=--no-hooks',
};

/** helmfile changes to its file's folder before it reads `--values`. If the file is not there, the name is kept. */
function besideHelmfile(name: string, helmfile: string): string {
  const beside = path.resolve(path.dirname(helmfile), name);
  return existsSync(beside) ? beside : name;
}
