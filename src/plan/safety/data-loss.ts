// The one place that says what data is lost when an object is deleted or overwritten.
import { getAt, numberAt, objectsAt, stringAt } from '../../core/data/json.js';
import { formatRef, type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import type { ReleaseSettings } from '../../core/model/settings.js';
import { finalizersOf } from '../../objects/finalizers.js';
import { isBuiltIn, isCrd, isKind } from '../../objects/kinds.js';
import { hasKeepPolicy } from '../../objects/ownership.js';
import type { PlanContext } from '../context/context.js';
import type { DestructiveChange, ObjectChange } from '../object-change.js';
import { isDestructive, isInPlaceWrite, isVisible, takeoverOf, writtenObjectOf } from '../object-change.js';
import { droppedFieldsInUse, instancesOf } from './crd-safety.js';
import { isDataKind, misspeltDataKinds } from './data-kinds.js';
import { contentsOf } from './namespace-contents.js';
import { keysHeldOnlyBy, wasGenerated } from './secret-keys.js';

/** The loss of an object that holds no data that we know of, but asks not to be deleted. */
export const MARKED_KEEP = 'an object that is marked helm.sh/resource-policy: keep';
/** How the loss of a custom resource begins, where all that we know of it is that it has a finalizer. */
export const FINALIZED = 'whatever its controller removes with it';
/** The loss of a Namespace in which no other release and no claim was found. */
export const ALL_CONTENTS = 'everything in it';

export const SCALED_AWAY = 'the claims of the pods that go';
/** How the loss of a Secret's values begins. */
export const ONLY_COPY = 'the only copy of its';

/** What is to happen to a live object. */
export type Removal =
  /** `successor` is the new object, where it is to be created again. */
  | { type: 'delete'; successor?: KubeObject; cascade?: ReleaseSettings['cascade'] }
  /** `result` is the whole object after the write. `reverts` names the Secret keys that are put back as drift. */
  | { type: 'overwrite'; result: KubeObject; reverts?: (key: string) => boolean; restartsPods?: boolean };

/**
 * What data is lost with a live object, in words that follow "loses", or `undefined` for none. Whatever deletes or
 * overwrites an object asks here first. The objects in `fate` are in normal form, as `Catalog.place` gives it.
 */
export function dataLostBy(live: KubeObject, removal: Removal, context: PlanContext): Promise<string | undefined> {
  return removal.type === 'delete' ? lostByDelete(live, removal, context) : lostByOverwrite(live, removal, context);
}

/** Marks the steps that destroy data, and the CRD changes that would cut it out of other objects. */
export async function markLosses(objectChanges: ObjectChange[], context: PlanContext): Promise<ObjectChange[]> {
  const deleted = objectChanges.filter(({ action }) => action === 'delete' || action === 'replace');
  context.problems.push(
    ...(await misspeltDataKinds(
      deleted.map(({ ref }) => ref),
      context,
    )),
  );
  const rewritten = new Map(
    objectChanges.filter(isVisible).map((change) => [objectKey(change.ref), writtenObjectOf(change)]),
  );
  return Promise.all(
    objectChanges.map(async (change) => {
      if (!isDestructive(change) || !change.live) return change;
      const dataLoss = await dataLostBy(change.live, removalOf(change, context), context);
      // A change that is reused from an earlier plan may have this warning already.
      const problems = change.problems.filter(({ code }) => code !== 'crd-unchecked');
      if (isInPlaceWrite(change) && isCrd(change.desired)) {
        problems.push(...(await droppedFieldsInUse(change, rewritten, context.reader)));
      }
      return { ...change, dataLoss, problems };
    }),
  );
}

function removalOf(change: DestructiveChange, context: PlanContext): Removal {
  if (change.action === 'delete') return { type: 'delete', cascade: change.cascade };
  // A replace saves the keys that it carries over, so they are not lost even if the run is interrupted.
  if (change.action === 'replace') return { type: 'delete', successor: change.write.body, cascade: change.cascade };
  const { ref, desired, predicted, rules, restartsPods } = change;
  const from = takeoverOf(change)?.from;
  // A deploy follows a rotated password. A rollback does not render, and pre- hooks run after the render.
  const mayMissRotation = context.request.operation.type === 'rollback' || context.request.afterHooks;
  const wasRendered = (key: string) => rules.previous.some((old) => getAt(old, 'data', key) !== undefined);
  // The plan shows these as hand edits that are undone. What another release wrote is in that one's revisions.
  const isDrift = (key: string) => wasRendered(key) && !(mayMissRotation && wasGenerated(ref, key, context));
  const reverts = (key: string) => getAt(desired, 'data', key) !== undefined && (from !== undefined || isDrift(key));
  return { type: 'overwrite', result: predicted, reverts, restartsPods };
}

async function lostByOverwrite(
  live: KubeObject,
  { result, reverts, restartsPods }: Removal & { type: 'overwrite' },
  context: PlanContext,
) {
  const keys = await keysHeldOnlyBy(live, { rendered: [result], isAtRisk: (key) => !reverts?.(key) }, context);
  if (keys.length > 0) return onlyCopyOf(keys);
  if (isKind(live, 'PersistentVolume')) return releasedDisk(live, result);
  return scaledAwayPvcs(live, result) ?? (restartsPods ? terminatingPvcs(live, context) : undefined);
}

function releasedDisk(live: KubeObject, next: KubeObject): string | undefined {
  const isRetained = (volume: KubeObject) => stringAt(volume, 'spec', 'persistentVolumeReclaimPolicy') === 'Retain';
  const isLost = stringAt(live, 'status', 'phase') === 'Released' && isRetained(live) && !isRetained(next);
  return isLost ? 'the data in its volume, which has no claim and is no longer retained' : undefined;
}

/** A claim that was deleted stays only while its pod runs. */
async function terminatingPvcs(live: KubeObject, { pvcs }: PlanContext): Promise<string | undefined> {
  const names = (await pvcs.madeBy(live))
    .filter(({ metadata }) => metadata.deletionTimestamp)
    .map(({ metadata }) => metadata.name);
  return names.length > 0
    ? `the claims that are being deleted, once their pods restart: ${names.join(', ')}`
    : undefined;
}

async function lostByDelete(
  live: KubeObject,
  { successor, cascade }: Removal & { type: 'delete' },
  context: PlanContext,
) {
  if (isKind(live, 'PersistentVolumeClaim', 'PersistentVolume')) return 'the data in its volume';
  if (isKind(live, 'Namespace')) return lostContents(live, context);
  if (isCrd(live)) return lostInstances(live, context);
  const keys = await keysHeldOnlyBy(live, { rendered: successor ? [successor] : [] }, context);
  if (keys.length > 0) return onlyCopyOf(keys);
  if (isDataKind(live, context)) return 'its data, since dataKinds names its kind';
  return (
    (successor && scaledAwayPvcs(live, successor)) ??
    (cascade === 'orphan' ? undefined : ((await lostPvcs(live, context)) ?? (await lostSecrets(live, context)))) ??
    (hasKeepPolicy(live) ? MARKED_KEEP : lostToFinalizers(live, context))
  );
}

async function lostContents({ metadata }: KubeObject, context: PlanContext): Promise<string> {
  const contents = await contentsOf(metadata.name, context);
  return contents ? `${ALL_CONTENTS}, including ${contents}` : ALL_CONTENTS;
}

/** Whoever uninstalls a release means its resources to go. In an upgrade, a new name is enough to delete one. */
function lostToFinalizers(live: KubeObject, { request }: PlanContext): string | undefined {
  const finalizers = finalizersOf(live);
  const isMeant = request.operation.type === 'uninstall' || live.metadata.deletionTimestamp !== undefined;
  if (isMeant || isBuiltIn(live) || finalizers.length === 0) return undefined;
  return `${FINALIZED} (${finalizers.length > 1 ? 'finalizers' : 'finalizer'} ${finalizers.join(', ')})`;
}

function onlyCopyOf(keys: string[]): string {
  return `${ONLY_COPY} ${keys.length > 1 ? 'keys' : 'key'} ${keys.join(', ')}, which no revision has`;
}

async function lostInstances(crd: KubeObject, { reader }: PlanContext): Promise<string | undefined> {
  const instances = await instancesOf(crd, reader, { metadataOnly: true, limit: 1 });
  if (!instances) return 'any instances that it has, which cannot be listed';
  return instances[0] && `its instances, such as ${formatRef(refOf(instances[0]))}`;
}

async function lostPvcs(live: KubeObject, { pvcs }: PlanContext): Promise<string | undefined> {
  if (deletesPvcs(live, 'whenDeleted')) return 'its claims, by its persistentVolumeClaimRetentionPolicy';
  // Listing the claims of every namespace is worth it only for an operator's object.
  if (live.metadata.namespace === undefined && isBuiltIn(live)) return undefined;
  const { claims: goingPvcs, unlisted } = await pvcs.ownedBy(live);
  if (goingPvcs.length > 0)
    return `the claims that it owns: ${goingPvcs.map(({ metadata }) => metadata.name).join(', ')}`;
  const mayOwnPvcs = !isBuiltIn(live) || objectsAt(live, 'spec', 'volumeClaimTemplates').length > 0;
  if (!unlisted || !mayOwnPvcs) return undefined;
  return `any claims that it owns, which are not known without the right to list the kind ${unlisted}`;
}

async function lostSecrets(live: KubeObject, { pvcs }: PlanContext): Promise<string | undefined> {
  const names = (await pvcs.secretsTiedTo(live)).map(({ metadata }) => metadata.name);
  return names.length > 0 ? `the Secrets that it owns: ${names.join(', ')}` : undefined;
}

function scaledAwayPvcs(live: KubeObject, next: KubeObject): string | undefined {
  const isLost = deletesPvcs(next, 'whenScaled') && dropsOrdinals(live, next);
  return isLost ? SCALED_AWAY : undefined;
}

/** Whether a StatefulSet no longer has a pod that it has now. */
function dropsOrdinals(live: KubeObject, predicted: KubeObject): boolean {
  const [count = 0, newCount = count] = [live, predicted].map((set) => numberAt(set, 'spec', 'replicas'));
  const [start = 0, newStart = 0] = [live, predicted].map((set) => numberAt(set, 'spec', 'ordinals', 'start'));
  return count > 0 && (newStart > start || newStart + newCount < start + count);
}

function deletesPvcs(object: KubeObject, when: 'whenDeleted' | 'whenScaled'): boolean {
  const policy = stringAt(object, 'spec', 'persistentVolumeClaimRetentionPolicy', when);
  return policy === 'Delete' && objectsAt(object, 'spec', 'volumeClaimTemplates').length > 0;
}
