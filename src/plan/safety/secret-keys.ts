// Finds the values of a Secret that exist nowhere else. Field managers are not asked, since a restore rewrites them.

import { getAt, type Json, leavesOf, objectAt } from '../../core/data/json.js';
import { type KubeObject, type ObjectRef, objectKey, refOf } from '../../core/model/object.js';
import type { ReleaseContent } from '../../core/model/release.js';
import { isKind } from '../../objects/kinds.js';
import { readableObjects } from '../../yaml/manifest.js';
import type { PlanContext } from '../context/context.js';
import { isPlaceholder } from '../merge/placeholders.js';

/** The cluster fills these into a service account's token Secret, and fills them again into a new one. */
const TOKEN_KEYS = ['token', 'ca.crt', 'namespace', 'service-ca.crt'];

/**
 * The keys of a live Secret whose values are in no revision of the release, nor in one of `rendered`.
 * Only the keys that `isAtRisk` names are looked for.
 */
export async function keysHeldOnlyBy(
  live: KubeObject,
  { rendered, isAtRisk = () => true }: { rendered: KubeObject[]; isAtRisk?: (key: string) => boolean },
  context: PlanContext,
): Promise<string[]> {
  if (!isKind(live, 'Secret')) return [];
  const refilled = live.type === 'kubernetes.io/service-account-token' ? TOKEN_KEYS : [];
  const data = objectAt(live, 'data') ?? {};
  const missingFrom = (versions: (KubeObject | undefined)[]) => (key: string) =>
    !versions.some((version) => getAt(version, 'data', key) === data[key]);
  const keys = Object.keys(data)
    .filter((key) => !isPlaceholder(data[key]) && !refilled.includes(key) && isAtRisk(key))
    .filter(missingFrom([...rendered, ...context.previous.map((set) => set.get(objectKey(refOf(live))))]));
  return keys.length === 0 ? [] : keys.filter(missingFrom(versionsIn(await context.history(), live, context)));
}

/**
 * Whether a value of a Secret may have been generated. Helm does not record that, and a chart that looks its password
 * up generates nothing after the first time. So each value counts that no value and no template spells out.
 */
export function mayBeGenerated(encoded: Json | undefined, { chart, values }: ReleaseContent): boolean {
  // Of the sources, only a chart generates.
  if (encoded === undefined || (chart.metadata.version === '0.0.0' && !chart.templates?.length)) return false;
  const given = new Set(leavesOf([values, chart.values ?? {}]).map(([, value]) => String(value)));
  const templates = chart.templates?.map(({ data }) => Buffer.from(data).toString()) ?? [];
  return !formsOf(encoded).some((text) => given.has(text) || templates.some((template) => template.includes(text)));
}

export function formsOf(encoded: Json | undefined): string[] {
  return [String(encoded), Buffer.from(String(encoded), 'base64').toString()];
}

/** Whether the last revision rendered this key of a Secret with what may be a generated value. */
export function wasGenerated(secret: ObjectRef, key: string, { request, previous }: PlanContext): boolean {
  const [last] = request.records.active;
  return last !== undefined && mayBeGenerated(getAt(previous[0]?.get(objectKey(secret)), 'data', key), last);
}

/** The object as each of these revisions has it, in its manifest or as a hook. */
function versionsIn(revisions: ReleaseContent[], object: KubeObject, { catalog, request }: PlanContext): KubeObject[] {
  const { name } = object.metadata;
  const texts = revisions.flatMap(({ manifest, hooks }) => [manifest, ...hooks.map((hook) => hook.manifest)]);
  return [...new Set(texts)]
    .filter((text) => text.includes(name))
    .flatMap((text) => readableObjects(text))
    .filter(({ metadata }) => metadata.name === name)
    .map((version) => catalog.place(version, request.release.namespace))
    .filter((version) => objectKey(refOf(version)) === objectKey(refOf(object)));
}
