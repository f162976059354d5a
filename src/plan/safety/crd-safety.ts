import { addToGroup } from '../../core/collections.js';
import { formatPath } from '../../core/data/field-path.js';
import { getAt, type Json, stringAt } from '../../core/data/json.js';
import { formatRef, type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { isApiError } from '../../kube/api-error.js';
import type { ClusterReader, ListOptions } from '../../kube/client.js';
import { mayPruneMore, prunedFields } from '../../objects/crd-pruning.js';
import { schemaOf, storageVersion, versionsOf } from '../../objects/crd-schema.js';
import { readServerPath, valueAt } from '../../objects/paths.js';
import { convertsByWebhook } from '../predict/field-versions.js';
import { objectError, objectWarning } from '../problems.js';

/** The instances of a live CRD, in all namespaces. `undefined` where they cannot be listed. */
export async function instancesOf(crd: KubeObject, reader: ClusterReader, options?: ListOptions) {
  const served = versionsOf(crd).filter((version) => version.served);
  const version = served.find(({ name }) => name === storageVersion(crd)) ?? served[0];
  if (!version) return undefined;
  const apiVersion = `${stringAt(crd, 'spec', 'group')}/${version.name}`;
  try {
    return (await reader.list({ apiVersion, kind: stringAt(crd, 'spec', 'names', 'kind') ?? '' }, options)).items;
  } catch (error) {
    // A conversion webhook that is down gives a 500.
    if (isApiError(error, 403, 500)) return undefined;
    throw error;
  }
}

export function droppedStoredVersions(live: KubeObject, desired: KubeObject): Problem[] {
  const stored = [getAt(live, 'status', 'storedVersions') ?? []].flat();
  return stored
    .filter((version) => !versionsOf(desired).some(({ name }) => name === version))
    .map((version) =>
      objectError(refOf(desired), {
        code: 'crd-drops-stored-version',
        path: 'spec.versions',
        text: `version ${version} is dropped, but objects may still be stored in it`,
        hint: `keep ${version} until its objects are rewritten and it is gone from the CRD's status.storedVersions`,
      }),
    );
}

/**
 * An error for each field that an instance uses and that the server would prune under the desired CRD.
 * `rewritten` has the objects that the same release changes, as they will be. They may drop the field in this plan.
 */
export async function droppedFieldsInUse(
  { live, desired }: { live: KubeObject; desired: KubeObject },
  rewritten: ReadonlyMap<string, KubeObject | undefined>,
  reader: ClusterReader,
): Promise<Problem[]> {
  // Without a webhook, the next write of an instance stores its fields as they are under the new stored version.
  const nextStored = convertsByWebhook(desired) ? [] : [storageVersion(desired)];
  const schemasFor = (version: Json | undefined) =>
    [...new Set([version, ...nextStored])]
      .map((name) => schemaOf(desired, name))
      .filter((schema) => schema !== undefined);
  const old = schemaOf(live, storageVersion(live));
  if (!old || !schemasFor(storageVersion(live)).some((next) => mayPruneMore(old, next))) return [];
  const ref = refOf(desired);
  const instances = await instancesOf(live, reader);
  if (!instances) {
    const text = 'its schema drops fields, and its instances cannot be listed to see whether they use them';
    return [
      objectWarning(ref, {
        code: 'crd-unchecked',
        text,
        hint: 'ask for the right to list them in all namespaces, or check its conversion webhook',
      }),
    ];
  }
  const users = new Map<string, string[]>();
  for (const instance of instances) {
    const key = objectKey(refOf(instance));
    const pruned = schemasFor(instance.apiVersion.split('/')[1]).flatMap((schema) => prunedFields(instance, schema));
    const staysInUse = (field: string) => {
      const path = rewritten.has(key) && readServerPath(field, instance);
      return !path || valueAt(rewritten.get(key), path) !== undefined;
    };
    const fields = pruned.map((path) => formatPath(path)).filter(staysInUse);
    for (const field of new Set(fields.map((path) => path.replace(/\[\d+\]/g, '[*]')))) {
      addToGroup(users, field, formatRef(refOf(instance)));
    }
  }
  return [...users].map(([path, names]) =>
    objectError(ref, {
      code: 'crd-drops-field',
      path,
      text: `the schema drops this field, which ${names[0]}${names.length > 1 ? ' and others' : ''} would lose`,
      hint: 'remove the field from those objects first, or keep it in the schema',
    }),
  );
}
