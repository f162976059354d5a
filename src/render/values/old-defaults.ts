import { stringifyExactJson } from '../../core/data/exact-json.js';
import type { RecordedChart } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import type { CompleteChart } from '../chart/source.js';

/** Puts an earlier revision's defaults in the place of the chart's own, as Helm's `--reuse-values` does. */
export function withOldDefaults(loaded: CompleteChart, { metadata, values }: RecordedChart): CompleteChart {
  // A record that was too large was stored without the chart's defaults.
  if (!values) return loaded;
  const { chart, files, problems } = loaded;
  const notice: Problem = {
    severity: 'notice',
    code: 'old-defaults',
    message: `reuseValues keeps the defaults of the deployed chart, so those of version ${chart.metadata.version} are not used`,
    hint: "to use them, set reuseValues to 'new-defaults', or give Helm's --reset-then-reuse-values in a helmfile",
  };
  const valuesFile = { name: 'values.yaml', data: Buffer.from(stringifyExactJson(values)) };
  return {
    chart: { ...chart, values },
    files: [...files.filter(({ name }) => name !== valuesFile.name), valuesFile],
    problems: metadata.version === chart.metadata.version ? problems : [...problems, notice],
  };
}
