import { getOwn } from '../../core/data/json.js';
import { nearest } from '../../core/text/suggest.js';
import { type DataMap, isDataMap } from '../data/data.js';
import type { ReleaseSpec } from '../format/spec.js';

/** Whether a release's `condition` is `true`, or names a state value that is. */
export function meetsCondition({ condition, place }: ReleaseSpec, values: DataMap): boolean {
  if (!condition) return true;
  if (/^(true|false)$/i.test(condition)) return condition.toLowerCase() === 'true';
  const refuse = (why: string, hint: string) =>
    place.at('condition').error('bad-condition', `the condition ${condition} ${why}`, hint);
  const keys = condition.split('.');
  if (keys.pop() !== 'enabled')
    throw refuse('does not end in .enabled', 'write it as NAME.enabled, or as true or false');

  let holder = values;
  for (const key of keys) {
    const next = getOwn(holder, key);
    if (!isDataMap(next)) {
      const match = next === undefined && nearest(key, Object.keys(holder));
      const hint = match ? `did you mean "${match}"?` : `set ${condition} in the environment's values`;
      throw refuse(`needs a map "${key}" in the state values`, hint);
    }
    holder = next;
  }
  return getOwn(holder, 'enabled') === true;
}
