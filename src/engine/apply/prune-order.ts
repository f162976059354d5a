// A pruned release is in no graph, so its order comes from the `needs` that were stored with the stack's claim.

import pLimit, { type LimitFunction } from 'p-limit';
import { formatRelease } from '../../core/model/release.js';
import type { Need } from '../../records/types.js';
import { storedNeeds } from '../plan/late-uninstalls.js';
import { releaseHasChanges } from '../plan/to-public.js';
import type { PlannedRelease } from '../plan/types.js';
import type { Run } from '../runtime/run.js';
import { allEnded } from '../runtime/schedule.js';
import type { Target } from '../runtime/targets.js';
import type { ApplyProgress } from './progress.js';
import { runRelease } from './release.js';

/** Uninstalls each release after the pruned releases that need it. */
export class Uninstalls {
  readonly #progress: ApplyProgress;
  readonly #run: Run;
  readonly #limit: LimitFunction;
  readonly #dependents: Map<Target, Target[]>;
  readonly #started = new Map<Target, Promise<boolean>>();

  constructor(progress: ApplyProgress, run: Run) {
    this.#progress = progress;
    this.#run = run;
    this.#limit = pLimit(run.concurrency);
    this.#dependents = findPrunedDependents(progress, run);
  }

  hasStarted(target: Target): boolean {
    return this.#started.has(target);
  }

  /** The pruned releases that need this one, however indirectly. */
  dependentsOf(target: Target): Target[] {
    const reached = new Set(this.#dependents.get(target));
    for (const one of reached) for (const next of this.#dependents.get(one) ?? []) reached.add(next);
    return [...reached];
  }

  /** Resolves to whether it succeeded. A second call joins the first. */
  uninstall(target: Target): Promise<boolean> {
    const started = this.#started.get(target) ?? this.#afterDependents(target);
    this.#started.set(target, started);
    return started;
  }

  async #afterDependents(target: Target): Promise<boolean> {
    const dependents = this.#dependents.get(target) ?? [];
    const succeeded = await allEnded(dependents.map((one) => this.uninstall(one)));
    const left = dependents[succeeded.indexOf(false)];
    if (!left || this.#run.signal?.aborted) return this.#limit(runRelease, target, this.#progress, this.#run);
    this.#progress.skip(target, `${formatRelease(left)} has to be uninstalled first, and is still there`);
    return false;
  }
}

function findPrunedDependents({ stackChanges }: ApplyProgress, run: Run): Map<Target, Target[]> {
  const installedAt = ({ changeSet }: PlannedRelease) => Date.parse(changeSet.records.last?.firstDeployed ?? '') || 0;
  const leaving = stackChanges.releases
    .filter((release) => release.intent.type === 'uninstall' && releaseHasChanges(release))
    .sort((a, b) => installedAt(a) - installedAt(b));
  const isSameCluster = (a: Target, b: Target) =>
    run.clusters.clusterOf(a.context) === run.clusters.clusterOf(b.context);
  const isNeed = ({ name, namespace, context }: Need, of: Target, other: Target) =>
    name === other.name &&
    (namespace ?? other.namespace) === other.namespace &&
    (context === undefined ? isSameCluster(of, other) : context === other.context);

  // A release is entered after all that it needs, so needs that were stored at different times cannot form a cycle.
  const dependents = new Map<Target, Target[]>();
  const seen = new Set<PlannedRelease>();
  function enter(release: PlannedRelease): void {
    if (seen.has(release)) return;
    seen.add(release);
    const { target } = release;
    const needs = target.declared ? [] : storedNeeds(release, run);
    const needed = leaving.filter((other) => needs?.some((need) => isNeed(need, target, other.target)));
    needed.forEach(enter);
    // If no `needs` were stored, it may need any release that was installed before it.
    const mayNeed = (other: Target) =>
      isSameCluster(target, other) && (!other.declared || stackChanges.verb.removesAll);
    const others = needs ? needed.map((other) => other.target) : [...dependents.keys()].filter(mayNeed);
    for (const other of others) dependents.get(other)?.push(target);
    dependents.set(target, []);
  }
  leaving.forEach(enter);
  return dependents;
}
