import { KeelsonError } from '../../core/errors.js';
import type { ReleasePlan } from '../../core/model/plan.js';
import { formatRelease } from '../../core/model/release.js';
import { untilAborted } from '../../core/system/abort.js';
import { maskReleasePlan } from '../../mask/plan.js';
import type { ApplyOptions } from '../runtime/options.js';
import type { Run } from '../runtime/run.js';

/** Asks the caller about plans that grew during the apply, one at a time. */
export class Approvals {
  readonly #options: ApplyOptions;
  readonly #run: Run;
  /** Resolves once every question so far has its answer. */
  #answered: Promise<unknown> = Promise.resolve();

  constructor(options: ApplyOptions, run: Run) {
    this.#options = options;
    this.#run = run;
  }

  /** Throws unless the plan may be applied. `show` is called just before the question, so no other plan comes between. */
  async require(plan: ReleasePlan, show: () => void): Promise<void> {
    const { reviewed, approveReplan } = this.#options;
    const { signal, runtime } = this.#run;
    const answer = this.#answered.then(() => {
      signal?.throwIfAborted();
      show();
      if (reviewed === undefined) return approveReplan ? approveReplan(maskReleasePlan(plan, runtime.secrets)) : true;
      throw new KeelsonError('plan-outdated', 'the release now needs changes that the saved plan does not show', {
        hint: 'make the plan again and have it reviewed',
      });
    });
    this.#answered = answer.catch(() => {});
    if (await untilAborted(answer, signal)) return;
    throw new KeelsonError('not-approved', `${formatRelease(plan)} was not applied, since its new plan was declined`, {
      hint: 'run the command again to see the whole plan',
    });
  }
}
