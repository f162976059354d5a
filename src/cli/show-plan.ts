import type { Plan, ReleasePlan } from '../core/model/plan.js';
import { isError } from '../core/problem.js';
import { type FormatOptions, formatPlan, formatReleasePlan, type PlanFormat } from '../report/index.js';
import { readCount, readPlanFormat } from './flag-readers.js';
import type { Invocation } from './invocation.js';

interface PlanPrinter {
  format: PlanFormat;
  print(plan: Plan): void;
}

/** Reads the flags at once, so that a bad one is refused before any work is done. */
export function planPrinter(call: Invocation, view: FormatOptions['view'] = 'plan'): PlanPrinter {
  const { flags, terminal } = call;
  const format = readPlanFormat(call);
  const options = { ...layout(call), format, view, color: terminal.colorResults, summaryOnly: flags['suppress-diff'] };
  return {
    format,
    print(plan) {
      terminal.result(formatPlan(plan, options));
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
