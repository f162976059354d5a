import type { SecretTracker } from '../core/model/secrets.js';
import { readableObjects } from '../yaml/manifest.js';
import type { PreparedRelease } from './types.js';

/** The same release, which tells `tracker` of the secrets in its values and in each render. */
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
        // Only now, since a value is also secret by landing in a Secret.
        followSecrets?.();
      }
    },
  };
}
