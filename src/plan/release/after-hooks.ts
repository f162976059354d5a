// Plans again the objects that a release's pre- hooks have changed, since the manifest is written after them.
import { KeelsonError } from '../../core/errors.js';
import { objectKey } from '../../core/model/object.js';
import { isError } from '../../core/problem.js';
import type { ClusterReader } from '../../kube/client.js';
import { sameRelease } from '../../objects/ownership.js';
import type { LiveObjects } from '../context/live-objects.js';
import type { ObjectChange } from '../object-change.js';
import { goesFirst, isDelete, isDestructive, pvcsFreedBy, takeoverOf } from '../object-change.js';
import { quotaProblems } from '../predict/quotas.js';
import { ConsentCheck } from '../safety/consents.js';
import { markedOwnerOf } from '../safety/hook-owner.js';
import { mountProblems } from '../safety/mounted-pvcs.js';
import type { Operation, ReleaseChangeSet } from '../types.js';
import { planRelease } from './plan-release.js';

interface AfterHooks {
  /** The changes whose objects have changed since they were planned. */
  outdated: ReadonlySet<ObjectChange>;
  live: LiveObjects;
}

/** The change set with the outdated changes planned again. It throws if one of them is refused, or lacks a consent. */
export async function planAfterHooks(
  changeSet: ReleaseChangeSet,
  { outdated, live }: AfterHooks,
  reader: ClusterReader,
): Promise<ReleaseChangeSet> {
  const { release, context, records, state, operation } = changeSet;
  if (outdated.size === 0 || !operation) return changeSet;
  const again = await planRelease(
    {
      release,
      context,
      operation: forced(operation),
      records: { ...records, state: { claims: [], ...records.state, hookChanges: state.hookChanges } },
      settings: { ...changeSet.settings, skipHooks: true },
      earlier: changeSet,
      afterHooks: true,
      live,
    },
    reader,
  );
  const renewed = new Map(again.objectChanges.map((change) => [objectKey(change.ref), change]));
  const check = new ConsentCheck(changeSet, changeSet.consents ?? {});
  const pairs = changeSet.objectChanges.map((old) => {
    const change = outdated.has(old) ? renewed.get(objectKey(old.ref)) : undefined;
    return { old, change: change ? inPlaceOf(old, change) : old };
  });
  const objectChanges = pairs.map(({ change }) => change);
  const next = { ...changeSet, objectChanges, state: { ...state, inheritedFields: again.state.inheritedFields } };
  const problems = pairs
    .filter(({ old, change }) => change !== old)
    .flatMap(({ old, change }) => [
      ...change.problems,
      ...check.ofChange(change, mayAdopt(change, old)),
      ...quotaProblems(change, next, [next]),
      ...mountProblems(change, next, [next]),
    ])
    .filter(isError);
  const [first] = problems;
  if (first) {
    const lines = ['the objects cannot be written as the hooks left them', ...problems.map(({ message }) => message)];
    throw new KeelsonError(first.code, lines.join('\n'), { hint: first.hint });
  }
  return next;
}

/** The order of the changes stays as it was planned, and so do the fields that explain that order. */
function inPlaceOf(old: ObjectChange, change: ObjectChange): ObjectChange {
  const freedPvcs = pvcsFreedBy(old);
  if (isDelete(change)) return { ...change, freedPvcs, goesFirst: goesFirst(old) };
  return isDestructive(change) ? { ...change, freedPvcs } : change;
}

function forced(operation: Operation): Operation {
  return operation.type === 'deploy' ? { ...operation, force: true } : operation;
}

/**
 * Whether taking an object over needs no further consent. That is so if the plan showed it, if a hook of this release
 * created the object, or if it appeared while the hooks ran and none of its values is overwritten. Helm 4 also stops if
 * a value would be overwritten.
 */
function mayAdopt(change: ObjectChange, planned: ObjectChange): boolean {
  const [from, shown] = [takeoverOf(change)?.from, takeoverOf(planned)];
  if (shown && sameRelease(shown.from, from)) return true;
  if (!change.live || from) return false;
  const owner = markedOwnerOf(change.live);
  if (owner) return sameRelease(owner, change.release);
  return change.action === 'adopt' && change.changes.every(({ before }) => before === undefined);
}
