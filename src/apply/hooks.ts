import { KeelsonError } from '../core/errors.js';
import type { KubeObject } from '../core/object.js';
import type { ChartHook, HookDeletePolicy, ReleaseId } from '../core/release.js';
import type { HookStep } from '../plan/work.js';
import type { HookRun } from '../records/types.js';
import { createHookObject, deleteHookObjects, deleteNamesakes, emitHookLogs } from './hook-objects.js';
import { type Run, withSequel } from './run.js';
import { waitUntilServed } from './wait/definitions.js';
import { waitUntilComplete } from './wait/wait.js';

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
  readonly #release: ReleaseId;
  readonly #allLogs: boolean;

  /** With `allLogs`, logs are passed on whatever a hook's policy says. */
  constructor(run: Run, release: ReleaseId, { allLogs = false }: { allLogs?: boolean } = {}) {
    this.#run = run;
    this.#release = release;
    this.#allLogs = allLogs;
  }

  /**
   * Runs the hooks of one event, one after the other. Those that succeeded are deleted only at the end, because a
   * later hook may need an earlier one's objects, such as its service account.
   */
  async runAll(steps: HookStep[]): Promise<void> {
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
    }
    await this.#finish(succeeded.reverse(), 'hook-succeeded');
  }

  async #runOne({ event, hook, objects }: HookStep, started: Started): Promise<void> {
    const run = this.#run;
    const startedAt = new Date().toISOString();
    let phase: HookRun['phase'] = 'Failed';
    run.signal?.throwIfAborted();
    run.emit({ type: 'hook-started', event, name: hook.name });
    try {
      if (hasDeletePolicy(hook, 'before-hook-creation')) await deleteNamesakes(run, this.#release, objects);
      for (const object of objects) {
        const created = await createHookObject(run, object);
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

function hasDeletePolicy({ deletePolicies }: ChartHook, policy: HookDeletePolicy): boolean {
  return deletePolicies.length === 0 ? policy === 'before-hook-creation' : deletePolicies.includes(policy);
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
