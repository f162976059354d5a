import { objectsAt } from '../../core/data/json.js';
import { objectKey } from '../../core/model/object.js';
import { podSpecKeys } from '../../objects/pods.js';
import type { ObjectChange } from '../object-change.js';
import { awaitsDeleteOf, goesFirst, pvcsFreedBy } from '../object-change.js';

/**
 * Moves each replaced PVC after the changes that remove its pods. All of them come before the first other workload. At
 * that point the new pods have everything else that they need, and no new pod has mounted the old PVC.
 */
export function withPvcsFreed(objectChanges: readonly ObjectChange[]): ObjectChange[] {
  const freesPvcs = (change: ObjectChange) => pvcsFreedBy(change).length > 0;
  const freeing = objectChanges.filter(freesPvcs);
  const keys = new Set(freeing.flatMap(pvcsFreedBy).map(objectKey));
  const pvcs = objectChanges.filter(({ ref }) => keys.has(objectKey(ref)));
  const firstWorkload = objectChanges.findIndex((change) => freesPvcs(change) || podSpecKeys(change.ref));
  if (pvcs.length === 0) return [...objectChanges];
  const stays = (change: ObjectChange) => !freesPvcs(change) && !pvcs.includes(change);
  return [
    ...objectChanges.slice(0, firstWorkload).filter(stays),
    ...freeing.filter(({ action }) => action !== 'replace'),
    // These are deleted here, and created again only after the PVCs.
    ...freeing.filter(({ action }) => action === 'replace'),
    ...pvcs,
    ...objectChanges.slice(firstWorkload).filter(stays),
  ];
}

/**
 * A webhook that does not answer blocks every write that it checks, so the release's own change to that webhook comes
 * first.
 */
export function withWebhookFixesFirst(objectChanges: readonly ObjectChange[]): ObjectChange[] {
  const failures = objectChanges
    .flatMap(({ problems }) => problems)
    .filter(({ code }) => code === 'webhook-unavailable');
  const isFix = ({ action, live }: ObjectChange) =>
    action === 'update' &&
    objectsAt(live, 'webhooks').some(({ name }) =>
      failures.some(({ message }) => message.includes(`webhook "${name}"`)),
    );
  return [...objectChanges.filter(isFix), ...objectChanges.filter((change) => !isFix(change))];
}

/**
 * Moves the deletes that go first. An object that makes room for one of its kind is deleted just before that one is
 * written, so that the gap is short. Webhooks, policies and limits are deleted before the whole manifest.
 */
export function withObstaclesFirst(objectChanges: readonly ObjectChange[]): ObjectChange[] {
  const ordered: ObjectChange[] = objectChanges.filter((change) => !goesFirst(change));
  for (const obstacle of objectChanges.filter(goesFirst)) {
    const successor = ordered.findIndex(
      (other) => other.ref.kind === obstacle.ref.kind && awaitsDeleteOf(other, obstacle),
    );
    ordered.splice(successor >= 0 ? successor : ordered.findIndex(({ origin }) => origin !== 'crds'), 0, obstacle);
  }
  return ordered;
}
