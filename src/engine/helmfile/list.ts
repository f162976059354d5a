import type { Problem } from '../../core/problem.js';
import { formatReleaseTable, type ListedRelease, listReleases } from '../../helmfile/commands/list.js';
import { helmfileOf } from '../../helmfile/read/project.js';
import { prepareStack } from '../hooks/command-hooks.js';
import { inRun } from '../runtime/run.js';
import { type LoadedStack, presentProblems, requireSelection, runtimeOf } from '../runtime/runtime.js';

/** The releases of a helmfile as `helmfile list` has them, which scripts depend on; none for another stack. */
export function listHelmfile(
  stack: LoadedStack,
  { runHooks }: { runHooks: boolean },
): Promise<{ rows: ListedRelease[]; table: string } | undefined> {
  return inRun(runtimeOf(stack), {}, async (run) => {
    const helmfile = helmfileOf(run.runtime.stack);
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
