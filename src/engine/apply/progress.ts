import { KeelsonError } from '../../core/errors.js';
import type { ReleaseEvent } from '../../core/model/events.js';
import type { ReleasePlan } from '../../core/model/plan.js';
import { formatRelease } from '../../core/model/release.js';
import { isError } from '../../core/problem.js';
import { pause, untilAborted } from '../../core/system/abort.js';
import { maskReleasePlan } from '../../mask/plan.js';
import { exceedsApproved } from '../../plan/compare/approved.js';
import { affects } from '../../plan/compare/cross-release.js';
import { plannedApiVersions, plannedObjectsOf } from '../../plan/context/planned-objects.js';
import { readRecords } from '../../records/history.js';
import type { Release } from '../../stack/model.js';
import { type HookCall, runCommandHooks } from '../hooks/command-hooks.js';
import { planFromInput, problemsOf } from '../plan/release.js';
import { checkTogether, inCluster, withoutDataLoss } from '../plan/stack.js';
import { describeRelease, releaseHasChanges } from '../plan/to-public.js';
import type { PlannedRelease, StackChangeSet } from '../plan/types.js';
import type { ApplyOptions } from '../runtime/options.js';
import type { Run } from '../runtime/run.js';
import { predecessorsIn } from '../runtime/schedule.js';
import { aboutRelease, idOf, type Target } from '../runtime/targets.js';
import { watchCommands } from './command-changes.js';
import type { ReleaseResult } from './result.js';

/** How long the server may take to list the kinds of a CRD that is established. */
const DISCOVERY_WAIT_MS = 10_000;
const DISCOVERY_POLL_MS = 100;

export type ReleaseEndState = Pick<ReleaseResult, 'outcome' | 'revision'> & Partial<Pick<ReleaseResult, 'problems'>>;

/** The state of one apply: each release's current plan, and how those that had their turn ended. */
export class ApplyProgress {
  readonly stackChanges: StackChangeSet;
  readonly #options: ApplyOptions;
  readonly #run: Run;
  readonly #current: Map<Target, PlannedRelease>;
  readonly #endings = new Map<Target, ReleaseEndState>();
  readonly #applied = new Map<Release | undefined, PlannedRelease>();
  readonly #predecessorsOf: (release: Release) => Release[];
  readonly #changedByHooks = new Map<Target, Set<string>>();
  #hookRan = false;
  /** Settles once every question so far has its answer. */
  #questions: Promise<unknown> = Promise.resolve();

  constructor(stackChanges: StackChangeSet, options: ApplyOptions, run: Run) {
    this.stackChanges = stackChanges;
    this.#options = options;
    this.#run = run;
    this.#current = new Map(stackChanges.releases.map((release) => [release.target, release]));
    this.#predecessorsOf = predecessorsIn(run.runtime.graph.schedule(run.runtime.selected));
  }

