import { tryProgram } from '../../src/core/system/program.js';
import { programs } from '../../test/support/programs.js';
import type { Command } from './measure.js';
import type { BenchStack } from './stacks.js';
import { environment } from './workspace.js';

/** `file` is the bundled command. It gets no PATH, so it cannot lean on Helm. */
export function keelsonCommand(file: string, args: string[], stack?: BenchStack): Command {
  return { label: `keelson ${args[0]}`, argv: [process.execPath, file, ...args], cwd: stack?.cwd, env: { PATH: '' } };
}

/** The charts hold their dependencies already, so helmfile is spared `helm dependency build`. */
export function helmfileCommand(verb: 'template' | 'diff' | 'sync', { cwd }: BenchStack): Command {
  return { label: `helmfile ${verb}`, argv: ['helmfile', verb, '--skip-deps'], cwd };
}

export function templateIntoDiff({ releases }: BenchStack): Command {
  // kubectl ends with 1 where it finds a difference, as it does in each generated password.
  const pipeline = 'helm template "$0" "$1" -n "$0" | kubectl diff -n "$0" -f -; test $? -le 1';
  return {
    label: 'helm template | kubectl diff',
    argv: ['xargs', '-0', '-n', '2', '-P', '2', 'sh', '-c', pipeline],
    input: releases.map(({ name, chart }) => `${name}\0${chart}\0`).join(''),
  };
}

export async function hasHelmDiff(): Promise<boolean> {
  return (await tryProgram(programs.helm4, ['diff', 'version'], { env: environment })).exitCode === 0;
}
