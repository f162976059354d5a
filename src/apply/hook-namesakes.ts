// Looks at what has a hook's names at the moment that the hook is due.
import { hasCode, KeelsonError } from '../core/errors.js';
import { objectAt, objectsAt } from '../core/json.js';
import { formatRef, type KubeObject, refOf } from '../core/object.js';
import { isApiError } from '../kube/api-error.js';
import { sameContent } from '../plan/content.js';
import { exceedsShown, runsPods, successorProblems } from '../plan/hook-namesakes.js';
import { type HookedRelease, planHooksAlone } from '../plan/hooks.js';
import type { HookStep } from '../plan/work.js';
import type { Run } from './run.js';
import { podsOf } from './wait/pods.js';
import { completionOf } from './wait/readiness.js';
import { unlessKindIsGone, waitUntilComplete } from './wait/wait.js';
import { planOutdated } from './write-retry.js';

/**
 * The objects that the hook is about to overwrite or delete. One that the plan did not see as it is, and that this run
 * has not `created`, is checked now, and stops the run if it needs a consent.
 */
export async function readNamesakes(
  run: Run,
  step: HookStep,
  work: HookedRelease,
  created: readonly KubeObject[],
): Promise<KubeObject[]> {
  const named = step.objects.filter(({ metadata }) => metadata.name);
  const found = await Promise.all(named.map((object) => run.client.get(refOf(object)).catch(unlessKindIsGone)));
  const namesakes = found.filter((live) => live !== undefined);
  const isCreated = (live?: KubeObject) => created.some(({ metadata }) => metadata.uid === live?.metadata.uid);
  const isPlanned = (live: KubeObject) => step.namesakes?.some((planned) => sameContent(planned.live, live));
  if (namesakes.every((live) => isCreated(live) || isPlanned(live))) return namesakes;

  const now = (await planHooksAlone([step], work, run.client.reader)).flatMap(({ namesakes: steps = [] }) => steps);
  const surprise = now.find((one) => !isCreated(one.live) && exceedsShown(one, step.namesakes));
  if (surprise) throw planOutdated(surprise, surprise.adopts ? "became someone else's" : 'came to hold data');
  return now.flatMap(({ live }) => live ?? []);
}

/** Throws, before anything is deleted, unless what is worth keeping can be created again. */
export async function checkSuccessors({ client }: Run, step: HookStep, namesakes: KubeObject[]): Promise<void> {
  for (const planned of step.namesakes ?? []) {
    const live = namesakes.find(({ metadata }) => metadata.uid === planned.live?.metadata.uid);
    const [problem] = await successorProblems({ ...planned, live }, step, client.reader, 'apply');
    if (problem) throw new KeelsonError(problem.code, problem.message, { hint: problem.hint });
  }
}

/** Lets a Job or Pod that an earlier run left at work come to its end, since half a migration may be worse than none. */
export async function waitForEarlierRun(run: Run, namesakes: KubeObject[]): Promise<void> {
  for (const object of namesakes.filter(runsPods)) {
    if (!(await isAtWork(run, object))) continue;
    try {
      await waitUntilComplete(run, [object]);
    } catch (error) {
      // How it ended does not matter: the hook runs again.
      if (!hasCode(error, 'not-ready') && !hasCode(error, 'wait-timeout')) throw error;
      const live = await run.client.get(refOf(object));
      if (!live || !(await isAtWork(run, live))) continue;
      const message = `${formatRef(refOf(object))} from an earlier run is still running after ${run.timeout} s`;
      throw new KeelsonError('hook-running', message, {
        hint: `run the command again once it has ended, or delete the ${object.kind} if it hangs`,
        cause: error,
      });
    }
  }
}

/** One that cannot start, or crashes over and over, is what the new run is meant to replace. */
async function isAtWork({ client }: Run, object: KubeObject): Promise<boolean> {
  if (object.metadata.deletionTimestamp || completionOf(object).state !== 'progressing') return false;
  try {
    return (await podsOf(client, object)).current.some(isRunning);
  } catch (error) {
    if (isApiError(error, 403)) return true;
    throw error;
  }
}

function isRunning(pod: KubeObject): boolean {
  const containers = ['initContainerStatuses', 'containerStatuses'].flatMap((key) => objectsAt(pod, 'status', key));
  return containers.some((status) => objectAt(status, 'state', 'running'));
}
