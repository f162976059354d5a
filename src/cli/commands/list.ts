import { listHelmfile, loadProblems } from '../../engine/helmfile/list.js';
import type { DeclaredRelease } from '../../engine/runtime/runtime.js';
import { formatJson } from '../../report/index.js';
import { printable, printableJson } from '../../report/printable.js';
import { wantsJson } from '../flag-readers.js';
import { EXIT, type Invocation } from '../invocation.js';
import { withStack } from '../with-stack.js';

export function listCommand(call: Invocation): Promise<number> {
  const { flags, terminal } = call;
  const json = wantsJson(flags, 'table');
  return withStack(call, async (stack) => {
    terminal.problems(await loadProblems(stack));
    const helmfile = await listHelmfile(stack, { runHooks: !flags['skip-charts'] });
    if (helmfile)
      terminal.result(json ? `${printableJson(JSON.stringify(helmfile.rows))}\n` : printable(helmfile.table));
    else if (json) terminal.result(formatJson(stack.releases));
    else
      terminal.table([
        ['NAME', 'NAMESPACE', 'CONTEXT', 'INSTALLED', 'SOURCE', 'VERSION', 'NEEDS', 'LABELS'],
        ...stack.releases.map(rowOf),
      ]);
    return EXIT.done;
  });
}

function rowOf({ name, namespace, context, installed, source, chart, version, needs, labels }: DeclaredRelease) {
  const own = Object.entries(labels).filter(([key]) => !['name', 'namespace', 'chart'].includes(key));
  const cells = [name, namespace, context, String(installed), chart ?? source, version, needs.join(',')];
  return [...cells, own.map(([key, value]) => `${key}=${value}`).join(',')].map((cell) => cell || '-');
}
