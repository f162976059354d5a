// One values file may serve several charts. A key in it is unused only if none of them reads it.

import { isPathWithin } from '../../core/data/field-path.js';
import { KeelsonError } from '../../core/errors.js';
import type { Problem } from '../../core/problem.js';
import { prepareRelease } from '../../render/release.js';
import type { PreparedRelease, RenderOptions, ValueOrigin } from '../../render/types.js';
import type { Release } from '../../stack/model.js';
import type { Run } from '../runtime/run.js';

/** What a release is given, and which of those keys it does not read. */
interface Reading {
  given: ValueOrigin[];
  unused: string[];
}

const readingsByRun = new WeakMap<Run, Map<Release, Promise<Reading | undefined>>>();

/** Drops the `unused-value` warnings of keys that another release reads from the same file, selected or not. */
export async function withoutSharedValues(
  problems: Problem[],
  { release, prepared }: { release: Release; prepared: PreparedRelease },
  { run, options }: { run: Run; options: RenderOptions },
): Promise<Problem[]> {
  const { runtime } = run;
  const readings = readingsByRun.get(run) ?? new Map<Release, Promise<Reading | undefined>>();
  readingsByRun.set(run, readings);

  async function isReadElsewhere({ path = '', file }: Problem): Promise<boolean> {
    if (file === undefined || file === release.declaredAt.file) return false;
    const ours = prepared.explainValues().filter((one) => one.file === file && isPathWithin(one.path, path));
    const isFromThere = (theirs: ValueOrigin) =>
      [theirs, ...theirs.overrides].some((place) =>
        ours.some((one) => one.path === theirs.path && place.file === file && place.line === one.line),
      );
    for (const other of runtime.stack.releases.filter((one) => one !== release && one.source.type === 'chart')) {
      const named = other.namesValuesFile ? other.namesValuesFile(file) : false;
      const byFlag = Boolean(runtime.options.values?.length) && runtime.selected.includes(other);
      if (named === false && !byFlag) continue;
      const reading = readings.get(other) ?? read(other, options);
      readings.set(other, reading);
      const found = await reading;
      // If the other release names the file but does not render, assume that it reads the key.
      if (found ? found.given.some(isFromThere) && !found.unused.some((key) => isPathWithin(path, key)) : named)
        return true;
    }
    return false;
  }
  const shared = await Promise.all(
    problems.map((problem) => problem.code === 'unused-value' && isReadElsewhere(problem)),
  );
  return problems.filter((_, index) => !shared[index]);
}

async function read(release: Release, options: RenderOptions): Promise<Reading | undefined> {
  const namespace = release.namespace ?? 'default';
  try {
    const prepared = await prepareRelease({ ...release, namespace, transforms: [] }, options);
    const { problems } = await prepared.render({ namespace, revision: 1, isInstall: true, isUpgrade: false });
    const unused = problems.flatMap(({ code, path }) => (code === 'unused-value' && path ? [path] : []));
    return { given: prepared.explainValues(), unused };
  } catch (error) {
    if (error instanceof KeelsonError) return undefined;
    throw error;
  }
}
