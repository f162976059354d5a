import { createHash, randomBytes, scrypt } from 'node:crypto';
import { promisify } from 'node:util';
import { sortedByKey } from '../../core/collections.js';
import { stringifyExactJson } from '../../core/data/exact-json.js';
import { isJsonObject } from '../../core/data/json.js';
import type { Plan } from '../../core/model/plan.js';
import { CHECKSUM_ANNOTATION } from '../../objects/ownership.js';
import { overwrittenBy } from '../../plan/compare/overwritten.js';
import { exceedsShown } from '../../plan/hooks/existing-objects.js';
import { isRendered } from '../../plan/object-change.js';
import { FreshValues } from '../render/fresh-values.js';
import type { PlannedRelease } from './types.js';

type SecretDigest = NonNullable<Plan['secretDigest']>;

/** Part of the plan's format: 32 MiB for each guess at a secret. */
const COST = { N: 2 ** 15, r: 8, p: 1, maxmem: 64 * 1024 * 1024 };
const SALT_BYTES = 16;
const DIGEST_BYTES = 32;

const slowHash = promisify<Buffer, Buffer, number, typeof COST, Buffer>(scrypt);

/** One digest over all that the plan would write, unmasked. Newly generated values differ in each run, and are left out. */
export async function digestChanges(
  releases: PlannedRelease[],
  salt = randomBytes(SALT_BYTES).toString('base64'),
): Promise<SecretDigest> {
  const fresh = new FreshValues(releases);
  const content = createHash('sha256');
  for (const release of releases.filter(({ changeSet }) => changeSet.action !== 'none')) {
    content.update(canonicalJson(boundContent(release), fresh));
  }
  const digest = await slowHash(content.digest(), Buffer.from(salt, 'base64'), DIGEST_BYTES, COST);
  return { algorithm: 'scrypt', salt, digest: digest.toString('base64') };
}

/**
 * What we would send, and what it would replace. The results of dry runs are left out: a plan made with read-only
 * rights has none, and must still match the plan of the run that applies it.
 */
function boundContent({ changeSet }: PlannedRelease) {
  return {
    release: [changeSet.release.namespace, changeSet.release.name, changeSet.action],
    values: changeSet.content?.values,
    objects: changeSet.objectChanges.map((change) => [
      isRendered(change) ? change.desired : change.ref,
      overwrittenBy(change),
    ]),
    hooks: changeSet.hooks.map(({ event, objects, existingObjects }) => [
      event,
      objects,
      ...existingObjects
        .filter((change) => exceedsShown(change))
        .map(({ ref, takeover, dataLoss }) => [ref, takeover?.from, dataLoss]),
    ]),
  };
}

function canonicalJson(value: unknown, fresh: FreshValues): string {
  return stringifyExactJson(value, (key, item: unknown) => {
    // This checksum covers data that is in the digest anyway, and that may hold newly generated values.
    if (key === CHECKSUM_ANNOTATION) return undefined;
    if (!isJsonObject(item)) return fresh.stablePartOf(item, key) ?? item;
    return Object.fromEntries(sortedByKey(Object.entries(item)));
  });
}
