import { objectsAt } from '../../core/data/json.js';
import { objectKey } from '../../core/model/object.js';
import { podSpecKeys } from '../../objects/kinds.js';
import type { ObjectStep } from '../types.js';

/**
 * Puts a replaced claim behind the steps that remove its pods. They all go before the first other workload: by then
 * the new pods have all else that they need, and none has come to mount the old claim.
 */
export function withClaimsFreed(steps: readonly ObjectStep[]): ObjectStep[] {
  const freeing = steps.filter(({ frees }) => frees);
  const keys = new Set(freeing.flatMap(({ frees = [] }) => frees.map(objectKey)));
  const claims = steps.filter(({ ref }) => keys.has(objectKey(ref)));
  const firstWorkload = steps.findIndex(({ ref, frees }) => frees || podSpecKeys(ref));
  if (claims.length === 0) return [...steps];
  const stays = (step: ObjectStep) => !step.frees && !claims.includes(step);
  return [
    ...steps.slice(0, firstWorkload).filter(stays),
    ...freeing.filter(({ action }) => action !== 'replace'),
    // These are deleted here, and created again only after the claims.
    ...freeing.filter(({ action }) => action === 'replace'),
    ...claims,
    ...steps.slice(firstWorkload).filter(stays),
  ];
}

/** A webhook that does not answer holds up every write that it guards, so the release's own change to it comes first. */
export function withWebhookFixesFirst(steps: readonly ObjectStep[]): ObjectStep[] {
  const failures = steps.flatMap(({ problems }) => problems).filter(({ code }) => code === 'webhook-unavailable');
  const isFix = ({ action, live }: ObjectStep) =>
    action === 'update' &&
    objectsAt(live, 'webhooks').some(({ name }) =>
      failures.some(({ message }) => message.includes(`webhook "${name}"`)),
    );
  return [...steps.filter(isFix), ...steps.filter((step) => !isFix(step))];
}

/**
 * Moves the deletes that go first. An object that makes way for one of its kind goes just before that one, so that the
 * gap is short. Webhooks, policies and limits go before all of the manifest.
 */
export function withObstaclesFirst(steps: readonly ObjectStep[]): ObjectStep[] {
  const ordered = steps.filter(({ goesFirst }) => !goesFirst);
  for (const obstacle of steps.filter(({ goesFirst }) => goesFirst)) {
    const key = objectKey(obstacle.ref);
    const successor = ordered.findIndex(
      ({ ref, waitsFor }) => ref.kind === obstacle.ref.kind && waitsFor?.includes(key),
    );
    ordered.splice(successor >= 0 ? successor : ordered.findIndex(({ origin }) => origin !== 'crds'), 0, obstacle);
  }
  return ordered;
}
