import { isDeepStrictEqual } from 'node:util';
import { getOwn } from '../../core/data/json.js';
import { type Data, type DataMap, isDataMap } from '../data/data.js';
import { mergeStateValues } from '../data/merge-values.js';
import type { LoadContext } from '../read/context.js';

interface PatchTemplate {
  state: DataMap;
  /** The entries of the release's `values`. */
  release: DataMap[];
  source: string;
  file: string;
}

/**
 * `.Values` in the template of a patch or a transformer. helmfile 1.5.2 gives it only the state values, and later
 * versions lay the release's values over them. Here the state values win, so a key that both have keeps its meaning.
 */
export function patchValues({ state, release, source, file }: PatchTemplate, context: LoadContext): DataMap {
  const own = release.reduce((lower, upper) => mergeStateValues(lower, upper), {});
  const [values, inNewerHelmfile] = [mergeStateValues(own, state), mergeStateValues(state, own)];
  for (const [, keys = ''] of source.matchAll(/Values\.([\w.]+)/g)) {
    if (isDeepStrictEqual(valueAt(values, keys), valueAt(inNewerHelmfile, keys))) continue;
    context.report({
      severity: 'warning',
      code: 'old-helmfile',
      message: `.Values.${keys} is the state value, as in helmfile 1.5.2; helmfile 1.7 takes the release's, which differs`,
      hint: 'rename one of the two keys',
      file,
      path: keys,
    });
  }
  return values;
}

function valueAt(values: DataMap, keys: string): Data | undefined {
  return keys
    .split('.')
    .reduce<Data | undefined>((map, key) => (isDataMap(map) ? getOwn(map, key) : undefined), values);
}
