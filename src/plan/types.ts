import type { Consents } from '../core/model/consent.js';
import type { KubeObject, ObjectRef } from '../core/model/object.js';
import type {
  Cause,
  FieldChange,
  ObjectAction,
  ReleaseAction,
  ReleaseReason,
  ValueChange,
  Verification,
} from '../core/model/plan.js';
import type { ChartHook, HookEvent, ReleaseContent, ReleaseId, RenderedRelease } from '../core/model/release.js';
import type { ReleaseSettings } from '../core/model/settings.js';
import type { Problem } from '../core/problem.js';
import type { KeptValues, KeptVolume, ReleaseRecords, ReleaseState, Revision } from '../records/types.js';
import type { FieldRules } from './merge/field-rules.js';
import type { KeptField } from './merge/merge-context.js';
import type { Patch } from './merge/merge-patch.js';

export type Operation =
  /** `force` makes a revision and runs hooks even where nothing changed. `reasons` are added to those found. */
  | { type: 'deploy'; rendered: RenderedRelease; force?: boolean; reasons?: ReleaseReason[] }
  /** `edited` takes the place of the revision's own objects, by `objectKey`. The record gets the revision as it was. */
  | { type: 'rollback'; to: Revision; edited?: ReadonlyMap<string, KubeObject> }
  | { type: 'uninstall'; reason: 'requested' | 'not-installed' | 'pruned' };

/** What the releases that this one needs will have brought by its turn. */
export interface PlannedObjects {
  /** The objects that they create or change, CRDs and Namespaces among them, as predicted, by `objectKey`. */
  objects: ReadonlyMap<string, KubeObject>;
}

/** All that is to be done to one release. It holds secrets in the clear. */
export interface ReleaseChangeSet {
  release: ReleaseId;
  context: string;
  settings: ReleaseSettings;
  /** With `none`, nothing at all is to be written. */
  action: ReleaseAction;
  reasons: ReleaseReason[];
  /** The records that it was planned from. */
  records: ReleaseRecords;
  /** What was asked for and, once it is settled, allowed. Both are needed to plan again after the pre- hooks. */
  operation?: Operation;
  consents?: Consents;
  /** The number of the revision that a rollback returns to. */
  rollbackTo?: number;
  /** What the new revision records. Absent for an uninstall. */
  content?: ReleaseContent;
  /** To be saved before the first write to an object. */
  state: ReleaseState;
  values: ValueChange[];
  /** The chart hooks that will run, in order. */
  hooks: PlannedHook[];
  /** The release's namespace, where it is missing and is to be created first. */
  namespace?: KubeObject;
  /** In the order to write them: `crds/`, the manifest, then what is deleted. */
  objectChanges: ObjectChange[];
  kept: KeptObject[];
  /** For an uninstall: the generated values that stay with the release's volumes. */
  toKeep?: ValuesToKeep;
  /** What planning found, that of the steps included. */
  findings: Problem[];
  /** The findings, and the missing consents and clashes that `checkAcrossReleases` adds. */
  problems: Problem[];
}

export interface PlannedHook {
  event: HookEvent;
  hook: ChartHook;
  /** The hook's manifest, ready to be created. */
  objects: KubeObject[];
  /** What it does to the objects that already have its names. These steps are only checked; the hook does the work. */
  existingObjects?: ObjectChange[];
}

export interface KeptObject extends ObjectRef {
  reason: string;
}

/** What happens to one object. */
export interface ObjectChange {
  ref: ObjectRef;
  release: ReleaseId;
  /** Where it comes from: the manifest, the chart's `crds/`, a hook, or a StatefulSet that made this claim or pod. */
  origin: 'manifest' | 'crds' | 'hook' | 'statefulset';
  action: ObjectAction | 'none';
  verification: Verification;
  changes: FieldChange[];
  /** Fields added by hand that stay. */
  keptDrift: KeptField[];
  /** The paths of controllers' keys in atomic maps, which our state must remember. */
  foreignKeys?: string[];
  /** Whether field ownership must be put right before a revision is recorded, even if the content stays. */
  needsOwnershipFix: boolean;
  /** The rendered object with its namespace and ownership filled in. Absent for a delete. */
  desired?: KubeObject;
  live?: KubeObject;
  /** The object after the write. Absent for a delete. */
  predicted?: KubeObject;
  write?: Write;
  /** What we apply, so that the server knows which fields are ours. Absent where it would refuse. */
  applyConfig?: KubeObject;
  /** It waits for something else in the plan, such as its CRD, so the server could not judge it yet. */
  provisional?: boolean;
  /** The server refuses it for now. These objects are written first, and may change that. */
  awaits?: ObjectRef[];
  /** The user may not dry-run it. */
  withoutRights?: boolean;
  problems: Problem[];
  /** What decided each field, so that the step can be planned again after a conflict. */
  rules?: FieldRules;
  cause?: Cause;
  /** It exists and is not this release's yet: an `adopt`, a `move`, or the `replace` of such an object. */
  adopts?: boolean;
  /** The release that owns it now, where it `adopts`. */
  from?: ReleaseId;
  /** For an object that this release gives up: the release that takes it over. Its action is `none`. */
  movesTo?: ReleaseId;
  /** Why it stays in the cluster though it leaves the release. Its action is `none`. */
  keptBecause?: string;
  /** Why it cannot be changed in place, for a `replace`. */
  immutable?: { path?: string; message: string };
  /** The limits that the new object of a `replace` counts against. */
  quotas?: QuotaLimit[];
  /** For a `create` that finishes a replace: the new object, with the fields that the old one kept. */
  restores?: KubeObject;
  /** For a claim that is deleted or replaced: the pods that mount it, and that this release does not remove. */
  mountedBy?: Mount[];
  /** Pods mount the claim now, so its replace waits until they are gone. */
  awaitsPods?: boolean;
  /** The claims that can be replaced only once this step has removed their pods. */
  frees?: ObjectRef[];
  /** A delete that comes before the writes, since the object stands in the way of one. */
  goesFirst?: boolean;
  /** The `objectKey` of each object that stands in the way of this write, and is deleted before it. */
  waitsFor?: string[];
  /** What is lost with it. */
  dataLoss?: string;
  restartsPods?: boolean;
  /** What happens to its dependents when it is deleted or replaced. */
  cascade?: ReleaseSettings['cascade'];
}

/** The request that changes an object's content: the one that was dry-run. */
export type Write =
  /** A forced server-side apply. */
  | { method: 'apply'; body: KubeObject }
  /** A POST, for a replacement, and for a new object that server-side apply refuses. */
  | { method: 'create'; body: KubeObject }
  /** It can remove what others own. */
  | { method: 'patch'; patch: Patch };

/** One limit of a ResourceQuota that a successor counts against. Amounts are on the scale of `amountOf`. */
export interface QuotaLimit {
  quota: string;
  resource: string;
  hard: bigint;
  /** What is in use once this one object is replaced. */
  used: bigint;
  /** The plural of the successor's kind. Absent where the quota has scopes, so that other objects may not count. */
  plural?: string;
}

/** What an uninstall keeps if one of `volumes` stays. That is known only from its final steps. */
export interface ValuesToKeep extends Omit<KeptValues, 'volumes'> {
  volumes: HeldVolume[];
}

/** A volume that a release has, and the objects whose deletion would take it along. */
export interface HeldVolume {
  volume: KeptVolume;
  /** By `uid`. */
  goesWith: string[];
}

/** A pod that mounts a claim, then its controller, then that one's, as far as they can be read. */
export type Mount = [pod: KubeObject, ...owners: KubeObject[]];
