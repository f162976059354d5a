// What the user must be allowed to do for a release's work to go through.
import { jsonEqual } from '../../core/data/json.js';
import { type ObjectRef, refOf } from '../../core/model/object.js';
import { isCrd } from '../../objects/kinds.js';
import { leaseRef } from '../../records/lease.js';
import { recordRef } from '../../records/record.js';
import { copyRef } from '../../records/replaced.js';
import { stateRef } from '../../records/state.js';
import { hasDeletePolicy } from '../hooks/existing-objects.js';
import type { ObjectChange, PlannedHook, ReleaseChangeSet } from '../types.js';

export interface NeededRight {
  verb: string;
  ref: ObjectRef;
  /** What it is needed for, where that is not the object itself. */
  purpose?: string;
}

const to = (verbs: string[], ref: ObjectRef, purpose?: string): NeededRight[] =>
  verbs.map((verb) => ({ verb, ref, purpose }));

/** A server-side apply that creates its object needs both. */
const APPLY_NEW = ['create', 'patch'];

export function rightsNeededBy(changeSet: ReleaseChangeSet): NeededRight[] {
  if (changeSet.action === 'none') return [];
  return [
    ...(changeSet.namespace ? to(['create'], refOf(changeSet.namespace)) : []),
    ...rightsForOwnObjects(changeSet),
    ...changeSet.objectChanges.flatMap(rightsForChange),
    ...changeSet.hooks.flatMap(hookRights),
  ];
}

function rightsForOwnObjects({ release, action, records, toKeep }: ReleaseChangeSet): NeededRight[] {
  const last = records.last?.number ?? 0;
  const ofState = (verbs: string[]) => to(verbs, stateRef(release), "keelson's state");
  const ofRecord = (verbs: string[], number: number) => to(verbs, recordRef(release, number), "the release's records");
  const lock = to(['create', 'patch', 'delete'], leaseRef(release), 'the lock');
  if (action === 'uninstall') {
    const saves = toKeep ? APPLY_NEW : records.state ? ['patch'] : [];
    return [...lock, ...ofRecord(['update', 'delete'], last), ...ofState([...saves, 'delete'])];
  }
  // What the server and the hooks make of the objects may have to be saved, even where the state is the same so far.
  const saves = records.state ? ['patch'] : APPLY_NEW;
  return [...lock, ...ofRecord(['create', 'update'], last + 1), ...ofState(saves)];
}

function rightsForChange(change: ObjectChange): NeededRight[] {
  const { ref, action, write, applyConfig, needsOwnershipFix, movesTo, verification, desired, release } = change;
  if (action === 'none') return needsOwnershipFix || movesTo ? to(['patch'], ref) : [];
  if (action === 'replace') {
    const savesCopy = write?.method === 'create' && !jsonEqual(write.body, desired);
    const copy = savesCopy ? to([...APPLY_NEW, 'delete'], copyRef(release, ref), 'a copy during a replace') : [];
    return [...to(['delete', 'create', ...(applyConfig ? ['patch'] : [])], ref), ...copy];
  }
  // The server has allowed the very request.
  if (verification === 'server') return [];
  if (action === 'create') return to(write?.method === 'create' ? ['create'] : APPLY_NEW, ref);
  return to([action === 'delete' ? 'delete' : 'patch'], ref);
}

function hookRights({ hook, objects, existingObjects = [] }: PlannedHook): NeededRight[] {
  const deletes = hasDeletePolicy(hook, 'hook-succeeded') || existingObjects.some(({ action }) => action === 'delete');
  return objects.flatMap((object) => {
    const verbs = [...(object.metadata.name ? APPLY_NEW : ['create']), 'get'];
    return to(deletes && !isCrd(object) ? [...verbs, 'delete'] : verbs, refOf(object), `the hook ${hook.name}`);
  });
}
