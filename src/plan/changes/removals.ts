// Plans the objects that leave a release.
import { type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import { formatRelease } from '../../core/model/release.js';
import { isBuiltIn, isKind, type Typed } from '../../objects/kinds.js';
import { hasKeepPolicy, ownerOf, sameRelease } from '../../objects/ownership.js';
import { savedObject } from '../../records/replaced.js';
import type { PlanContext } from '../context/context.js';
import type { DeleteChange, LeaveChange, ObjectChange } from '../object-change.js';
import { dryRunDelete } from '../predict/dry-run.js';
import { objectWarning } from '../problems.js';
import type { PlannedHook } from '../types.js';
import { changeBase, deleteFields, withReadError } from './new-change.js';

/** What others lean on goes last, in this order. Admission webhooks go first, lest they block the rest once unserved. */
const FIRST = ['ValidatingWebhookConfiguration', 'MutatingWebhookConfiguration', 'APIService'];
const LAST = [
  'CustomResourceDefinition',
  'PersistentVolumeClaim',
  'PersistentVolume',
  'StorageClass',
  'Namespace',
  'PriorityClass',
];

/** One step for each object of an active revision that is no longer wanted and still exists. */
export async function planRemovals(context: PlanContext, hooks: readonly PlannedHook[]): Promise<ObjectChange[]> {
  // What a hook of this run makes is the hook's from now on, and stays or goes by the hook's policy.
  const ofHooks = new Set(
    context.request.operation.type === 'uninstall'
      ? []
      : hooks.flatMap(({ objects }) => objects.map((object) => objectKey(refOf(object)))),
  );
  const leaving = new Map<string, KubeObject>();
  for (const set of context.previous) {
    for (const [key, object] of set) {
      const isWanted = context.desired.has(key) || context.crds.has(key) || ofHooks.has(key);
      if (!isWanted && !leaving.has(key) && object.metadata.name !== '') leaving.set(key, object);
    }
  }
  const inOrder = [...leaving.values()].reverse().sort((a, b) => rank(a) - rank(b));
  const objectChanges = await Promise.all(
    inOrder.map((object) =>
      planRemoval(object, context).catch((error) =>
        withReadError<LeaveChange>({ ...changeBase(object, 'manifest', context), action: 'leave' }, error),
      ),
    ),
  );
  return objectChanges.filter((change) => change !== undefined);
}

/** Custom resources go before the operator that must see to their finalizers; the rest in reverse install order. */
function rank(object: Typed): number {
  if (!isBuiltIn(object)) return -1;
  return FIRST.includes(object.kind) ? -2 : LAST.indexOf(object.kind) + 1;
}

export function isDeletedFirst(object: Typed): boolean {
  return rank(object) < 0;
}

async function planRemoval(recorded: KubeObject, context: PlanContext): Promise<ObjectChange | undefined> {
  const { release, settings, operation } = context.request;
  // An API that has vanished since gives no object, or the same one in the version that is served now.
  const live = await context.live.get(refOf(recorded));
  if (!live) return removalOfCopy(recorded, context);
  const change = { ...changeBase(live, 'manifest', context), live };
  const owner = ownerOf(live);
  if (!owner) {
    const text = 'leaves the release but is not deleted, since it is no longer marked as its own';
    const warning = objectWarning(change.ref, {
      code: 'not-owned',
      text,
      hint: 'delete it by hand if it is not needed',
    });
    return { ...change, action: 'keep', reason: 'it is not marked as belonging to this release', problems: [warning] };
  }
  if (!sameRelease(owner, release))
    return { ...change, action: 'keep', reason: `it belongs to ${formatRelease(owner)} now` };
  if (hasKeepPolicy(live) || hasKeepPolicy(recorded))
    return { ...change, action: 'keep', reason: 'helm.sh/resource-policy: keep' };
  const cascade = operation.type === 'uninstall' ? settings.cascade : 'background';
  return verifyDelete({ ...change, ...deleteFields(cascade) }, context);
}

/** A Secret that a replace deleted lives on in its saved copy, which may be the last to hold some of its keys. */
function removalOfCopy(recorded: KubeObject, context: PlanContext): ObjectChange | undefined {
  const live = isKind(recorded, 'Secret') ? savedObject(context.request.records, refOf(recorded)) : undefined;
  return live && { ...changeBase(live, 'manifest', context), live, ...deleteFields('background') };
}

/** Admission may refuse a delete too. */
async function verifyDelete(change: DeleteChange, { reader, earlier }: PlanContext): Promise<ObjectChange> {
  // An extension's own API server may not know dry runs, and would delete for real.
  if (!isBuiltIn(change.ref)) return change;
  const before = earlier.get(objectKey(change.ref));
  if (before?.action === 'delete' && before.verification === 'server') return { ...change, verification: 'server' };
  const refusal = await dryRunDelete(reader, change.ref, { cascade: change.cascade });
  if (!refusal) return { ...change, verification: 'server' };
  const unverified: DeleteChange = { ...change, verification: 'unavailable' };
  if (refusal.type === 'no-rights') return { ...unverified, withoutRights: true };
  if (['no-answer', 'conflict', 'missing'].includes(refusal.type)) return unverified;
  // Only a warning for now, because an earlier change in the plan may remove the cause.
  const [text, hint] = [refusal.error.serverMessage, 'apply fails here unless that changes by then'];
  return { ...unverified, problems: [objectWarning(change.ref, { code: 'delete-refused', text, hint })] };
}
