import { getAt, objectAt, stringAt } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { formatRef, type KubeObject, objectKey } from '../../core/model/object.js';
import { isError } from '../../core/problem.js';
import { isKind } from '../../objects/kinds.js';
import { hasKeepPolicy } from '../../objects/ownership.js';
import { NOT_UNDONE, withoutBlockedSteps } from '../../plan/changes/partial-rollback.js';
import { settleReleases } from '../../plan/compare/cross-release.js';
import { planRelease } from '../../plan/release/plan-release.js';
import { MARKED_KEEP, SCALED_AWAY } from '../../plan/safety/data-loss.js';
import type { ObjectStep, Operation, ReleaseWork } from '../../plan/types.js';
import { lastSuccessful, readRecords } from '../../records/history.js';
import { ensureNewest } from '../../records/write.js';
import type { Run, Written } from '../context.js';
import { waitUntilFinalized } from '../write/finalized.js';
import type { Deployment } from './deploy.js';
import { editsToKeep } from './undo-edits.js';

interface Undo {
  work: ReleaseWork;
  /** What stays otherwise than a plain rollback or uninstall would leave it, in words. */
  stays: string[];
}

interface FailedRun {
  work: ReleaseWork;
  deployment: Deployment;
}

/** How to undo a failed run. `undefined` for a release that has never worked, yet is older than this run. */
export function undoOperation({ records }: ReleaseWork): Operation | undefined {
  const to = lastSuccessful(records);
  if (to) return { type: 'rollback', to };
  return records.active.length === 0 ? { type: 'uninstall', reason: 'requested' } : undefined;
}

/** Plans the undo. Nobody is asked, so it has consent only to reverse what the failed run itself did. */
export async function planUndo(run: Run, failedRun: FailedRun, operation: Operation): Promise<Undo> {
  const { work: failed, deployment } = failedRun;
  const { release, context } = failed;
  const settings = { ...failed.settings, atomic: false, wait: true, allowDataLoss: false, takeOwnership: false };
  const records = await readRecords(run.client, release);
  // Whoever records a revision after this read takes the number that the undo needs, which stops it too.
  await ensureNewest(run.client, { ...release, number: deployment.revision });
  const request = { release, context, operation, records, settings };
  const plain = await planRelease(request, run.client.reader);
  const edits = editsIn(plain, failedRun);
  const edited = new Map(edits.map(({ ref, object }) => [objectKey(ref), object]));
  const unscaled = plain.steps.filter(({ dataLoss }) => dataLoss === SCALED_AWAY);
  for (const { ref, desired, live } of unscaled) {
    const object = edited.get(objectKey(ref)) ?? desired;
    const spec = { ...objectAt(object, 'spec'), replicas: getAt(live, 'spec', 'replicas') };
    if (object) edited.set(objectKey(ref), { ...object, spec });
  }
  const planned =
    operation.type === 'rollback' && edited.size > 0
      ? await planRelease({ ...request, operation: { ...operation, edited }, earlier: plain }, run.client.reader)
      : plain;

  const originals = new Map(failed.steps.map((step) => [objectKey(step.ref), step]));
  const originalOf = ({ ref }: ObjectStep) => originals.get(objectKey(ref));
  const isSpared = (step: ObjectStep) =>
    step.action === 'delete' && step.origin === 'manifest' && !mayDelete(step, originalOf(step), operation);
  const hasMoved = (step: ObjectStep) => step.adopts && originalOf(step)?.movesTo;
  const wasDeletedByHand = (step: ObjectStep) =>
    step.action === 'create' && originalOf(step)?.cause === 'drift' && !originalOf(step)?.live;
  const steps = planned.steps.filter((step) => !isSpared(step) && !hasMoved(step) && !wasDeletedByHand(step));

  const scopes = (chosen: ObjectStep[]) => chosen.map(({ ref }) => `${release.name}/${ref.kind}/${ref.name}`);
  const replaced = steps.filter((step) => originalOf(step)?.action === 'replace');
  const allowReplace = scopes(replaced);
  const deleted = steps.filter(({ action }) => action === 'delete');
  const allowDataLoss = scopes([...deleted, ...replaced.filter(keepsItsData)]);
  // The passwords that go back into the cluster are the ones to remember.
  const state = { ...planned.state, generated: failed.records.state?.generated ?? planned.state.generated };
  const [settled = planned] = settleReleases([{ ...planned, steps, state }], { allowReplace, allowDataLoss });
  const work = withoutBlockedSteps(settled, () => true);

  const obstacle = work.problems.find(isError);
  if (obstacle) throw new KeelsonError(obstacle.code, obstacle.message);
  const spared = planned.steps.filter(isSpared).map(({ ref }) => formatRef(ref));
  const stays = [
    ...work.problems
      .filter(({ code }) => [NOT_UNDONE, 'field-stays', 'claim-size-kept'].includes(code))
      .map(({ message }) => message),
    ...unscaled.map(({ ref }) => `${formatRef(ref)}: keeps its replicas, since it deletes ${SCALED_AWAY}`),
    ...edits.map(({ ref, paths }) => `${formatRef(ref)}: keeps what was set outside this run: ${paths.join(', ')}`),
    ...(spared.length > 0 ? [`left in place, as it may hold older data: ${spared.join(', ')}`] : []),
  ];
  return { work, stays };
}

function editsIn(rollback: ReleaseWork, { work, deployment }: FailedRun) {
  const plannedSteps = new Map(work.steps.map((step) => [objectKey(step.ref), step]));
  const writes = new Map([...deployment.written].map(([step, object]) => [objectKey(step.ref), { step, object }]));
  const hasPreHooks = work.hooks.some(({ event }) => event.startsWith('pre-'));
  return rollback.steps.flatMap((step) => {
    const [planned, written] = [plannedSteps.get(objectKey(step.ref)), writes.get(objectKey(step.ref))];
    const hooksRanLast = written ? deployment.error?.code === 'hook-failed' : hasPreHooks;
    const edits = planned && editsToKeep(step, { planned, written, hooksRanLast });
    return edits ? [{ ref: step.ref, ...edits }] : [];
  });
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
  for (const [step, { metadata }] of added.reverse()) {
    const live = await run.client.get(step.ref, { metadataOnly: true });
    if (!live || !(await run.client.delete(step.ref, { uid: metadata.uid }))) continue;
    run.emit({ type: 'object-written', object: step.ref, action: 'delete' });
    // Its operator may be the next to go.
    await waitUntilFinalized(run, [{ ...step, action: 'delete', live }]);
  }
}

function deletesItsClaims(object: KubeObject): boolean {
  return stringAt(object, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete';
}
