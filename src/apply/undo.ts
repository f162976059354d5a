import { KeelsonError } from '../core/errors.js';
import { objectAt, stringAt } from '../core/json.js';
import { formatRef, type KubeObject, objectKey } from '../core/object.js';
import { isError } from '../core/problem.js';
import { MARKED_KEEP } from '../plan/data-loss.js';
import { isKind } from '../plan/kinds.js';
import { hasKeepPolicy } from '../plan/ownership.js';
import { planRelease } from '../plan/release.js';
import { settleReleases } from '../plan/settle.js';
import type { ObjectStep, Operation, ReleaseWork } from '../plan/work.js';
import { lastSuccessful, readRecords } from '../records/history.js';
import type { Run } from './run.js';
import type { Written } from './write-steps.js';

interface Undo {
  work: ReleaseWork;
  /** What a plain rollback or uninstall would have deleted, but may hold data from before the failed run. */
  spared: string[];
}

/** How to undo a failed run. `undefined` for a release that has never worked, yet is older than this run. */
export function undoOperation({ records }: ReleaseWork): Operation | undefined {
  const to = lastSuccessful(records);
  if (to) return { type: 'rollback', to };
  return records.active.length === 0 ? { type: 'uninstall', reason: 'requested' } : undefined;
}

/** Plans the undo. Nobody is asked, so it has consent only to reverse what the failed run itself did. */
export async function planUndo(run: Run, failed: ReleaseWork, operation: Operation): Promise<Undo> {
  const { release, context } = failed;
  const settings = { ...failed.settings, atomic: false, wait: true, allowDataLoss: false, takeOwnership: false };
  const records = await readRecords(run.client, release);
  const planned = await planRelease({ release, context, operation, records, settings }, run.client.reader);

  const originals = new Map(failed.steps.map((step) => [objectKey(step.ref), step]));
  const originalOf = ({ ref }: ObjectStep) => originals.get(objectKey(ref));
  const isSpared = (step: ObjectStep) =>
    step.action === 'delete' && step.origin === 'manifest' && !mayDelete(step, originalOf(step), operation);
  // What has moved to another release stays with it.
  const steps = planned.steps.filter((step) => !isSpared(step) && !(step.adopts && originalOf(step)?.movesTo));

  const scopes = (chosen: ObjectStep[]) => chosen.map(({ ref }) => `${release.name}/${ref.kind}/${ref.name}`);
  const replaced = steps.filter((step) => originalOf(step)?.action === 'replace');
  const allowReplace = scopes(replaced);
  const deleted = steps.filter(({ action }) => action === 'delete');
  const allowDataLoss = scopes([...deleted, ...replaced.filter(keepsItsData)]);
  // The passwords that go back into the cluster are the ones to remember.
  const state = { ...planned.state, generated: failed.records.state?.generated ?? planned.state.generated };
  const [work = planned] = settleReleases([{ ...planned, steps, state }], { allowReplace, allowDataLoss });

  const obstacle = work.problems.find(isError);
  if (obstacle) throw new KeelsonError(obstacle.code, obstacle.message);
  return { work, spared: planned.steps.filter(isSpared).map(({ ref }) => formatRef(ref)) };
}

/** On the way back as on the way there, a Secret takes its keys along, and a StatefulSet leaves its pods and claims. */
function keepsItsData({ ref, cascade, dataLoss }: ObjectStep): boolean {
  return isKind(ref, 'Secret') || (cascade === 'orphan' && dataLoss === MARKED_KEEP);
}

function mayDelete(step: ObjectStep, original: ObjectStep | undefined, operation: Operation): boolean {
  if (original?.action === 'create') return step.dataLoss === undefined || startsEmpty(original);
  const wasOurs = operation.type === 'rollback' && original?.action !== 'adopt' && original?.action !== 'move';
  return wasOurs && step.dataLoss === undefined;
}

/** A new claim that names its volume, a new volume or a new StatefulSet may well be a new handle on old data. */
function startsEmpty({ ref, desired }: ObjectStep): boolean {
  if (isKind(ref, 'PersistentVolumeClaim')) {
    return !stringAt(desired, 'spec', 'volumeName') && !objectAt(desired, 'spec', 'selector');
  }
  return isKind(ref, 'Namespace', 'CustomResourceDefinition');
}

/** Deletes the objects that a failed upgrade added, for `cleanupOnFail`. */
export async function cleanUp(run: Run, written: Written): Promise<void> {
  const added = [...written].filter(([step, object]) => {
    const mayHoldData = isKind(object, 'PersistentVolumeClaim', 'PersistentVolume') || deletesItsClaims(object);
    const isNew = step.action === 'create' && step.cause !== 'drift';
    return isNew && !hasKeepPolicy(object) && (!mayHoldData || startsEmpty(step));
  });
  for (const [{ ref }, { metadata }] of added.reverse()) {
    if (await run.client.delete(ref, { uid: metadata.uid }))
      run.emit({ type: 'object-written', object: ref, action: 'delete' });
  }
}

function deletesItsClaims(object: KubeObject): boolean {
  return stringAt(object, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete';
}
