import { KeelsonError } from '../../core/errors.js';
import { type KubeObject, objectKey, refOf } from '../../core/model/object.js';
import type { ChartHook, HookDeletePolicy } from '../../core/model/release.js';
import { isCrd } from '../../objects/kinds.js';
import { hasDeletePolicy, hasSucceeded } from '../../plan/hooks/existing-objects.js';
import type { HookedRelease } from '../../plan/hooks/hooks.js';
import { withHookOwner } from '../../plan/safety/hook-owner.js';
import type { HookStep } from '../../plan/types.js';
import type { HookRun } from '../../records/types.js';
import { type Run, withSequel } from '../context.js';
import { waitUntilServed } from '../wait/definitions.js';
import { waitUntilComplete } from '../wait/wait.js';
import { waitForEarlierHooks } from './earlier-hooks.js';
import { checkSuccessors, readNamesakes } from './existing-objects.js';
import { createHookObject, deleteHookObjects, emitHookLogs } from './objects.js';

interface Started {
  hook: ChartHook;
  objects: KubeObject[];
}

/** Runs one release's chart hooks as Helm does, and remembers how each went. */
export class HookRunner {
  /** For the release's record. */
  readonly runs = new Map<ChartHook, HookRun>();
  /** Every object that was created, whether or not it has been deleted since. */
  readonly created: KubeObject[] = [];
  readonly #run: Run;
  readonly #work: HookedRelease;
  readonly #allLogs: boolean;

  /** With `allLogs`, logs are passed on whatever a hook's policy says. */
  constructor(run: Run, work: HookedRelease, { allLogs = false }: { allLogs?: boolean } = {}) {
    this.#run = run;
    this.#work = work;
    this.#allLogs = allLogs;
  }

  /**
   * Runs the hooks of one event, one after the other. Those that succeeded are deleted only at the end, because a
   * later hook may need an earlier one's objects, such as its service account.
   */
  async runAll(steps: HookStep[], afterEach?: (step: HookStep) => Promise<void>): Promise<void> {
    await waitForEarlierHooks(this.#run, steps, this.#work);
    const succeeded: Started[] = [];
    for (const step of steps) {
      const started: Started = { hook: step.hook, objects: [] };
      try {
        await this.#runOne(step, started);
      } catch (error) {
        if (!(error instanceof KeelsonError) || this.#run.signal?.aborted) throw error;
        throw await this.#afterFailure(hookFailure(step, error), started, succeeded);
      }
      succeeded.push(started);
      await afterEach?.(step);
    }
    await this.#finish(succeeded.reverse(), 'hook-succeeded');
  }

  async #runOne(step: HookStep, started: Started): Promise<void> {
    const { event, hook, objects } = step;
    const run = this.#run;
    const startedAt = new Date().toISOString();
    let phase: HookRun['phase'] = 'Failed';
    run.signal?.throwIfAborted();
    run.emit({ type: 'hook-started', event, name: hook.name });
    try {
      const staying = await this.#makeRoom(step);
      for (const object of objects) {
        const namesake = staying.find((live) => objectKey(refOf(live)) === objectKey(refOf(object)));
        const created = await createHookObject(run, withHookOwner(object, this.#work.release), namesake);
        started.objects.push(created);
        this.created.push(created);
      }
      await waitUntilServed(run, started.objects);
      await waitUntilComplete(run, started.objects);
      phase = 'Succeeded';
    } finally {
      if (phase === 'Failed' && run.signal?.aborted) phase = 'Unknown';
      this.runs.set(hook, { phase, startedAt, completedAt: new Date().toISOString() });
      run.emit({ type: 'hook-finished', event, name: hook.name, succeeded: phase === 'Succeeded' });
    }
  }

  /** Deletes the objects that have the hook's names, if its policy says so, and gives those that stay. */
  async #makeRoom(step: HookStep): Promise<KubeObject[]> {
    const namesakes = await readNamesakes(this.#run, step, this.#work, this.created);
    if (!hasDeletePolicy(step.hook, 'before-hook-creation')) {
      await deleteHookObjects(this.#run, namesakes.filter(hasSucceeded));
      return namesakes.filter((live) => !hasSucceeded(live));
    }
    await checkSuccessors(this.#run, step, namesakes);
    await deleteHookObjects(this.#run, namesakes);
    return namesakes.filter(isCrd);
  }

  async #afterFailure(failure: KeelsonError, failed: Started, succeeded: Started[]): Promise<KeelsonError> {
    try {
      if (this.#allLogs) await emitHookLogs(this.#run, objectsOf(succeeded));
      await this.#finish([failed], 'hook-failed');
      await deleteHookObjects(this.#run, objectsToDelete(succeeded, 'hook-succeeded'));
      return failure;
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      return withSequel(failure, `cleaning up after the hooks failed too: ${error.message}`);
    }
  }

  async #finish(hooks: Started[], outcome: 'hook-succeeded' | 'hook-failed'): Promise<void> {
    const talkative = hooks.filter(({ hook }) => this.#allLogs || hook.outputLogPolicies.includes(outcome));
    await emitHookLogs(this.#run, objectsOf(talkative));
    await deleteHookObjects(this.#run, objectsToDelete(hooks, outcome));
  }
}

function objectsToDelete(hooks: Started[], policy: HookDeletePolicy): KubeObject[] {
  return objectsOf(hooks.filter(({ hook }) => hasDeletePolicy(hook, policy)));
}

function objectsOf(hooks: Started[]): KubeObject[] {
  return hooks.flatMap(({ objects }) => objects);
}

function hookFailure({ event, hook }: HookStep, cause: KeelsonError): KeelsonError {
  const stays =
    cause.code === 'not-ready' &&
    !hasDeletePolicy(hook, 'before-hook-creation') &&
    !hasDeletePolicy(hook, 'hook-failed');
  const hint = stays
    ? `mend the cause and delete the ${hook.kind}, which its delete policy leaves in the way`
    : cause.hint;
  return new KeelsonError('hook-failed', `the ${event} hook ${hook.name} failed: ${cause.message}`, { hint, cause });
}
