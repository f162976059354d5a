// Finds the values of a Secret that exist nowhere else. Field managers are not asked, since a restore rewrites them.

import { getAt, type Json, leavesOf, objectAt } from '../../core/data/json.js';
import { type KubeObject, type ObjectRef, objectKey } from '../../core/model/object.js';
import type { ReleaseContent } from '../../core/model/release.js';
import { isKind } from '../../objects/kinds.js';
import type { PlanContext } from '../context/context.js';
import { isPlaceholder } from '../merge/placeholders.js';

/** The cluster fills these into a service account's token Secret, and fills them again into a new one. */
const TOKEN_KEYS = ['token', 'ca.crt', 'namespace', 'service-ca.crt'];

/** The keys of a live Secret whose values are in none of the other `versions` of it. */
export function keysHeldOnlyBy(live: KubeObject, versions: KubeObject[]): string[] {
  if (!isKind(live, 'Secret')) return [];
  const refilled = live.type === 'kubernetes.io/service-account-token' ? TOKEN_KEYS : [];
  return Object.entries(objectAt(live, 'data') ?? {})
    .filter(([key, value]) => !isPlaceholder(value) && !refilled.includes(key))
    .filter(([key, value]) => !versions.some((version) => getAt(version, 'data', key) === value))
    .map(([key]) => key);
}

/** Whether a revision was rendered from a chart. Other sources get a stand-in chart, and cannot generate values. */
export function isFromChart({ chart }: ReleaseContent): boolean {
  return chart.metadata.version !== '0.0.0' || Boolean(chart.templates?.length);
}

/**
 * Whether a value of a Secret may have been generated. Helm does not record that, and a chart that looks its password
 * up generates it only the first time. So any value counts that is not written literally in the values or in a
 * template.
 */
export function mayBeGenerated(encoded: Json | undefined, content: ReleaseContent): boolean {
  if (encoded === undefined || !isFromChart(content)) return false;
  const { chart, values } = content;
  const given = new Set(leavesOf([values, chart.values ?? {}]).map(([, value]) => String(value)));
  const templates = chart.templates?.map(({ data }) => Buffer.from(data).toString()) ?? [];
  return !formsOf(encoded).some((text) => given.has(text) || templates.some((template) => template.includes(text)));
}

function formsOf(encoded: Json | undefined): string[] {
  return [String(encoded), Buffer.from(String(encoded), 'base64').toString()];
}

/** Whether the last revision rendered this key of a Secret with what may be a generated value. */
export function wasGenerated(secret: ObjectRef, key: string, { request, previous }: PlanContext): boolean {
  const [last] = request.records.active;
  return last !== undefined && mayBeGenerated(getAt(previous[0]?.get(objectKey(secret)), 'data', key), last);
}
