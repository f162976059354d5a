import { stringAt } from '../../core/data/json.js';
import { type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import { isCrd } from '../../objects/kinds.js';
import type { Outlook, ReleaseWork } from '../types.js';
import { apiVersionsOf } from './catalog.js';

/** What these releases will have created or changed once they are applied. */
export function outlookOf(works: readonly ReleaseWork[]): Outlook {
  const objects = new Map<string, KubeObject>();
  for (const work of works.filter(({ action }) => action !== 'none')) {
    for (const [key, object] of writtenBy(work)) objects.set(key, object);
  }
  return { objects };
}

/** Every release of a later stage asks for the same ones. */
const written = new WeakMap<ReleaseWork, [key: string, object: KubeObject][]>();

function writtenBy(work: ReleaseWork): [key: string, object: KubeObject][] {
  const entries =
    written.get(work) ??
    [
      work.namespace,
      ...work.hooks.flatMap((hook) => hook.objects).filter(isCrd),
      ...work.steps.filter(({ action }) => action !== 'none').map(({ predicted }) => predicted),
    ].flatMap((object) => (object ? [[objectKey(refOf(object)), object]] : []));
  written.set(work, entries);
  return entries;
}

/** What the outlook's CRDs add to `.Capabilities.APIVersions`. */
export function plannedApiVersions({ objects }: Outlook): string[] {
  return [...objects.values()].filter(isCrd).flatMap((crd) => {
    const kind = stringAt(crd, 'spec', 'names', 'kind');
    return apiVersionsOf(crd).flatMap((apiVersion) => [apiVersion, `${apiVersion}/${kind}`]);
  });
}
