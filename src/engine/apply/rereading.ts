// helmfile reads a release's values when it comes to that release, so they hold what the run has done so far.
import { existsSync } from 'node:fs';
import type { FilesRead, PlannedRelease, ReleaseIntent, StackChangeSet } from '../plan/types.js';
import type { Run } from '../runtime/run.js';
import { aboutRelease, type Target } from '../runtime/targets.js';

/** What the run has done so far that can change the values of one release. */
export interface StepsDone {
  /** How often hook commands have run. */
  commands: number;
  /** How many of the releases before it were written. */
  releases: number;
  /** Whether a `cleanup` hook of any release has started. */
  anyCleanup: boolean;
}

/** Decides, during one apply, which releases have their source and values read again. */
export class Rereading {
  readonly #run: Run;
  readonly #readAfter = new Map<Target, StepsDone>();
  readonly #files: Map<Target, FilesRead>;
  readonly #editedSincePlan: Set<Target>;

  /** Make it before the apply does anything, so that it can tell the run's own changes from edits. */
  constructor({ filesRead }: StackChangeSet, run: Run) {
    this.#run = run;
    this.#files = filesRead;
    this.#editedSincePlan = new Set(
      [...filesRead].flatMap(([target, { inputs }]) => (inputs.haveChanged() ? [target] : [])),
    );
  }

  isDue({ target, intent }: PlannedRelease, done: StepsDone): boolean {
    if (intent.type !== 'deploy' || intent.reading.has('pipe')) return false;
    const { commands = 0, releases = 0 } = this.#readAfter.get(target) ?? {};
    return done.commands > commands || (done.releases > releases && intent.reading.has('program'));
  }

  /** What is wanted of the release now. */
  async intentOf(planned: PlannedRelease, done: StepsDone): Promise<ReleaseIntent> {
    const { target, intent } = planned;
    if (intent.type !== 'deploy' || !this.isDue(planned, done)) return intent;
    this.#readAfter.set(target, done);
    const obstacle = this.#obstacleFor(planned, done);
    if (obstacle === undefined) return { type: 'deploy', ...(await intent.readAgain(this.#run)) };
    const message = `it keeps the values of its plan, which are not read again, since ${obstacle}`;
    const hint = 'plan again to see whether anything is left to do';
    for (const problem of aboutRelease(target, [{ severity: 'warning', code: 'values-not-final', message, hint }]))
      this.#run.emit({ type: 'problem', problem });
    return intent;
  }

  #obstacleFor({ target }: PlannedRelease, { anyCleanup }: StepsDone): string | undefined {
    // An apply carries out its plan, and must not deploy edits that nobody has planned.
    if (this.#editedSincePlan.has(target)) return 'its files were changed after the plan was made';
    // Releases may share a decrypted file, which the first of them to finish removes.
    const removed = anyCleanup ? this.#files.get(target)?.existing.find((file) => !existsSync(file)) : undefined;
    return removed && `a cleanup hook has removed ${removed}`;
  }
}
