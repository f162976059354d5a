import { type Json, objectAt } from '../../core/data/json.js';
import { type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import { lastSuccessful } from '../../records/history.js';
import type { ReleaseRecords, Revision } from '../../records/types.js';

/**
 * For the rollback of an uninstalled release: its Secrets with the values that were changed in the cluster. No record
 * has those, and the volumes that stayed may need them.
 */
export function withKeptEdits(
  objects: ReadonlyMap<string, KubeObject>,
  records: ReleaseRecords,
): Map<string, KubeObject> | undefined {
  const { kept, last } = records;
  if (!kept || !last || lastSuccessful(records)) return undefined;
  const edited = new Map<string, KubeObject>();
  for (const secret of kept.secrets) {
    const key = objectKey(refOf(secret));
    const object = objects.get(key);
    const edits = Object.entries(objectAt(secret, 'data') ?? {}).filter(([, value]) => !wasDeployed(value, last));
    if (object && edits.length > 0)
      edited.set(key, { ...object, data: { ...objectAt(object, 'data'), ...Object.fromEntries(edits) } });
  }
  return edited;
}

/** Whether a value of a Secret's `data` is in a revision's manifest, encoded or not. */
export function wasDeployed(value: Json | undefined, { manifest }: Revision): boolean {
  return manifest.includes(String(value)) || manifest.includes(Buffer.from(String(value), 'base64').toString());
}
