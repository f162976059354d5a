import { KeelsonError } from '../core/errors.js';
import { getAt, type Json, numberAt } from '../core/json.js';
import { formatRelease, type ReleaseId, type RenderedRelease } from '../core/release.js';
import type { SecretSet } from '../mask/secret-set.js';
import type { ReleaseWork } from '../plan/work.js';
import type { ReleaseRecords } from '../records/types.js';

const FORMAT_VERSION = 1;

/** Leaves the state's Secret room for what else it holds. */
export const MAX_REMEMBERED_SECRET_BYTES = 256 * 1024;

/** Tells the masker of the Secrets that a release has and had. */
export function noteSecretObjects({ steps, hooks }: ReleaseWork, secrets: SecretSet): void {
  for (const { desired, live } of steps) for (const object of [desired, live]) if (object) secrets.addObject(object);
  for (const object of hooks.flatMap(({ objects }) => objects)) secrets.addObject(object);
}

/** Tells the masker of what was secret in earlier revisions, and may have left the stack since. */
export function recallSecrets(records: ReleaseRecords, secrets: SecretSet): void {
  secrets.add(rememberedSecrets(records, records.state?.sensitive));
}

/** The secrets in a release's values and objects, current ones first, to be kept in its state. */
export function secretsToRemember(rendered: RenderedRelease, records: ReleaseRecords, secrets: SecretSet): Json {
  // The data of a Secret is masked whether or not we remember it.
  const exposed = rendered.objects.map((object) => (object.kind === 'Secret' ? object.metadata : object));
  const current = secrets.foundIn([rendered.values, ...exposed]);
  let room = MAX_REMEMBERED_SECRET_BYTES;
  const values = [...new Set([...current, ...rememberedSecrets(records, records.state?.sensitive)])].filter((value) => {
    const fits = Buffer.byteLength(value) <= room;
    if (fits) room -= Buffer.byteLength(value);
    return fits;
  });
  return { formatVersion: FORMAT_VERSION, values };
}

function rememberedSecrets(release: ReleaseId, stored: Json | undefined): string[] {
  if ((numberAt(stored, 'formatVersion') ?? 0) > FORMAT_VERSION) {
    throw new KeelsonError('newer-format', `the state of ${formatRelease(release)} was written by a newer keelson`, {
      hint: 'upgrade keelson',
    });
  }
  const values = getAt(stored, 'values');
  return Array.isArray(values) ? values.filter((value) => typeof value === 'string') : [];
}
