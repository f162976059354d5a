import { buildState, printEnv, repositories, showDag, writeValues } from '../../engine/helmfile/commands.js';
import { loadProblems } from '../../engine/helmfile/list.js';
import type { LoadedStack } from '../../engine/runtime/runtime.js';
import { printable, printableLine } from '../../report/printable.js';
import { count } from '../../report/words.js';
import { readChoice } from '../flag-readers.js';
import { optionsForHelmfile } from '../helmfile-flags.js';
import { EXIT, type Invocation } from '../invocation.js';
import { withStack } from '../with-stack.js';

export function buildCommand(call: Invocation): Promise<number> {
  const embedValues = call.flags['embed-values'];
  return onHelmfile(call, async (stack) => call.terminal.result(await buildState(stack, { embedValues })));
}

export function printEnvCommand(call: Invocation): Promise<number> {
  const format = readChoice('output', call.flags.output, ['yaml', 'json']) ?? 'yaml';
  return onHelmfile(call, async (stack) => call.terminal.result(await printEnv(stack, format)));
}

export function showDagCommand(call: Invocation): Promise<number> {
  return onHelmfile(call, async (stack) => call.terminal.result(printable(await showDag(stack))));
}

export function writeValuesCommand(call: Invocation): Promise<number> {
  const extraFiles = (helmfile: string) => optionsForHelmfile(call)(helmfile).values;
  const options = { template: call.flags['output-file-template'], extraFiles };
  return onHelmfile(call, async (stack) => {
    for (const file of await writeValues(stack, options)) call.terminal.say(printableLine(`Wrote ${file}`));
  });
}

export async function fetchCommand(call: Invocation): Promise<number> {
  const { fetchCharts } = await import('../../engine/helmfile/fetch.js');
  const { flags, terminal } = call;
  const options = {
    outputDir: flags['output-dir'],
    outputDirTemplate: flags['output-dir-template'],
    writeOutput: flags['write-output'],
  };
  return onHelmfile(call, async (stack) => {
    const { releases, folders, helmfile } = await fetchCharts(stack, options);
    for (const folder of folders) terminal.say(printableLine(`Wrote ${folder}`));
    terminal.say(`Fetched the charts of ${count(releases, 'release')}.`);
    if (helmfile) terminal.result(helmfile);
  });
}

export function reposCommand(call: Invocation): Promise<number> {
  return onHelmfile(call, async (stack) => {
    call.terminal.table([['NAME', 'URL'], ...(await repositories(stack)).map(({ name, url }) => [name, url])]);
    const message = "nothing was added to Helm: keelson reads a helmfile's repositories when it needs them";
    call.terminal.problems([{ severity: 'notice', code: 'nothing-to-do', message }]);
  });
}

function onHelmfile(call: Invocation, body: (stack: LoadedStack) => Promise<void>): Promise<number> {
  return withStack(call, async (stack) => {
    await body(stack);
    call.terminal.problems(await loadProblems(stack));
    return EXIT.done;
  });
}
