// Checks whether the new object of a replace fits its quotas after the old one is gone. A dry run cannot tell, because
// it counts both.
import { getAt, jsonEqual, objectAt, objectsAt } from '../../core/data/json.js';
import { formatRef, groupOf, type KubeObject, type ObjectRef, objectKey } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { unlessForbidden } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import { isKind } from '../../objects/kinds.js';
import { amountOf, formatAmount } from '../../objects/quantity.js';
import { usageOf } from '../../objects/quota-usage.js';
import type { ObjectChange } from '../object-change.js';
import { isDelete, isPredicted, isVisible, isWrite, writtenObjectOf } from '../object-change.js';
import type { QuotaLimit } from '../prediction.js';
import { objectError } from '../problems.js';
import type { ReleaseChangeSet } from '../types.js';

const EXCEEDED = /exceeded quota: (\S+), requested: (\S+), used: (\S+), limited: (\S+)$/;

export function isQuotaExceeded(serverMessage: string): boolean {
  return EXCEEDED.test(serverMessage);
}

/** `undefined` without the right to list them. */
export async function readQuotas(namespace: string, reader: ClusterReader): Promise<KubeObject[] | undefined> {
  return (await reader.list({ apiVersion: 'v1', kind: 'ResourceQuota', namespace }).catch(unlessForbidden))?.items;
}

/** How much more of a quota's resource is in use after a write. It is negative if the write frees some. */
export function growthOf(
  { before, after }: { before?: KubeObject; after?: KubeObject },
  resource: string,
  plural: string,
): bigint {
  const usage = (object: KubeObject | undefined) => (object ? usageOf(object, resource, plural) : 0n);
  return usage(after) - usage(before);
}

export function describeExcess({ resource, used, hard }: Pick<QuotaLimit, 'resource' | 'used' | 'hard'>): string {
  return `${resource} would be ${formatAmount(used)}, and is limited to ${formatAmount(hard)}`;
}

/** `refusal` is the server's message about the new object, if that exceeds a quota together with the old one. */
export async function readQuotaLimits(
  reader: ClusterReader,
  { live, successor, refusal = '' }: { live: KubeObject; successor: KubeObject; refusal?: string },
): Promise<QuotaLimit[]> {
  const { namespace } = live.metadata;
  if (namespace === undefined) return [];
  const plural = (await reader.discover()).find(live.apiVersion, live.kind)?.plural ?? '';
  const quotas = (await readQuotas(namespace, reader)) ?? [];
  const limits = new Map<string, QuotaLimit>();
  for (const quota of quotas.filter((one) => !hasScopes(one))) {
    for (const [resource, hard] of Object.entries(objectAt(quota, 'status', 'hard') ?? {})) {
      const requested = usageOf(successor, resource, plural);
      if (requested === 0n) continue;
      const now = amountOf(getAt(quota, 'status', 'used', resource)) ?? 0n;
      const used = now - usageOf(live, resource, plural) + requested;
      const { name } = quota.metadata;
      limits.set(`${name} ${resource}`, { quota: name, resource, hard: amountOf(hard) ?? 0n, used, plural });
    }
  }

  // The figures in the server's message take precedence: they include defaults and scopes, and need no right to read
  // quotas.
  const [, quota = '', ...lists] = EXCEEDED.exec(refusal) ?? [];
  const [requests, inUse, hards] = lists.map(parseAmounts);
  const known = quotas.find(({ metadata }) => metadata.name === quota);
  const isScoped = known ? hasScopes(known) : isKind(live, 'Pod');
  for (const [resource, requested] of requests ?? []) {
    const freed = isScoped && !jsonEqual(scopesOf(live), scopesOf(successor)) ? 0n : usageOf(live, resource, plural);
    const used = (inUse?.get(resource) ?? 0n) - freed + requested;
    const limit = { quota, resource, hard: hards?.get(resource) ?? 0n, used };
    limits.set(`${quota} ${resource}`, isScoped ? limit : { ...limit, plural });
  }
  return [...limits.values()];
}