  get failed(): boolean {
    return [...this.#endings.values()].some(({ outcome }) => outcome !== 'applied' && outcome !== 'unchanged');
  }

  planOf(target: Target): PlannedRelease {
    const release = this.#current.get(target);
    if (!release) throw new Error(`${formatRelease(target)} has no plan`);
    return release;
  }

  /** Runs a release's commands of one event. What they change in its objects needs no new approval. */
  async runHooks(declared: Release, event: HookCall): Promise<void> {
    const fire = async () => {
      if (await runCommandHooks(declared, event, this.#run)) this.#hookRan = true;
    };
    const planned = [...this.#current.values()].find(({ target }) => target.declared === declared);
    if (!planned) return fire();
    const { target } = planned;
    const changed = await watchCommands(planned, { event: event.name, fire }, this.#run);
    this.#changedByHooks.set(target, new Set([...(this.#changedByHooks.get(target) ?? []), ...changed]));
  }

  /** Whether this run did something by which a release that was planned as unchanged may no longer be. */
  mayHaveMoved(target: Target): boolean {
    const { render } = this.planOf(target);
    const readsCluster = render !== undefined && (render.view.lookedUp || render.readsApiVersions);
    return this.#hookRan || (readsCluster && this.#appliedBefore(target).length > 0);
  }

  /** Plans a release against the cluster as it is now. Throws if that plan may not be applied. */
  async replan(target: Target): Promise<PlannedRelease> {
    const run = this.#run;
    const { options, verb, moveTargets } = this.stackChanges;
    const approved = this.planOf(target);
    const [records] = await Promise.all([
      readRecords(run.clusters.client(target.context).reader, idOf(target)),
      this.#catchUpOnKinds(target),
    ]);
    const fresh = await planFromInput(
      { target, intent: approved.intent, records },
      { options, earlier: approved },
      run,
    );
    const bears = affects(fresh.changeSet);
    const others = [...this.#current.values()].filter((one) => one !== approved && bears(one.changeSet));
    const peers = inCluster(others, target.context, run);
    // It goes last, since a clash is the problem of the last release that wants the object.
    const settled = withoutDataLoss(
      checkTogether([...peers, fresh], options, moveTargets.get(run.clusters.clusterOf(target.context))).at(-1) ??
        fresh,
    );

    const errors = problemsOf(settled, options).filter(isError);
    const blocked =
      errors.length > 0 && new KeelsonError('plan-blocked', 'its plan is blocked now', { problems: errors });
    if (exceedsApproved(settled.changeSet, approved.changeSet, this.#changedByHooks.get(target))) {
      const plan = describeRelease(settled, { verb, anyChange: releaseHasChanges(settled) }, run);
      if (blocked) this.emit(target, { type: 'release-replanned', plan });
      else await this.#approve(target, plan);
    }
    if (blocked) throw blocked;
    this.#current.set(target, settled);
    return settled;
  }

  /** Shows a plan that does more than the first one, and throws unless it may be applied. */
  async #approve(target: Target, plan: ReleasePlan): Promise<void> {
    const { reviewed, approveReplan } = this.#options;
    const { signal, runtime } = this.#run;
    // The plan is shown with its question, so that no other comes between the two.
    const answer = this.#questions.then(() => {
      signal?.throwIfAborted();
      this.emit(target, { type: 'release-replanned', plan });
      if (reviewed === undefined) return approveReplan ? approveReplan(maskReleasePlan(plan, runtime.secrets)) : true;
      throw new KeelsonError(
        'plan-outdated',
        'by its turn the release would change otherwise than the saved plan says',
        {
          hint: 'make the plan again and have it reviewed',
        },
      );
    });
    this.#questions = answer.catch(() => {});
    if (await untilAborted(answer, signal)) return;
    throw new KeelsonError(
      'not-approved',
      `${formatRelease(target)} was not applied, since its new plan was declined`,
      {
        hint: 'run the command again to see the whole plan',
      },
    );
  }

  emit(target: Target, event: ReleaseEvent): void {
    this.#run.emit({ ...event, context: target.context, release: formatRelease(target) });
  }

  finish(target: Target, endState: ReleaseEndState): void {
    const release = this.planOf(target);
    this.#endings.set(target, endState);
    if (endState.outcome === 'applied') this.#applied.set(target.declared, release);
    this.emit(target, { type: 'release-finished', action: release.changeSet.action, outcome: endState.outcome });
  }

  /** A release with nothing to do has lost nothing by not having its turn. */
  skip(target: Target, why: string): void {
    const message = `${formatRelease(target)} was skipped: ${why}`;
    const problems = aboutRelease(target, [{ severity: 'warning', code: 'skipped', message }]);
    this.finish(
      target,
      releaseHasChanges(this.planOf(target)) ? { outcome: 'skipped', problems } : { outcome: 'unchanged' },
    );
  }

  resultOf(target: Target): ReleaseResult {
    const { name, namespace, context } = target;
    const { outcome = 'skipped', revision, problems = [] } = this.#endings.get(target) ?? {};
    return { name, namespace, context, action: this.planOf(target).changeSet.action, outcome, revision, problems };
  }

  #appliedBefore({ declared, context }: Target): PlannedRelease[] {
    if (!declared || this.#applied.size === 0) return [];
    return inCluster(
      this.#predecessorsOf(declared).flatMap((other) => this.#applied.get(other) ?? []),
      context,
      this.#run,
    );
  }

  /** Reads discovery again where something before this release may have added to it, until it shows their CRDs. */
  async #catchUpOnKinds(target: Target): Promise<void> {
    const before = this.#appliedBefore(target);
    if (before.length === 0 && !this.#hookRan) return;
    const { reader } = this.#run.clusters.client(target.context);
    const expected = plannedApiVersions(plannedObjectsOf(before.map(({ changeSet }) => changeSet)));
    const deadline = Date.now() + DISCOVERY_WAIT_MS;
    for (;;) {
      const served = new Set((await reader.discover({ refresh: true })).apiVersions);
      if (expected.every((apiVersion) => served.has(apiVersion)) || Date.now() > deadline) return;
      await pause(DISCOVERY_POLL_MS, this.#run.signal);
    }
  }
}
