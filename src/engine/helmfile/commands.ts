import { KeelsonError } from '../../core/errors.js';
import { formatState } from '../../helmfile/commands/build.js';
import { listRepositories } from '../../helmfile/commands/repos.js';
import { formatDag } from '../../helmfile/commands/show-dag.js';
import { valuesFiles, type WriteValuesOptions } from '../../helmfile/commands/write-values.js';
import { type HelmfileProject, helmfileOf } from '../../helmfile/read/project.js';
import { deferCleanupHooks, prepareStack, runPrepareHooks } from '../hooks/command-hooks.js';
import { writeOutputFile } from '../render/render-files.js';
import { inRun, type Run } from '../runtime/run.js';
import { type LoadedStack, requireSelection, runtimeOf } from '../runtime/runtime.js';

/** As `helmfile build`. */
export function buildState(stack: LoadedStack, options: { embedValues?: boolean }): Promise<string> {
  return onHelmfile(stack, { command: 'build', instead: 'list' }, async (helmfile, run) => {
    await runPrepareHooks(run.runtime.selected, 'build', run);
    return formatState(helmfile, options);
  });
}

/** As `helmfile show-dag`. */
export function showDag(stack: LoadedStack): Promise<string> {
  return onHelmfile(stack, { command: 'show-dag', instead: 'list' }, async (helmfile, run) => {
    await runPrepareHooks(requireSelection(run.runtime), 'show-dag', run);
    return formatDag(helmfile);
  });
}

/** As `helmfile write-values`. Gives the files that it wrote. */
export function writeValues(stack: LoadedStack, options: WriteValuesOptions): Promise<string[]> {
  return onHelmfile(stack, { command: 'write-values', instead: 'values RELEASE' }, async (helmfile, run) => {
    const releases = requireSelection(run.runtime).filter(({ installed }) => installed);
    await prepareStack('write-values', run);
    deferCleanupHooks(releases, 'write-values', run);
    const files = await valuesFiles(helmfile, releases, options);
    for (const { file, text } of files) writeOutputFile(file, text);
    return files.map(({ file }) => file);
  });
}

export function repositories(stack: LoadedStack): Promise<{ name: string; url: string }[]> {
  return onHelmfile(stack, { command: 'repos', instead: 'list' }, async (helmfile, { runtime }) =>
    listRepositories(helmfile).map(({ name, url }) => ({ name, url: runtime.secrets.maskText(url) })),
  );
}

function onHelmfile<T>(
  stack: LoadedStack,
  { command, instead }: { command: string; instead: string },
  body: (helmfile: HelmfileProject, run: Run) => Promise<T>,
): Promise<T> {
  return inRun(runtimeOf(stack), {}, (run) => {
    const helmfile = helmfileOf(run.runtime.stack);
    if (helmfile) return body(helmfile, run);
    throw new KeelsonError('needs-helmfile', `\`${command}\` works on a helmfile only`, {
      hint: `name one with -f, or try \`keelson ${instead}\``,
    });
  });
}
