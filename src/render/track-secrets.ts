// Tells masking which secrets a release has: those in its values, those in its rendered objects, and the texts that its
// templates computed from either. gotemplate/derived-text.ts explains how the last kind is found.

import type { SecretTracker } from '../core/model/secrets.js';
import { readableObjects } from '../yaml/manifest.js';
import type { PreparedRelease } from './types.js';

/** Wraps a prepared release so that each render reports its secrets to `tracker`. */
export function trackSecrets(
  prepared: PreparedRelease,
  tracker: SecretTracker | undefined,
  followSecrets?: () => void,
): PreparedRelease {
  if (!tracker) return prepared;
  tracker.addValues(prepared.values);
  return {
    ...prepared,
    async render(target) {
      try {
        const result = await prepared.render(target);
        const { objects, hooks } = result.rendered;
        const hookSecrets = hooks
          .filter(({ kind }) => kind === 'Secret')
          .flatMap((hook) => readableObjects(hook.manifest));
        for (const object of [...objects, ...hookSecrets]) tracker.addObject(object);
        return result;
      } finally {
        // This comes last, because a value also becomes secret by ending up in a Secret. It runs after a failure too,
        // because the error may quote a computed text.
        followSecrets?.();
      }
    },
  };
}
