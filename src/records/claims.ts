import type { KubeObject } from '../core/model/object.js';
import type { ReleaseId } from '../core/model/release.js';
import { isApiError } from '../kube/api-error.js';
import type { ClusterReader } from '../kube/client.js';
import { type LabelCondition, labelSelector } from '../kube/selector.js';
import { readRecords } from './history.js';
import { claimLabel, STATE_OWNER } from './state.js';
import type { Claim, ReleaseRecords } from './types.js';

interface ClaimedReleases {
  releases: ReleaseRecords[];
  /** False where the user may not search all namespaces, so that there may be more. */
  complete: boolean;
}

/** Whether two claims are from the same stack and environment, even if they come from different stack files. */
export function sameStack(a: Claim, b: Claim): boolean {
  return a.stack === b.stack && a.environment === b.environment;
}

/**
 * The releases that a stack installed in an environment. A user who may not search the whole cluster gets those in
 * `fallbackNamespaces`. Releases that `skip` names are not read, and not returned.
 */
export async function findClaimedReleases(
  reader: ClusterReader,
  claim: Claim,
  fallbackNamespaces: Iterable<string>,
  { skip }: { skip?: (id: ReleaseId) => boolean } = {},
): Promise<ClaimedReleases> {
  const { found, complete } = await findStates(reader, { [claimLabel(claim)]: 'true' }, fallbackNamespaces);
  const releases = await Promise.all(found.filter((id) => !skip?.(id)).map((id) => readRecords(reader, id)));
  return { releases: releases.filter(({ state }) => state?.claims.some((other) => sameStack(claim, other))), complete };
}

/** The releases whose state has these labels: in the whole cluster, or else in `fallbackNamespaces`. */
export async function findStates(
  reader: ClusterReader,
  labels: Record<string, LabelCondition>,
  fallbackNamespaces: Iterable<string>,
): Promise<{ found: (ReleaseId & { labels: Record<string, string> })[]; complete: boolean }> {
  const selector = labelSelector({ owner: STATE_OWNER, ...labels });
  const search = async (namespace?: string): Promise<KubeObject[] | undefined> => {
    try {
      const query = { apiVersion: 'v1', kind: 'Secret', namespace, labelSelector: selector };
      return (await reader.list(query, { metadataOnly: true })).items;
    } catch (error) {
      if (isApiError(error, 403)) return undefined;
      throw error;
    }
  };

  const everywhere = await search();
  const states =
    everywhere ?? (await Promise.all([...new Set(fallbackNamespaces)].map(search))).flatMap((some) => some ?? []);
  const found = states.map(({ metadata }) => ({
    namespace: metadata.namespace ?? '',
    name: metadata.labels?.name ?? '',
    labels: metadata.labels ?? {},
  }));
  return { found, complete: everywhere !== undefined };
}