/** Whether a new object that the server refused for a quota fits once `freed` are gone. */
export function fitsQuotaWithout(refusal: string, freed: readonly KubeObject[], plural: string): boolean {
  const [, , ...lists] = EXCEEDED.exec(refusal) ?? [];
  const [requests, inUse, hards] = lists.map(parseAmounts);
  if (!requests) return false;
  return [...requests].every(([resource, requested]) => {
    const room = freed.reduce((total, object) => total + usageOf(object, resource, plural), 0n);
    return (inUse?.get(resource) ?? 0n) - room + requested <= (hards?.get(resource) ?? 0n);
  });
}

function parseAmounts(list: string): Map<string, bigint> {
  const pairs = list.split(',').map((pair) => pair.split('='));
  return new Map(pairs.map(([resource = '', amount]) => [resource, amountOf(amount) ?? 0n]));
}

export function hasScopes(quota: KubeObject): boolean {
  return getAt(quota, 'spec', 'scopes') !== undefined || getAt(quota, 'spec', 'scopeSelector') !== undefined;
}

/** The fields that decide which quota scopes a pod or a PVC is in. */
function scopesOf(object: KubeObject) {
  const asksForResources = objectsAt(object, 'spec', 'containers').some(
    (container) => getAt(container, 'resources', 'requests') ?? getAt(container, 'resources', 'limits'),
  );
  const classes = ['priorityClassName', 'volumeAttributesClassName'].map((key) => getAt(object, 'spec', key) ?? '');
  return [...classes, asksForResources, getAt(object, 'spec', 'activeDeadlineSeconds') !== undefined];
}

/** An error for each limit that is exceeded. `others` are the other objects that were counted. */
export function exceededLimits(ref: ObjectRef, limits: readonly QuotaLimit[], others: ObjectRef[] = []): Problem[] {
  return limits
    .filter(({ used, hard }) => used > hard)
    .map((limit) => {
      const together = others.length > 0 ? `, together with ${others.map(formatRef).join(', ')}` : '';
      const text = `cannot be replaced, as the new object would exceed the quota ${limit.quota}${together}: ${describeExcess(limit)}`;
      return objectError(ref, { code: 'replacement-refused', text, hint: 'ask for less, or raise the quota' });
    });
}

/**
 * Checks a replace against its quotas, together with all else that the plan writes. `changeSets` are the releases of
 * its cluster.
 */
export function quotaProblems(
  change: ObjectChange,
  own: ReleaseChangeSet,
  changeSets: readonly ReleaseChangeSet[],
): Problem[] {
  if (change.action !== 'replace') return [];
  const { ref, quotas } = change;
  const isPeer = (other: ObjectChange) =>
    other.ref.namespace === ref.namespace &&
    other.ref.kind === ref.kind &&
    groupOf(other.ref.apiVersion) === groupOf(ref.apiVersion) &&
    other.ref.name !== ref.name;
  return quotas.flatMap((limit) => {
    const growths = changeSets.flatMap((changeSet) =>
      changeSet.objectChanges
        .filter(isPeer)
        .map((other) => ({ ref: other.ref, amount: growthBy(other, limit) }))
        // Another release may be applied later, so the room that it frees cannot be relied on.
        .filter(({ amount }) => amount > 0n || (amount < 0n && changeSet === own)),
    );
    const used = growths.reduce((total, { amount }) => total + amount, limit.used);
    const others = growths.filter(({ amount }) => amount > 0n).map((growth) => growth.ref);
    return exceededLimits(ref, [{ ...limit, used, hard: plannedHard(limit, ref, own) }], others);
  });
}

function growthBy(change: ObjectChange, { resource, plural }: QuotaLimit): bigint {
  if (plural === undefined || !isVisible(change) || (isDelete(change) && !change.goesFirst)) return 0n;
  const after = isWrite(change) && change.write?.method === 'create' ? change.write.body : writtenObjectOf(change);
  return growthOf({ before: change.live, after }, resource, plural);
}

/** The limit as it will be after the plan. A release writes its quotas before the objects that they count. */
function plannedHard(
  { quota: name, resource, hard }: QuotaLimit,
  { namespace }: ObjectRef,
  own: ReleaseChangeSet,
): bigint {
  const key = objectKey({ apiVersion: 'v1', kind: 'ResourceQuota', namespace, name });
  const planned = own.objectChanges.filter(isPredicted).find(({ ref }) => objectKey(ref) === key)?.predicted;
  return amountOf(getAt(planned, 'spec', 'hard', resource)) ?? hard;
}
