// What an uninstall clears away besides the manifest's objects, and what it leaves on purpose.

import { type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import { isKind } from '../../objects/kinds.js';
import { hasKeepPolicy, ownerOf, sameRelease } from '../../objects/ownership.js';
import type { Revision } from '../../records/types.js';
import { readableObjects } from '../../yaml/manifest.js';
import { emptyStep } from '../changes/desired-objects.js';
import { recordedCrds } from '../changes/recorded-crds.js';
import type { Scene } from '../context/context.js';
import { sharedCrds } from '../context/inherited-fields.js';
import type { PvcIndex } from '../context/pvc-index.js';
import { readHookObject } from '../hooks/existing-objects.js';
import { findHookOwner } from '../safety/hook-owner.js';
import type { HookStep, KeptObject, ObjectStep } from '../types.js';

/** Hook objects that hold no data, in the order to delete them. */
const DISPOSABLE = ['Job', 'Pod', 'RoleBinding', 'ClusterRoleBinding', 'Role', 'ClusterRole', 'ServiceAccount'];

/** One step for each hook object that exists, or that the uninstall's own hooks will leave. */
export async function planHookLeftovers(scene: Scene, running: readonly HookStep[]): Promise<ObjectStep[]> {
  const { request, catalog, previous } = scene;
  const keyOf = (object: KubeObject) => objectKey(refOf(object));
  const lasts = new Map(
    running.flatMap(({ hook, objects }) =>
      objects.map((object) => [keyOf(object), !hook.deletePolicies.includes('hook-succeeded')] as const),
    ),
  );
  const recorded = request.records.active
    .flatMap(({ hooks }) => hooks.flatMap(({ manifest }) => readableObjects(manifest)))
    .map((object) => catalog.place(object, request.release.namespace))
    .filter((object) => object.metadata.name !== '' && !previous.some((set) => set.has(keyOf(object))));
  const unique = [...new Map(recorded.map((object) => [keyOf(object), object])).values()];

  const steps = await Promise.all(
    unique.map(async (object): Promise<ObjectStep[]> => {
      const live = await readHookObject(object, scene);
      const isOurs = async () =>
        live !== undefined && !ownerOf(live) && sameRelease(await findHookOwner(live, object, scene), request.release);
      const remains = lasts.get(keyOf(object)) ?? (await isOurs());
      if (!remains) return [];
      const step = { ...emptyStep(object, 'hook', scene), live };
      if (hasKeepPolicy(live ?? object)) return [{ ...step, keptBecause: 'helm.sh/resource-policy: keep' }];
      if (!isKind(object, ...DISPOSABLE)) return [{ ...step, keptBecause: 'a hook made it, and it may hold data' }];
      return [{ ...step, action: 'delete', cause: 'config', cascade: 'background' }];
    }),
  );
  return steps.flat().sort((a, b) => DISPOSABLE.indexOf(a.ref.kind) - DISPOSABLE.indexOf(b.ref.kind));
}

/** The objects from `crds/`, as far as the record has that folder and our state names them. */
export function keptCrds(last: Revision, scene: Scene): KeptObject[] {
  const refs = [...recordedCrds(last, scene).map(refOf), ...sharedCrds(scene.request.records.state)];
  const unique = new Map(refs.map((ref) => [objectKey(ref), ref]));
  return [...unique.values()].map((ref) => ({ ...ref, reason: 'what comes from crds/ is never deleted' }));
}

/** The claims that outlive the StatefulSets that are deleted. */
export async function keptClaims(steps: readonly ObjectStep[], pvcs: PvcIndex): Promise<KeptObject[]> {
  const sets = steps.filter(
    ({ action, ref, dataLoss }) => action === 'delete' && isKind(ref, 'StatefulSet') && !dataLoss,
  );
  const made = await Promise.all(sets.map(({ live }) => (live ? pvcs.madeBy(live) : [])));
  return made.flat().map((claim) => ({ ...refOf(claim), reason: 'a StatefulSet leaves its claims behind' }));
}
