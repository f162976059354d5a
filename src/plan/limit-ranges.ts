import { getAt, objectsAt } from '../core/json.js';
import { type KubeObject, objectKey, refOf } from '../core/object.js';
import type { Problem } from '../core/problem.js';
import { isApiError } from '../kube/api-error.js';
import { isKind } from './kinds.js';
import { objectError } from './problems.js';
import { amountOf } from './quantity.js';
import type { Scene } from './scene.js';
import type { ObjectStep } from './work.js';

/** Holds each claim that is written to the LimitRanges as the plan leaves them, which no dry run has seen. */
export async function withPlannedLimits(steps: ObjectStep[], { request, reader }: Scene): Promise<ObjectStep[]> {
  const isWritten = ({ ref, action }: ObjectStep) => action !== 'none' && isKind(ref, 'PersistentVolumeClaim');
  if (!steps.some(isWritten)) return steps;
  const own = steps.flatMap(({ action, predicted }) => (action !== 'none' && predicted ? predicted : []));
  const planned = [...(request.outlook?.objects.values() ?? []), ...own].filter((one) => isKind(one, 'LimitRange'));
  const changing = new Set(
    [...planned.map(refOf), ...steps.filter(({ goesFirst }) => goesFirst).map(({ ref }) => ref)].map(objectKey),
  );
  // A refusal that was put off may have come from one that the plan leaves as it is.
  const others = async ({ ref: { namespace }, awaits }: ObjectStep) => {
    const listing = awaits && reader.list({ apiVersion: 'v1', kind: 'LimitRange', namespace });
    const listed = await listing?.catch((error) => (isApiError(error, 403) ? undefined : Promise.reject(error)));
    return listed?.items.filter((range) => !changing.has(objectKey(refOf(range)))) ?? [];
  };
  return Promise.all(
    steps.map(async (step) => {
      const problems = isWritten(step) ? claimLimitProblems(step, [...planned, ...(await others(step))]) : [];
      return { ...step, problems: [...step.problems, ...problems] };
    }),
  );
}

function claimLimitProblems({ ref, predicted }: ObjectStep, all: readonly KubeObject[]): Problem[] {
  const size = getAt(predicted, 'spec', 'resources', 'requests', 'storage');
  const requested = amountOf(size);
  if (requested === undefined) return [];
  const ranges = all.filter((one) => one.metadata.namespace === ref.namespace);
  return ranges.flatMap((range) =>
    objectsAt(range, 'spec', 'limits').flatMap((limit) => {
      const [min, max] = [getAt(limit, 'min', 'storage'), getAt(limit, 'max', 'storage')];
      const isTooLarge = requested > (amountOf(max) ?? requested);
      if (limit.type !== 'PersistentVolumeClaim' || (!isTooLarge && requested >= (amountOf(min) ?? 0n))) return [];
      const bound = isTooLarge ? `at most ${max}` : `at least ${min}`;
      const text = `asks for ${size}, and the LimitRange ${range.metadata.name} allows ${bound}`;
      return objectError(ref, { code: 'object-refused', text, hint: 'change the size or the LimitRange' });
    }),
  );
}
