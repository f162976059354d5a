import { randomInt } from 'node:crypto';
import { objectsAt } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { formatRef, type KubeObject, refOf } from '../../core/model/object.js';
import { isApiError } from '../../kube/api-error.js';
import type { ClusterClient } from '../../kube/client.js';
import { createOnce } from '../../kube/create-once.js';
import { isCrd } from '../../objects/kinds.js';
import { sameRelease } from '../../objects/ownership.js';
import { MUST_NOT_EXIST, send } from '../../plan/predict/dry-run.js';
import { markedOwnerOf } from '../../plan/safety/hook-owner.js';
import type { ReleaseApplyContext } from '../context.js';
import { podsOf } from '../wait/pods.js';
import { waitUntilGone } from '../wait/wait.js';

const NAME_CHARACTERS = 'bcdfghjklmnpqrstvwxz2456789';
const MAX_PREFIX_LENGTH = 58;
const LEFTOVER_HINT =
  'delete the object that an earlier run of the hook left, or add before-hook-creation to its helm.sh/hook-delete-policy';

/**
 * Uses server-side apply, as Helm 4 does, so that a run can continue with a hook that an interrupted run created. It
 * overwrites no object other than `existing`.
 */
export async function createHookObject(
  { client }: ReleaseApplyContext,
  object: KubeObject,
  existing?: KubeObject,
): Promise<KubeObject> {
  if (!object.metadata.name) return createNamed(client, object);
  const expect = existing ? { uid: existing.metadata.uid } : MUST_NOT_EXIST;
  try {
    return await send(client, refOf(object), { method: 'apply', body: object }, { expect, fieldValidation: undefined });
  } catch (error) {
    if (isApiError(error, 409)) {
      // Our own request may have arrived twice.
      const live = await client.get(refOf(object));
      if (live && sameRelease(markedOwnerOf(live), markedOwnerOf(object))) return live;
      const message = `${formatRef(refOf(object))} was created or deleted by someone else meanwhile`;
      throw new KeelsonError('plan-outdated', message, { hint: 'run the command again', cause: error });
    }
    if (isApiError(error, 422) && existing) {
      const message = `${formatRef(refOf(object))} already exists and cannot be changed`;
      throw new KeelsonError('hook-failed', message, { hint: LEFTOVER_HINT, cause: error });
    }
    // Helm 3 accepts some objects that server-side apply cannot take, such as those with a variable set twice.
    if (!isApiError(error, 500) || !error.serverMessage.includes('duplicate entries')) throw error;
    return createOnce(client, object, { isOurs: (live) => sameRelease(markedOwnerOf(live), markedOwnerOf(object)) });
  }
}

/**
 * Generates the name as the server would. If the answer is lost, the create can then be sent again without running the
 * hook twice.
 */
function createNamed(client: ClusterClient, object: KubeObject): Promise<KubeObject> {
  const suffix = Array.from({ length: 5 }, () => NAME_CHARACTERS[randomInt(NAME_CHARACTERS.length)]).join('');
  const name = String(object.metadata.generateName).slice(0, MAX_PREFIX_LENGTH) + suffix;
  return createOnce(client, { ...object, metadata: { ...object.metadata, name } }, { isOurs: () => true });
}

/** Deletes in the order given and waits until all are gone. A CRD stays, since its instances would go with it. */
export async function deleteHookObjects(context: ReleaseApplyContext, objects: KubeObject[]): Promise<void> {
  const toDelete = objects.filter((object) => !isCrd(object));
  for (const object of toDelete) {
    await context.client.delete(refOf(object), { uid: object.metadata.uid }).catch((error) => {
      // Another object has the name now, and it is not ours to delete.
      if (!isApiError(error, 409)) throw error;
    });
  }
  await waitUntilGone(context, toDelete);
}

/** Emits the logs of a hook's Jobs and Pods. A log that cannot be read is not a failure. */
export async function emitHookLogs(context: ReleaseApplyContext, objects: KubeObject[]): Promise<void> {
  const excuse = (error: unknown) => {
    if (!(error instanceof KeelsonError)) throw error;
    return `(${error.message})`;
  };
  for (const object of objects) {
    const pods = await podsOf(context.client, object).catch(excuse);
    if (typeof pods === 'string') {
      context.emit({ type: 'output', source: formatRef(refOf(object)), text: pods });
      continue;
    }
    for (const pod of pods.current) {
      const { name, namespace = '' } = pod.metadata;
      for (const container of objectsAt(pod, 'spec', 'containers').map((spec) => String(spec.name))) {
        const text = await context.client.logs({ namespace, name }, { container }).catch(excuse);
        context.emit({ type: 'output', source: `${formatRef(refOf(pod))}, container ${container}`, text });
      }
    }
  }
}
