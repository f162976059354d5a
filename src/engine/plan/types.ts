import type { Problem } from '../../core/problem.js';
import type { MoveTarget } from '../../plan/compare/cross-release.js';
import type { LiveObjects } from '../../plan/context/live-objects.js';
import type { Operation, ReleaseChangeSet } from '../../plan/types.js';
import type { ReleaseRecords } from '../../records/types.js';
import type { PreparedRelease, RenderResult, RenderTarget } from '../../render/types.js';
import type { Release } from '../../stack/model.js';
import type { ObservedView } from '../render/cluster-view.js';
import type { PlanOptions } from '../runtime/options.js';
import type { Target } from '../runtime/targets.js';
import type { Verb } from '../runtime/verbs.js';

/** What is wanted of a release. */
export type ReleaseIntent = { type: 'deploy'; prepared: PreparedRelease } | Exclude<Operation, { type: 'deploy' }>;

/** A release with all that can be read before the releases it needs are planned. */
export interface ReleaseInput {
  target: Target;
  intent: ReleaseIntent;
  records: ReleaseRecords;
  live?: LiveObjects;
}

export interface PlannedRelease {
  target: Target;
  intent: ReleaseIntent;
  changeSet: ReleaseChangeSet;
  /** Its chart does not render until hooks have run, so `work` is empty and it is planned at its turn. */
  awaitsHooks?: true;
  /** For a deploy: the render that `work` is for, and what it saw. */
  render?: RenderResult & { view: ObservedView; as: RevisionFacts };
}

export type RevisionFacts = Pick<RenderTarget, 'revision' | 'isInstall' | 'isUpgrade'>;

/** The plan of a whole run, with secrets in the clear. */
export interface StackChangeSet {
  verb: Verb;
  options: PlanOptions;
  /** In the order they are applied. */
  contexts: string[];
  rounds: Map<Release, number>;
  /** Cluster by cluster. Those that could not be planned are missing, and have an error in `problems`. */
  releases: PlannedRelease[];
  disowned: Target[];
  /** By cluster, what the releases that are not selected render, where that had to be known. */
  moveTargets: Map<string, MoveTarget[]>;
  problems: Problem[];
  /** Errors for apply alone. */
  missingRights: Problem[];
}
