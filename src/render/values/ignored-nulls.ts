// Helm 3 lets a null in a chart's values.yaml remove a subchart's default. Helm 4 keeps the default.
import { join } from 'node:path';
import { formatPath } from '../../core/data/field-path.js';
import { getOwn } from '../../core/data/json.js';
import type { Problem } from '../../core/problem.js';
import type { Chart } from '../chart/load.js';
import { isTable, type ValueNode, type Values, valueAt } from './tree.js';

/** A warning for each such null that has no effect. `given` are the user's values, and `final` what the chart gets. */
export function ignoredNulls(chart: Chart, given: Values, final: Values, prefix: string[] = []): Problem[] {
  return chart.subcharts.flatMap((subchart) => {
    const { name } = subchart.metadata;
    const ignored = nullsIn(getOwn(chart.values, name), [...prefix, name]).filter(
      (steps) => valueAt(given, steps) === undefined && (valueAt(final, steps) ?? null) !== null,
    );
    const warnings = ignored.map(formatPath).map(
      (path): Problem => ({
        severity: 'warning',
        code: 'null-ignored',
        message: `the chart sets ${path} to null; Helm 3 then removed the subchart's default, but Helm 4 and keelson keep it`,
        hint: `to remove it as Helm 3 did, set ${path} to null in the release's own values`,
        file: join(chart.location, 'values.yaml'),
        path,
      }),
    );
    return [...warnings, ...ignoredNulls(subchart, given, final, [...prefix, name])];
  });
}

function nullsIn(value: ValueNode | undefined, steps: string[]): string[][] {
  if (value === null) return [steps];
  return isTable(value) ? Object.entries(value).flatMap(([key, member]) => nullsIn(member, [...steps, key])) : [];
}
