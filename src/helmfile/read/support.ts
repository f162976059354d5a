import { isUnset } from '../format/merge-specs.js';
import type { Place } from '../format/place.js';
import type { LoadContext } from './context.js';

const ONLY_FOR_HELM_DIFF = 'it tunes helm-diff, and keelson makes its own plan';
const NO_KUBEDOG = 'keelson waits by itself, for all objects, and fails if they do not get ready';
const DEPENDENCIES = 'keelson fetches only what a chart lacks, and leaves its folder alone';

/** Keys that are accepted with a notice, and why they do nothing here. */
export const NOTICED_KEYS: Readonly<Record<string, string>> = {
  helmBinary: 'keelson does not need the helm program',
  filepath: '`build` writes it only for information',
  renderedvalues: '`build` writes it only for information',
  directory: 'chart names the folder',
  forceGoGetter: 'a git:: address is always fetched',
  waitRetries: 'keelson retries by itself while it waits',
  forceConflicts: 'keelson always takes ownership of the fields that a release sets, and shows it in the plan',
  serverSide: 'keelson always uses server-side apply',
  helmStuckGrace: 'keelson runs no helm program that could hang',
  llm: 'only `helmfile doctor` uses it',
  disableOpenAPIValidation: 'only the API server validates objects',
  skipDeps: DEPENDENCIES,
  skipRefresh: DEPENDENCIES,
  unitTests: 'keelson does not run helm-unittest',
  diffArgs: ONLY_FOR_HELM_DIFF,
  suppressDiff: ONLY_FOR_HELM_DIFF,
  suppressOutputLineRegex: ONLY_FOR_HELM_DIFF,
  disableAutoDetectedKubeVersionForDiff: ONLY_FOR_HELM_DIFF,
  trackLogs: NO_KUBEDOG,
  trackFailedLogs: 'keelson always shows the logs of a pod that fails',
  trackKinds: NO_KUBEDOG,
  skipKinds: NO_KUBEDOG,
  trackResources: NO_KUBEDOG,
  trackFailOnError: NO_KUBEDOG,
  kubedogQPS: NO_KUBEDOG,
  kubedogBurst: NO_KUBEDOG,
};

/** Keys that would change the outcome and that keelson does not support, each with the hint for its error. */
export const REFUSED_KEYS: Readonly<Record<string, string>> = {
  recreatePods: 'Helm 4 dropped it too; put a checksum of the config in an annotation of the pods',
  adopt: 'use takeOwnership',
  managed: 'name the registry with oci: true',
};

function keysInUse(spec: object, table: Readonly<Record<string, string>>): [key: string, text: string][] {
  return Object.keys(spec)
    .filter((key) => Object.hasOwn(table, key) && !isUnset(Reflect.get(spec, key)))
    .map((key) => [key, table[key] ?? '']);
}

export function noticeIgnoredKeys(spec: { place: Place }, context: LoadContext): void {
  for (const [key, why] of keysInUse(spec, NOTICED_KEYS)) {
    const message = `${key} has no effect: ${why}`;
    context.report({ severity: 'notice', code: 'ignored-key', message, ...spec.place.at(key).location });
  }
}

/** `placeOf` says where a key was set. */
export function refuseUnsupportedKeys(spec: object, placeOf: (key: string) => Place): void {
  for (const [key, hint] of keysInUse(spec, REFUSED_KEYS)) {
    throw placeOf(key).error('unsupported', `keelson does not support ${key}`, hint);
  }
}
