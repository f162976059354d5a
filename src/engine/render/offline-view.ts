// Without a cluster, a chart still sees the CRDs of the releases that it needs, as it does in a plan.
import { cloneJson, type JsonObject } from '../../core/data/json.js';
import { formatRef, type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import type { RenderedRelease } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import { isCrd } from '../../objects/kinds.js';
import { plannedApiVersions } from '../../plan/context/planned-objects.js';
import { lookupWithoutCluster } from '../../render/builtin/lookups.js';
import type { LookupQuery } from '../../render/types.js';
import type { Release } from '../../stack/model.js';
import { readableObjects } from '../../yaml/manifest.js';

export function crdsOf({ settings }: Release, { crds, objects, hooks }: RenderedRelease): KubeObject[] {
  const ofHooks = settings.skipHooks ? [] : hooks.filter(({ kind }) => kind === 'CustomResourceDefinition');
  return [
    ...(settings.skipCRDs ? [] : crds.flatMap((file) => file.objects)),
    ...objects,
    ...ofHooks.flatMap(({ manifest }) => readableObjects(manifest)),
  ].filter(isCrd);
}

/** What one render sees in place of a cluster. */
export class OfflineView {
  readonly apiVersions: string[];
  lookedUpCrds = false;
  private readonly missed = new Set<string>();

  constructor(private readonly crds: KubeObject[]) {
    this.apiVersions = plannedApiVersions({ objects: new Map(crds.map((crd) => [objectKey(refOf(crd)), crd])) });
  }

  readonly lookup = (query: LookupQuery): JsonObject => {
    const { apiVersion, kind, name } = query;
    this.lookedUpCrds ||= isCrd(query);
    const items = isCrd(query) ? this.crds.filter(({ metadata }) => name === '' || metadata.name === name) : [];
    if (items[0]) return cloneJson(name === '' ? { apiVersion, kind: `${kind}List`, items } : items[0]);
    this.missed.add(name === '' ? `every ${kind}` : formatRef(query));
    return {};
  };

  /** One for all the lookups that found nothing. */
  warnings(): Problem[] {
    const [first, ...others] = this.missed;
    return first ? [lookupWithoutCluster(others.length > 0 ? `${first} and ${others.length} more` : first)] : [];
  }
}
