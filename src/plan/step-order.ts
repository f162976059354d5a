import { objectKey } from '../core/object.js';
import { podSpecKeys } from './kinds.js';
import type { ObjectStep } from './work.js';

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
