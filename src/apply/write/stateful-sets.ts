// Writes to the PVCs and pods that a StatefulSet has made. No manifest lists them.
import { KeelsonError } from '../../core/errors.js';
import { formatRef, type KubeObject, type ObjectRef, refOf } from '../../core/model/object.js';
import { pause } from '../../core/system/abort.js';
import type { ClusterClient } from '../../kube/client.js';
import { sizeOf } from '../../objects/storage.js';
import { countsOldPods, hasTemplateOf, isObserved, isUnready } from '../../plan/changes/stuck-pods.js';
import type { DeleteChange, GrowPvcChange } from '../../plan/object-change.js';
import { send } from '../../plan/predict/dry-run.js';
import { isSmaller } from '../../plan/predict/pvc-size.js';
import { outdatedPlanError, type WriteObjectOptions, withRetries } from './retry.js';

const POLL_MS = 100;
const SUCCESSOR_MS = 5000;
const MAX_DELETES = 10;

export function growPvc(change: GrowPvcChange, client: ClusterClient, options: WriteObjectOptions): Promise<void> {
  const { ref, write, size } = change;
  const { signal } = options;
  return withRetries(change, options, async () => {
    const live = await client.get(ref, { signal });
    if (!live || !isSmaller(sizeOf(live), size.after)) return;
    if (live.metadata.uid !== change.live.metadata.uid) throw outdatedPlanError(change, 'was created anew');
    await send(client, ref, write, { signal, expect: { resourceVersion: live.metadata.resourceVersion } });
  });
}

export function deleteStuckPod(
  change: DeleteChange,
  client: ClusterClient,
  options: WriteObjectOptions,
): Promise<void> {
  return withRetries(change, options, () => deleteWhileStuck(change, client, options));
}

/** Leaves a pod alone that has recovered, has been replaced, or turns out to have the new template. */
async function deleteWhileStuck(
  { ref, live, cascade }: DeleteChange,
  client: ClusterClient,
  options: WriteObjectOptions,
) {
  const { signal } = options;
  const name = ref.name.replace(/-\d+$/, '');
  const owner = { apiVersion: 'apps/v1', kind: 'StatefulSet', namespace: ref.namespace, name };
  const set = await observed(owner, client, options);
  let pod = await client.get(ref, { signal });
  if (!set || pod?.metadata.uid !== live?.metadata.uid) return;
  for (let deletes = 0; pod && isUnready(pod) && !hasTemplateOf(set, pod); deletes++) {
    if (deletes === MAX_DELETES) {
      throw new KeelsonError(
        'pod-stuck',
        `${formatRef(ref)} comes back with the old template each time it is deleted`,
        {
          hint: 'set spec.updateStrategy.rollingUpdate.partition to 0 on its StatefulSet',
        },
      );
    }
    const { uid, resourceVersion } = pod.metadata;
    await client.delete(ref, {
      uid,
      resourceVersion: deletes === 0 ? resourceVersion : undefined,
      cascade,
      signal,
    });
    pod = countsOldPods(set) ? await successorOf(pod, client, options) : undefined;
  }
}

/**
 * The pod that replaces a deleted one. If that takes longer to appear, the controller no longer counts the old pod, and
 * the new one needs no check.
 */
async function successorOf(pod: KubeObject, client: ClusterClient, { signal }: WriteObjectOptions) {
  for (const deadline = Date.now() + SUCCESSOR_MS; Date.now() < deadline; await pause(POLL_MS, signal)) {
    const next = await client.get(refOf(pod), { signal });
    if (next && next.metadata.uid !== pod.metadata.uid) return next;
  }
  return undefined;
}

/** Until its controller has seen the new template, it would create the pod from the old one again. */
async function observed(
  ref: ObjectRef,
  client: ClusterClient,
  options: WriteObjectOptions,
): Promise<KubeObject | undefined> {
  const { signal, timeout = 300 } = options;
  for (const deadline = Date.now() + timeout * 1000; Date.now() < deadline; await pause(POLL_MS, signal)) {
    const set = await client.get(ref, { signal });
    if (!set || isObserved(set)) return set;
  }
  throw new KeelsonError(
    'wait-timeout',
    `${formatRef(ref)}: its controller has not seen the change after ${timeout} s`,
    {
      hint: 'check the controller manager, then apply again to delete the stuck pod',
    },
  );
}
