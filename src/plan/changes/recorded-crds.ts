// No manifest lists what comes from `crds/`. A record has the files of the top chart, and our state has all names.

import { attempt } from '../../core/errors.js';
import { type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import { decodeText } from '../../core/system/text-file.js';
import { isApiError } from '../../kube/api-error.js';
import type { Revision } from '../../records/types.js';
import { readableObjects } from '../../yaml/manifest.js';
import type { PlanContext } from '../context/context.js';
import { sharedCrds } from '../context/inherited-fields.js';
import type { ObjectChange } from '../object-change.js';
import { objectNotice } from '../problems.js';
import { changeBase } from './new-change.js';

export function recordedCrds(revision: Revision, { catalog, request }: PlanContext): KubeObject[] {
  const files = revision.chart.files?.filter(({ name }) => /^crds\/.*\.(?:ya?ml|json)$/.test(name)) ?? [];
  return files
    .flatMap(({ name, data }) => readableObjects(attempt(() => decodeText(data, name)) ?? ''))
    .map((object) => catalog.place(object, request.release.namespace));
}

/** A change for each object of the last revision's `crds/` that is gone. */
export async function deletedCrds(last: Revision, context: PlanContext): Promise<ObjectChange[]> {
  const { records, settings } = context.request;
  if (settings.skipCRDs) return [];
  const named = sharedCrds(records.state, { withDropped: false }).map(({ apiVersion, kind, ...metadata }) => ({
    apiVersion,
    kind,
    metadata,
  }));
  const objects = new Map(
    [...named, ...recordedCrds(last, context)].map((object) => [objectKey(refOf(object)), object]),
  );
  const objectChanges = await Promise.all(
    [...objects.values()].map(async (object): Promise<ObjectChange[]> => {
      const change = changeBase(object, 'crds', context);
      try {
        return (await context.live.get(change.ref))
          ? []
          : [{ ...change, action: 'missing', desired: object, cause: 'drift' }];
      } catch (error) {
        if (!isApiError(error, 403)) throw error;
        const notice = objectNotice(change.ref, {
          code: 'unverified',
          text: 'is not checked, since you may not read it',
        });
        return [{ ...change, action: 'leave', problems: [notice] }];
      }
    }),
  );
  return objectChanges.flat();
}
