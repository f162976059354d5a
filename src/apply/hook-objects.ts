import { KeelsonError } from '../core/errors.js';
import { objectsAt } from '../core/json.js';
import { formatRef, type KubeObject, refOf } from '../core/object.js';
import { formatRelease, type ReleaseId } from '../core/release.js';
import { isApiError } from '../kube/api-error.js';
import { isCrd } from '../plan/kinds.js';
import { isHookObject, ownerOf, sameRelease } from '../plan/ownership.js';
import type { Run } from './run.js';
import { podsOf } from './wait/pods.js';
import { unlessKindIsGone, waitUntilGone } from './wait/wait.js';

const LEFTOVER_HINT =
  'delete the object that an earlier run of the hook left, or add before-hook-creation to its helm.sh/hook-delete-policy';

/** Applies as Helm 4 does, which also lets a run go on with the hook that a cut run created. */
export async function createHookObject({ client }: Run, object: KubeObject): Promise<KubeObject> {
  if (!object.metadata.name) return client.create(object);
  try {
    return await client.apply(object);
  } catch (error) {
    if (isApiError(error, 422) && (await client.get(refOf(object), { metadataOnly: true }))) {
      const message = `${formatRef(refOf(object))} already exists and cannot be changed`;
      throw new KeelsonError('hook-exists', message, { hint: LEFTOVER_HINT, cause: error });
    }
    // Helm 3 accepts some objects that server-side apply cannot take, such as those with a variable set twice.
    if (!isApiError(error, 500) || !error.serverMessage.includes('duplicate entries')) throw error;
    return client.create(object);
  }
}

/** Makes room for a hook's objects by deleting those of the same names. */
export async function deleteNamesakes(run: Run, release: ReleaseId, objects: KubeObject[]): Promise<void> {
  const named = objects.filter(({ metadata }) => metadata.name);
  const found = await Promise.all(
    named.map((object) => run.client.get(refOf(object), { metadataOnly: true }).catch(unlessKindIsGone)),
  );
  const namesakes = found.filter((live) => live !== undefined);
  for (const live of namesakes) checkNotForeign(live, release);
  await deleteHookObjects(run, namesakes);
}

function checkNotForeign(live: KubeObject, release: ReleaseId): void {
  const owner = ownerOf(live);
  if (!owner || sameRelease(owner, release) || isHookObject(live) || isCrd(live)) return;
  throw new KeelsonError(
    'hook-exists',
    `a hook would delete ${formatRef(refOf(live))}, which belongs to ${formatRelease(owner)}`,
    {
      hint: 'give the hook another name',
    },
  );
}

/** Deletes in the order given and waits until all are gone. A CRD stays, since its instances would go with it. */
export async function deleteHookObjects(run: Run, objects: KubeObject[]): Promise<void> {
  const doomed = objects.filter((object) => !isCrd(object));
  for (const object of doomed) {
    await run.client.delete(refOf(object), { uid: object.metadata.uid }).catch((error) => {
      // The name has passed to an object that is not ours to delete.
      if (!isApiError(error, 409)) throw error;
    });
  }
  await waitUntilGone(run, doomed);
}

/** Passes on what the containers of a hook's Jobs and Pods printed. A log that cannot be read fails nothing. */
export async function emitHookLogs(run: Run, objects: KubeObject[]): Promise<void> {
  const excuse = (error: unknown) => {
    if (!(error instanceof KeelsonError)) throw error;
    return `(${error.message})`;
  };
  for (const object of objects) {
    const pods = await podsOf(run.client, object).catch(excuse);
    if (typeof pods === 'string') {
      run.emit({ type: 'output', source: formatRef(refOf(object)), text: pods });
      continue;
    }
    for (const pod of pods.current) {
      const { name, namespace = '' } = pod.metadata;
      for (const container of objectsAt(pod, 'spec', 'containers').map((spec) => String(spec.name))) {
        const text = await run.client.logs({ namespace, name }, { container }).catch(excuse);
        run.emit({ type: 'output', source: `${formatRef(refOf(pod))}, container ${container}`, text });
      }
    }
  }
}
