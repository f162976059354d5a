import { getOwn, setOwn } from '../../core/data/json.js';
import { type Data, type DataMap, isDataMap } from './data.js';

// Neither merge changes its arguments, and results share what they did not touch.

/** How the entries of one values list combine: maps merge, and anything else replaces, null included. */
export function overwrite(lower: DataMap, upper: DataMap): DataMap {
  const result = { ...lower };
  for (const [key, value] of Object.entries(upper)) {
    const old = getOwn(lower, key);
    setOwn(result, key, isDataMap(old) && isDataMap(value) ? overwrite(old, value) : value);
  }
  return result;
}

/** Which lists merge item by item: all, or only those that leave a gap with a null. */
type ListMerge = 'all' | 'with-gaps';

/** How layers of state values combine. Here null means "as before". */
export function layOver(lower: DataMap, upper: DataMap, lists: ListMerge = 'with-gaps'): DataMap {
  const result = { ...lower };
  for (const [key, value] of Object.entries(upper)) {
    const old = getOwn(lower, key);
    const byItem = Array.isArray(old) && Array.isArray(value) && (lists === 'all' || value.includes(null));
    setOwn(result, key, byItem ? layItems(old, value, lists) : layOne(old, value, lists));
  }
  return result;
}

function layItems(lower: Data[], upper: Data[], lists: ListMerge): Data[] {
  const length = Math.max(lower.length, upper.length);
  return Array.from({ length }, (_, index) => layOne(lower[index], upper[index], lists));
}

function layOne(lower: Data | undefined, upper: Data | undefined, lists: ListMerge): Data {
  return isDataMap(lower) && isDataMap(upper) ? layOver(lower, upper, lists) : (upper ?? lower ?? null);
}
