import { hasCode, KeelsonError } from '../../core/errors.js';
import { getAt, numberAt } from '../../core/json.js';
import { formatRef, type KubeObject, refOf } from '../../core/object.js';
import { abortScope, pause } from '../../kube/abort.js';
import type { Run } from '../run.js';
import { explain, type Unready } from './explain.js';
import { observe } from './observe.js';
import { hasPods, podsOf, troublesOf } from './pods.js';
import { type Judge, Progress } from './progress.js';
import { completionOf, groupKind, progressing, READY, type Readiness, readinessOf } from './readiness.js';

/** How often what the watches brought is looked at. It sends no request. */
const TICK_MS = 25;
const INSPECTION_MS = 2000;
export const MAX_WORKLOADS_INSPECTED = 20;

const DELETED: Readiness = { state: 'stuck', reason: 'something deleted it' };

interface Goal {
  /** Completes "waiting for it to …". */
  verb: string;
  judge: Judge;
  inspectsPods: boolean;
}

/** Waits until objects, given as they were last seen, are ready. */
export function waitUntilReady(run: Run, objects: KubeObject[], { jobs }: { jobs: boolean }): Promise<void> {
  const judge: Judge = (live, first) => {
    const isJob = groupKind(first) === 'batch/Job';
    if (!live) return isJob && numberAt(first, 'spec', 'ttlSecondsAfterFinished') !== undefined ? READY : DELETED;
    return isJob && jobs ? completionOf(live) : readinessOf(live);
  };
  return waitFor(run, objects, { verb: 'become ready', judge, inspectsPods: true });
}

/** Waits until the Jobs and Pods among a hook's objects have succeeded. */
export function waitUntilComplete(run: Run, objects: KubeObject[]): Promise<void> {
  return waitFor(run, objects, {
    verb: 'complete',
    judge: (live) => (live ? completionOf(live) : DELETED),
    inspectsPods: true,
  });
}

/** Waits until objects that were told to go are gone. */
export async function waitUntilGone(run: Run, objects: KubeObject[]): Promise<void> {
  const judge: Judge = (live, first) => {
    if (!live || live.metadata.uid !== first.metadata.uid) return READY;
    const finalizers = getAt(live, 'metadata', 'finalizers');
    return progressing(Array.isArray(finalizers) ? `held by the finalizer ${finalizers.join(', ')}` : 'being deleted');
  };
  // Most are gone at once, and a read is cheaper than a watch.
  const left = await Promise.all(
    objects.map(async (object) => {
      const live = await run.client.get(refOf(object), { metadataOnly: true }).catch(unlessKindIsGone);
      return live && live.metadata.uid === object.metadata.uid ? [live] : [];
    }),
  );
  await waitFor(run, left.flat(), { verb: 'go away', judge, inspectsPods: false });
}

export function unlessKindIsGone(error: unknown): undefined {
  if (hasCode(error, 'unknown-kind')) return undefined;
  throw error;
}

async function waitFor(run: Run, objects: KubeObject[], goal: Goal): Promise<void> {
  const progress = new Progress(objects, goal.judge, performance.now());
  if (progress.isDone) return;
  const scope = abortScope(run.signal);
  const see = (key: string, live: KubeObject | undefined) => progress.see(key, live, performance.now());
  try {
    await Promise.race([
      decide(run, progress, goal, scope.signal),
      observe(run.client, progress.objects, see, scope.signal),
      ...(goal.inspectsPods ? [inspectPods(run, progress, scope.signal)] : []),
    ]);
  } finally {
    scope.end();
  }
}

async function decide(run: Run, progress: Progress, { verb }: Goal, signal: AbortSignal): Promise<void> {
  const deadline = performance.now() + run.timeout * 1000;
  let reported = '';
  for (;;) {
    const { total, summary: unready } = progress;
    const report = JSON.stringify(unready);
    if (report !== reported) run.emit({ type: 'waiting', ready: total - unready.length, total, unready });
    reported = report;
    if (progress.isDone) return;

    const hopeless = progress.hopeless(performance.now() - run.graceSeconds * 1000);
    if (hopeless.length > 0) {
      const message = `${nameOf(hopeless)} failed to ${verb}\n${await explain(run.client, hopeless)}`;
      throw new KeelsonError('not-ready', message, { hint: 'mend the cause, and run the command again' });
    }
    if (performance.now() >= deadline) {
      const late = progress.unready;
      const message = `timed out after ${run.timeout} s waiting for ${nameOf(late)} to ${verb}\n${await explain(run.client, late)}`;
      throw new KeelsonError('wait-timeout', message, { hint: 'mend the cause, or allow more time with --timeout' });
    }
    await pause(TICK_MS + unready.length, signal);
  }
}

/** Looks at the pods of what is slow to come up. A quick rollout is over before the first look. */
async function inspectPods(run: Run, progress: Progress, signal: AbortSignal): Promise<void> {
  const client = run.client.withSignal(signal);
  for (;;) {
    await pause(Math.min(INSPECTION_MS, Math.max(run.graceSeconds * 500, 200)), signal);
    const inspections = progress.objects
      .filter(hasPods)
      .slice(0, MAX_WORKLOADS_INSPECTED)
      .map(async (workload) => {
        const pods = await podsOf(client, workload).catch((error) => {
          // Without a view of the pods the wait is still right, only not as quick to fail.
          if (!(error instanceof KeelsonError)) throw error;
        });
        progress.seePods(workload, troublesOf(pods?.current ?? []), performance.now());
      });
    await Promise.all(inspections);
  }
}

function nameOf(unready: Unready[]): string {
  const names = unready.slice(0, 3).map(({ object }) => formatRef(refOf(object)));
  return names.join(', ') + (unready.length > names.length ? ` and ${unready.length - names.length} more` : '');
}
