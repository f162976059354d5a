import { getAt } from '../../core/data/json.js';
import { hasCode, KeelsonError } from '../../core/errors.js';
import { formatRef, type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import { abortScope, pause } from '../../core/system/abort.js';
import { listNames } from '../../core/text/truncate.js';
import type { ClusterClient } from '../../kube/client.js';
import type { ReleaseApplyContext } from '../context.js';
import { progressing, READY, type Readiness } from './conditions.js';
import { explain, type Unready } from './explain.js';
import { observe } from './observe.js';
import { podsOf, troublesOf } from './pods.js';
import { type Judge, Progress } from './progress.js';
import { completionOf } from './readiness.js';

/** How often the results of the watches are checked. That sends no request. */
const TICK_MS = 25;
const INSPECTION_MS = 2000;
export const MAX_WORKLOADS_INSPECTED = 20;

export const END_UNSEEN: Readiness = {
  state: 'failed',
  reason: 'it was removed before it was seen to succeed; a Job that its TTL removes at once needs the right to watch',
};

interface WaitCondition {
  /** Completes "waiting for it to …". */
  verb: string;
  judge: Judge;
  inspectsPods: boolean;
  /** All objects must meet the condition at the same moment. Otherwise each has to meet it only once. */
  together?: boolean;
}

/** Waits until the Jobs and Pods among a hook's objects are seen to have succeeded. */
export async function waitUntilComplete(context: ReleaseApplyContext, objects: KubeObject[]): Promise<void> {
  const judge: Judge = (live) => (live ? completionOf(live) : END_UNSEEN);
  await waitFor(context, objects, { verb: 'complete', judge, inspectsPods: true });
}

/** Waits until objects that were deleted are gone. */
export async function waitUntilGone(context: ReleaseApplyContext, objects: KubeObject[]): Promise<void> {
  const judge: Judge = (live, last) => {
    if (!live || live.metadata.uid !== last.metadata.uid) return READY;
    const finalizers = getAt(live, 'metadata', 'finalizers');
    return progressing(Array.isArray(finalizers) ? `held by the finalizer ${finalizers.join(', ')}` : 'being deleted');
  };
  // Most are gone at once, and a read is cheaper than a watch.
  const left = await Promise.all(
    objects.map(async (object) => {
      const live = await context.client.get(refOf(object), { metadataOnly: true }).catch(unlessKindIsGone);
      return live && live.metadata.uid === object.metadata.uid ? [live] : [];
    }),
  );
  await waitFor(context, left.flat(), { verb: 'go away', judge, inspectsPods: false });
}

export function unlessKindIsGone(error: unknown): undefined {
  if (hasCode(error, 'unknown-kind')) return undefined;
  throw error;
}

/** Waits until each object meets the condition. Pass the objects as they were last seen. */
export async function waitFor(
  context: ReleaseApplyContext,
  objects: KubeObject[],
  condition: WaitCondition,
): Promise<Progress> {
  const progress = new Progress(objects, condition.judge, performance.now(), condition);
  if (await isConfirmed(context, progress)) return progress;
  const scope = abortScope(context.signal);
  const see = (key: string, live: KubeObject | undefined) => progress.see(key, live, performance.now());
  try {
    await Promise.race([
      decide(context, progress, condition, scope.signal),
      observe(context.client, progress.all, see, scope.signal),
      ...(condition.inspectsPods ? [keepInspectingPods(context, progress, scope.signal)] : []),
    ]);
  } finally {
    scope.end();
  }
  return progress;
}

/**
 * When all seems done, reads the followed objects again, because what a watch, a poll or the plan saw may be out of
 * date.
 */
async function isConfirmed({ client }: ReleaseApplyContext, progress: Progress): Promise<boolean> {
  if (!progress.isDone) return false;
  const refs = new Map(progress.all.map((object) => [object, refOf(object)]));
  const read = await Promise.all([...refs].map(async ([seen, ref]) => ({ seen, ref, live: await client.get(ref) })));
  // What a watch has brought in the meantime may be newer than this read.
  const untouched = new Set(progress.all);
  for (const { seen, ref, live } of read)
    if (untouched.has(seen)) progress.see(objectKey(ref), live, performance.now());
  await inspectPods(client, progress);
  return progress.isDone;
}

async function decide(
  context: ReleaseApplyContext,
  progress: Progress,
  { verb }: WaitCondition,
  signal: AbortSignal,
): Promise<void> {
  const deadline = performance.now() + context.timeout * 1000;
  let reported = '';
  for (;;) {
    progress.tick(performance.now());
    const isDone = await isConfirmed(context, progress);
    const { total, summary: unready } = progress;
    const report = JSON.stringify(unready);
    if (report !== reported) context.emit({ type: 'waiting', ready: total - unready.length, total, unready });
    reported = report;
    if (isDone) return;

    const hopeless = progress.hopeless(performance.now() - context.failAfter * 1000);
    if (hopeless.length > 0) {
      const message = `${nameOf(hopeless)} failed to ${verb}\n${await explain(context.client, hopeless)}`;
      throw new KeelsonError('not-ready', message, { hint: 'fix the cause, and run the command again' });
    }
    if (performance.now() >= deadline && !progress.isDone) {
      const late = progress.unready;
      const message = `timed out after ${context.timeout} s waiting for ${nameOf(late)} to ${verb}\n${await explain(context.client, late)}`;
      throw new KeelsonError('wait-timeout', message, { hint: 'fix the cause, or allow more time with --timeout' });
    }
    await pause(TICK_MS + unready.length, signal);
  }
}

/** It pauses first, so that a quick rollout needs no list of pods. */
async function keepInspectingPods(
  context: ReleaseApplyContext,
  progress: Progress,
  signal: AbortSignal,
): Promise<void> {
  const client = context.client.withSignal(signal);
  for (;;) {
    await pause(Math.min(INSPECTION_MS, Math.max(context.failAfter * 500, 200)), signal);
    await inspectPods(client, progress);
  }
}

async function inspectPods(client: ClusterClient, progress: Progress): Promise<void> {
  const inspections = progress.workloads.slice(0, MAX_WORKLOADS_INSPECTED).map(async (workload) => {
    const pods = await podsOf(client, workload).catch((error) => {
      // If the pods cannot be read, the wait is still correct. It only takes longer to fail.
      if (!(error instanceof KeelsonError)) throw error;
    });
    progress.seePods(workload, troublesOf(pods?.current ?? []), performance.now());
  });
  await Promise.all(inspections);
}

function nameOf(unready: Unready[]): string {
  return listNames(
    unready.map(({ object }) => formatRef(refOf(object))),
    3,
  );
}
