import type { Plan, ReleasePlan } from '../core/model/plan.js';
import { isError } from '../core/problem.js';
import { withListIndexes } from '../engine/plan/list-indexes.js';
import type { PreparedPlan } from '../engine/plan/prepared-plan.js';
import { type FormatOptions, formatJson, formatPlan, formatReleasePlan, type PlanFormat } from '../report/index.js';
import { structuredEntries } from '../report/structured.js';
import { readCount, readPlanFormat } from './flag-readers.js';
import type { Invocation } from './invocation.js';

interface PlanPrinter {
  format: PlanFormat | 'structured';
  print(result: PreparedPlan | { plan: Plan }): void;
}

/** Reads the flags at once, so that a bad one is refused before any work is done. */
export function planPrinter(call: Invocation, view: FormatOptions['view'] = 'plan'): PlanPrinter {
  const { flags, terminal } = call;
  const format = readPlanFormat(call);
  const options = { ...layout(call), view, color: terminal.colorResults, summaryOnly: flags['suppress-diff'] };
  return {
    format,
    print(result) {
      const { plan } = result;
      if (format === 'structured') {
        terminal.result(formatJson(structuredEntries('blocked' in result ? withListIndexes(result) : plan)));
        // This format has no place for problems.
        terminal.problems(plan.problems);
        return;
      }
      terminal.result(formatPlan(plan, { ...options, format }));
      // The other formats usually go to a file. The user must still see on the terminal why the run failed.
      if (format !== 'text') terminal.problems(plan.problems.filter(isError));
    },
  };
}

/** One release's new plan, in the middle of a run. */
export function formatReplan(release: ReleasePlan, call: Invocation): string {
  return formatReleasePlan(release, { ...layout(call), color: call.terminal.colorMessages });
}

function layout({ flags }: Invocation): Pick<FormatOptions, 'contextLines' | 'full'> {
  return { contextLines: readCount(flags, 'context'), full: flags.full };
}
