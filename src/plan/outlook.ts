import { stringAt } from '../core/json.js';
import { type KubeObject, objectKey, refOf } from '../core/object.js';
import { apiVersionsOf } from './catalog.js';
import { isCrd } from './kinds.js';
import type { Outlook, ReleaseWork } from './work.js';

/** What these releases will have created or changed once they are applied. */
export function outlookOf(works: readonly ReleaseWork[]): Outlook {
  const objects = works
    .filter(({ action }) => action !== 'none')
    .flatMap((work): (KubeObject | undefined)[] => [
      work.namespace,
      ...work.hooks.flatMap((hook) => hook.objects).filter(isCrd),
      ...work.steps.filter(({ action }) => action !== 'none').map(({ predicted }) => predicted),
    ])
    .filter((object) => object !== undefined);
  return { objects: new Map(objects.map((object) => [objectKey(refOf(object)), object])) };
}

/** What the outlook's CRDs add to `.Capabilities.APIVersions`. */
export function plannedApiVersions({ objects }: Outlook): string[] {
  return [...objects.values()].filter(isCrd).flatMap((crd) => {
    const kind = stringAt(crd, 'spec', 'names', 'kind');
    return apiVersionsOf(crd).flatMap((apiVersion) => [apiVersion, `${apiVersion}/${kind}`]);
  });
}
