import { getAt, objectsAt } from '../core/json.js';
import type { KubeObject } from '../core/object.js';
import type { Problem } from '../core/problem.js';
import { isKind } from './kinds.js';
import { objectError } from './problems.js';
import { amountOf } from './quantity.js';
import type { ObjectStep } from './work.js';

/** Holds a claim to the LimitRanges among `written`, which no dry run has seen yet. */
export function claimLimitProblems({ ref, action, predicted }: ObjectStep, written: readonly KubeObject[]): Problem[] {
  const size = getAt(predicted, 'spec', 'resources', 'requests', 'storage');
  const requested = amountOf(size);
  if (!isKind(ref, 'PersistentVolumeClaim') || action === 'none' || requested === undefined) return [];
  const ranges = written.filter((one) => isKind(one, 'LimitRange') && one.metadata.namespace === ref.namespace);
  return ranges.flatMap((range) =>
    objectsAt(range, 'spec', 'limits').flatMap((limit) => {
      const [min, max] = [getAt(limit, 'min', 'storage'), getAt(limit, 'max', 'storage')];
      const isTooLarge = requested > (amountOf(max) ?? requested);
      if (limit.type !== 'PersistentVolumeClaim' || (!isTooLarge && requested >= (amountOf(min) ?? 0n))) return [];
      const bound = isTooLarge ? `at most ${max}` : `at least ${min}`;
      const text = `asks for ${size}, and the planned LimitRange ${range.metadata.name} allows ${bound}`;
      return objectError(ref, { code: 'object-refused', text, hint: 'change the size or the LimitRange' });
    }),
  );
}
