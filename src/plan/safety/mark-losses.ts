// Applies the rules of `data-loss.ts` to a release's changes and hooks.

import type { KubeObject } from '../../core/model/object.js';
import { objectKey } from '../../core/model/object.js';
import { isCrd } from '../../objects/kinds.js';
import type { PlanContext } from '../context/context.js';
import type { DataLoss } from '../loss.js';
import type { ObjectChange } from '../object-change.js';
import { isDestructive, isInPlaceWrite, isVisible, writtenObjectOf } from '../object-change.js';
import type { ExistingHookObject } from '../types.js';
import { droppedFieldsInUse } from './crd-safety.js';
import { misspeltDataKinds } from './data-kinds.js';
import type { Removal } from './data-loss.js';
import { dataLostBy, removalByHook, removalOf } from './data-loss.js';
import { readLossFacts } from './loss-facts.js';
import { wasGenerated } from './secret-keys.js';

/** Marks the changes that destroy data, and blocks the changes of CRDs that would remove fields from their instances. */
export async function markLosses(objectChanges: ObjectChange[], context: PlanContext): Promise<ObjectChange[]> {
  const deleted = objectChanges
    .filter(({ action }) => action === 'delete' || action === 'replace')
    .map(({ ref }) => ref);
  context.problems.push(...(await misspeltDataKinds(deleted, context)));
  const rewritten = new Map(
    objectChanges.filter(isVisible).map((change) => [objectKey(change.ref), writtenObjectOf(change)]),
  );
  // A render picks up a rotated password. But a rollback does not render, and pre- hooks run after the render.
  const mayMissRotation = context.request.operation.type === 'rollback' || context.request.afterHooks === true;
  return Promise.all(
    objectChanges.map(async (change) => {
      if (!isDestructive(change) || !change.live) return change;
      const removal = removalOf(change, (key) => mayMissRotation && wasGenerated(change.ref, key, context));
      const dataLoss = await findLoss(change.live, removal, context);
      // A change that is reused from an earlier plan may have this warning already.
      const problems = change.problems.filter(({ code }) => code !== 'crd-unchecked');
      if (isInPlaceWrite(change) && isCrd(change.desired)) {
        problems.push(...(await droppedFieldsInUse(change, rewritten, context.reader)));
      }
      return { ...change, dataLoss, problems };
    }),
  );
}

/** The same checks for an object that a hook deletes or overwrites. */
export async function lossesByHook(
  existing: ExistingHookObject,
  context: PlanContext,
): Promise<Pick<ExistingHookObject, 'dataLoss' | 'problems'>> {
  const { action, ref, live } = existing;
  if (action === 'delete') context.problems.push(...(await misspeltDataKinds([ref], context)));
  return {
    dataLoss: await findLoss(live, removalByHook(existing), context),
    problems: isCrd(live) ? await droppedFieldsInUse(existing, new Map(), context.reader) : [],
  };
}

async function findLoss(live: KubeObject, removal: Removal, context: PlanContext): Promise<DataLoss | undefined> {
  return dataLostBy(live, removal, await readLossFacts(live, removal, context));
}
