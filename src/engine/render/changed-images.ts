import { imagesIn } from '../../core/model/images.js';
import type { Problem } from '../../core/problem.js';
import type { ReleaseChangeSet } from '../../plan/types.js';
import type { RenderResult } from '../../render/types.js';
import { readableObjects } from '../../yaml/manifest.js';

/**
 * A render's problems. The warning about an image that YAML changed becomes an error, unless that image already runs.
 */
export function blockingChangedImages(
  { problems, changedImages }: RenderResult,
  changeSet: ReleaseChangeSet,
): Problem[] {
  if (changedImages.length === 0) return problems;
  const hooks = changeSet.records.deployed?.hooks.flatMap(({ manifest }) => readableObjects(manifest)) ?? [];
  const running = new Set(imagesIn([...changeSet.objectChanges.flatMap(({ live }) => (live ? [live] : [])), ...hooks]));
  const errors = changedImages.flatMap(({ image, problem }): Problem[] =>
    running.has(image) ? [] : [{ ...problem, severity: 'error' }],
  );
  return [...problems.filter(({ message }) => !errors.some((error) => error.message === message)), ...errors];
}
