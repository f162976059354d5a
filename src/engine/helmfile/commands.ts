import { KeelsonError } from '../../core/errors.js';
import { formatState } from '../../helmfile/commands/build.js';
import { formatEnvironments } from '../../helmfile/commands/print-env.js';
import { listRepositories } from '../../helmfile/commands/repos.js';
import { formatDag } from '../../helmfile/commands/show-dag.js';
import { valuesFiles, type WriteValuesOptions } from '../../helmfile/commands/write-values.js';
import { type HelmfileProject, projectOf } from '../../helmfile/read/project.js';
import { deferCleanupHooks, prepareStack, runPrepareHooks } from '../hooks/command-hooks.js';
import { writeOutputFile } from '../render/render-files.js';
import { inRun, type Run } from '../runtime/run.js';
import { type LoadedStack, requireSelection, runtimeOf } from '../runtime/runtime.js';

/** As `helmfile build`. */
export function buildState(stack: LoadedStack, options: { embedValues?: boolean }): Promise<string> {
  return onHelmfiles(stack, { command: 'build', instead: 'list' }, async (projects, run) => {
    await runPrepareHooks(run.runtime.selected, 'build', run);
    return (await Promise.all(projects.map((project) => formatState(project, options)))).join('');
  });
}

/** As `helmfile print-env`. */
export function printEnv(stack: LoadedStack, format: 'yaml' | 'json'): Promise<string> {
  return onHelmfiles(stack, { command: 'print-env', instead: 'values RELEASE' }, async (projects) =>
    formatEnvironments(projects, format),
  );
}

/** As `helmfile show-dag`. */
export function showDag(stack: LoadedStack): Promise<string> {
  return onHelmfiles(stack, { command: 'show-dag', instead: 'list' }, async (projects, run) => {
    await runPrepareHooks(requireSelection(run.runtime), 'show-dag', run);
    return projects.map(formatDag).join('');
  });
}

/** As `helmfile write-values`. Gives the files that it wrote. */
export function writeValues(stack: LoadedStack, options: WriteValuesOptions): Promise<string[]> {
  return onHelmfiles(stack, { command: 'write-values', instead: 'values RELEASE' }, async (_projects, run) => {
    const releases = requireSelection(run.runtime).filter(({ installed }) => installed);
    await prepareStack('write-values', run);
    deferCleanupHooks(releases, 'write-values', run);
    const files = await valuesFiles(releases, options);
    for (const { file, text } of files) writeOutputFile(file, text);
    return files.map(({ file }) => file);
  });
}

export function repositories(stack: LoadedStack): Promise<{ name: string; url: string }[]> {
  return onHelmfiles(stack, { command: 'repos', instead: 'list' }, async (projects, { runtime }) =>
    listRepositories(projects).map(({ name, url }) => ({ name, url: runtime.secrets.maskText(url) })),
  );
}

function onHelmfiles<T>(
  stack: LoadedStack,
  { command, instead }: { command: string; instead: string },
  body: (projects: HelmfileProject[], run: Run) => Promise<T>,
): Promise<T> {
  return inRun(runtimeOf(stack), {}, (run) => {
    const { helmfiles, file, problems } = run.runtime.stack;
    const hint = `try \`keelson ${instead}\``;
    if (helmfiles.length === 0) {
      throw new KeelsonError('needs-helmfile', `\`${command}\` works on a helmfile only`, {
        hint: `name one with -f, or ${hint}`,
      });
    }
    if (helmfiles[0]?.file !== file) {
      const message = `\`${command}\` covers only the helmfiles, without the releases and edits that the stack file adds`;
      problems.push({ severity: 'notice', code: 'needs-helmfile', message, hint: `for the whole stack, ${hint}` });
    }
    return body(helmfiles.map(projectOf), run);
  });
}
