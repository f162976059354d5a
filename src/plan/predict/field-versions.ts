// Each entry of `managedFields` names an API version, and the server converts the object to each of them on a write.
// A CRD without a conversion webhook converts only the `apiVersion`, so a field that the old version lacks makes that
// fail: an apply is refused, and any other write wipes all entries. Such a CRD's fields have the same paths in every
// version, so the entries stay true when they are moved to the new one.
import { objectsAt, stringAt } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import { isBuiltIn } from '../../objects/kinds.js';
import type { DryRunResult } from './dry-run.js';

const entriesOf = (object: KubeObject) => objectsAt(object, 'metadata', 'managedFields');

export function hasOwnersInOtherVersions(live: KubeObject): boolean {
  return !isBuiltIn(live) && entriesOf(live).some(({ apiVersion }) => apiVersion !== live.apiVersion);
}

export function convertsByWebhook(crd: KubeObject): boolean {
  return stringAt(crd, 'spec', 'conversion', 'strategy') === 'Webhook';
}

/** Whether a dry run shows that the server could not convert the object to the version of some entry. */
export function failedToConvert(answer: DryRunResult): boolean {
  if (answer.type === 'accepted') return entriesOf(answer.object).length === 0;
  return answer.error.status === 500 && answer.error.serverMessage.includes('failed to convert');
}

export function withOwnersInOwnVersion(object: KubeObject): KubeObject {
  const managedFields = entriesOf(object).map((entry) => ({ ...entry, apiVersion: object.apiVersion }));
  return { ...object, metadata: { ...object.metadata, managedFields } };
}
