import type { Problem } from '../../core/problem.js';
import { formatReleaseTable, type ListedRelease, listReleases } from '../../helmfile/commands/list.js';
import { projectOf } from '../../helmfile/read/project.js';
import { prepareStack } from '../hooks/command-hooks.js';
import { inRun } from '../runtime/run.js';
import { type LoadedStack, presentProblems, requireSelection, runtimeOf } from '../runtime/runtime.js';

/**
 * The releases in the format of `helmfile list`, which scripts depend on. It is `undefined` for a stack file, even
 * one that wraps a helmfile: there a release may go to several clusters, and this format has no column for them.
 */
export function listHelmfile(
  stack: LoadedStack,
  { runHooks }: { runHooks: boolean },
): Promise<{ rows: ListedRelease[]; table: string } | undefined> {
  return inRun(runtimeOf(stack), {}, async (run) => {
    const { helmfiles, file } = run.runtime.stack;
    const helmfile = helmfiles.map(projectOf).find((project) => project.file === file);
    const mask = (text: string) => run.runtime.secrets.maskName(text);
    const rows =
      helmfile && listReleases(helmfile).map((row) => ({ ...row, labels: mask(row.labels), chart: mask(row.chart) }));
    if (!rows?.length) requireSelection(run.runtime);
    if (runHooks) await prepareStack('list', run);
    return rows && { rows, table: formatReleaseTable(rows) };
  });
}

/** The warnings and notices from reading a stack. Plans and renders carry them too. */
export async function loadProblems(stack: LoadedStack): Promise<Problem[]> {
  const runtime = await runtimeOf(stack);
  return presentProblems(runtime.stack.problems, runtime);
}
