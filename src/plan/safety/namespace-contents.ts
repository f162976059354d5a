import { ascending } from '../../core/collections.js';
import type { KubeObject } from '../../core/model/object.js';
import { formatRelease } from '../../core/model/release.js';
import { isApiError } from '../../kube/api-error.js';
import { ownerOf } from '../../objects/ownership.js';
import { recordKind } from '../../records/driver.js';
import type { PlanContext } from '../context/context.js';

const MAX_NAMED = 10;

/** The other releases and the claims that are deleted with a Namespace, in words. `undefined` where it has none. */
export async function contentsOf(namespace: string, context: PlanContext): Promise<string | undefined> {
  const [records, pvcs] = await Promise.all([recordsIn(namespace, context), context.pvcs.inNamespace(namespace)]);
  const recorded = (records ?? []).map(({ metadata }) => ({ namespace, name: metadata.labels?.name ?? '' }));
  const own = formatRelease(context.request.release);
  const releases = recorded.map(formatRelease).filter((name) => name !== own);
  // A release that is recorded elsewhere may keep its data here.
  const nameOf = (pvc: KubeObject) => {
    const owner = ownerOf(pvc);
    const isElsewhere = owner && owner.namespace !== namespace && formatRelease(owner) !== own;
    return isElsewhere ? `${pvc.metadata.name} (of ${formatRelease(owner)})` : pvc.metadata.name;
  };
  const parts = [
    records ? named('release', releases) : 'any other releases, which cannot be listed',
    pvcs ? named('claim', pvcs.map(nameOf)) : 'any claims, which cannot be listed',
  ];
  return parts.filter(Boolean).join(' and ') || undefined;
}

async function recordsIn(namespace: string, { reader }: PlanContext): Promise<KubeObject[] | undefined> {
  const query = { apiVersion: 'v1', kind: recordKind(), namespace, labelSelector: 'owner=helm,status!=superseded' };
  try {
    const { items } = await reader.list(query, { metadataOnly: true });
    return items.filter(({ metadata }) => metadata.labels?.status !== 'uninstalled');
  } catch (error) {
    if (isApiError(error, 403)) return undefined;
    throw error;
  }
}

function named(noun: string, found: string[]): string | undefined {
  const names = [...new Set(found)].sort(ascending);
  if (names.length === 0) return undefined;
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
  return `the ${noun}${names.length > 1 ? 's' : ''} ${names.slice(0, MAX_NAMED).join(', ')}${more}`;
}
