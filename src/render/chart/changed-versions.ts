import path from 'node:path';
import type { ChartFile } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import { decodeText } from '../../core/system/text-file.js';
import { findChangedScalars } from '../../yaml/index.js';

/** Only these keys are checked, because a chart's defaults are long and a full check would parse them a second time. */
const VERSION_KEY = /(?:tag|version)$/i;
const UNQUOTED_VERSION = /(?:tag|version): +\d+\.\d+0(?![\w.-])/i;

/** Warns of `tag: 1.10` and `appVersion: 1.10` in a chart's own files. */
export function findChangedVersions(files: ChartFile[], folder: string): Problem[] {
  return files
    .filter(({ name }) => ['Chart.yaml', 'values.yaml'].includes(name))
    .flatMap(({ name, data }) => {
      const file = path.join(folder, name);
      const text = decodeText(data, file);
      return UNQUOTED_VERSION.test(text) ? findChangedScalars(text, { file }) : [];
    })
    .filter((problem) => VERSION_KEY.test(problem.path ?? ''));
}
