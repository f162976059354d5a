import { jsonEqual } from '../core/data/json.js';
import type { KubeObject } from '../core/model/object.js';
import {
  MANAGED_BY_LABEL,
  ownerOf,
  RELEASE_NAME_ANNOTATION,
  RELEASE_NAMESPACE_ANNOTATION,
  sameRelease,
} from './ownership.js';

export const LAST_APPLIED_ANNOTATION = 'kubectl.kubernetes.io/last-applied-configuration';

/** Metadata that only the server writes. */
export const SERVER_METADATA = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
  'selfLink',
];

/** Annotations that tools and controllers write for their own use. */
export const BOOKKEEPING_ANNOTATIONS = [
  LAST_APPLIED_ANNOTATION,
  RELEASE_NAME_ANNOTATION,
  RELEASE_NAMESPACE_ANNOTATION,
  'deployment.kubernetes.io/revision',
  'deprecated.daemonset.template.generation',
];

/**
 * A shallow copy without the fields that a plan never shows. `status` stays only if `desired` has one, which a custom
 * resource without a status subresource may.
 */
export function contentOf(object: KubeObject, desired?: KubeObject): KubeObject {
  const metadata = { ...object.metadata };
  for (const key of SERVER_METADATA) delete metadata[key];
  for (const [member, hidden] of [
    ['labels', [MANAGED_BY_LABEL]],
    ['annotations', BOOKKEEPING_ANNOTATIONS],
  ] as const) {
    const shown = { ...metadata[member] };
    for (const key of hidden) delete shown[key];
    if (Object.keys(shown).length > 0) metadata[member] = shown;
    else delete metadata[member];
  }
  const content: KubeObject = { ...object, metadata };
  if (desired?.status === undefined) delete content.status;
  return content;
}

/** Whether two reads show the same object of the same release, with no difference in the fields that a plan shows. */
export function sameContent(a: KubeObject | undefined, b: KubeObject | undefined): boolean {
  if (!a || !b) return a === b;
  if (a.metadata.uid !== b.metadata.uid || a.metadata.deletionTimestamp !== b.metadata.deletionTimestamp) return false;
  return sameRelease(ownerOf(a), ownerOf(b)) && jsonEqual(contentOf(a), contentOf(b));
}
