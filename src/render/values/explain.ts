import { formatPath } from '../../core/data/field-path.js';
import type { ValueOrigin } from '../types.js';
import type { MergedValues } from './layers.js';
import { isTable, plainValues, type Values, valueAt } from './tree.js';

/** Every leaf of the values with the layer that set it. A list is a leaf, since layers replace it whole. */
export function explainValues({ values, layers }: MergedValues): ValueOrigin[] {
  const nearestFirst = layers.toReversed();
  const explain = (table: Values, above: string[]): ValueOrigin[] =>
    Object.entries(table).flatMap(([key, value = null]) => {
      const path = [...above, key];
      if (isTable(value) && Object.keys(value).length > 0) return explain(value, path);
      const [winner, ...overrides] = nearestFirst.flatMap((layer) => {
        const set = valueAt(layer.values, path);
        return set === undefined ? [] : { ...layer.locate(path), value: plainValues(set) };
      });
      return { ...winner, path: formatPath(path), value: plainValues(value), overrides };
    });
  return explain(values, []);
}
