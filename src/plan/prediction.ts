// What writing one rendered object would do, as a dry run or a local merge shows it.
import type { KubeObject } from '../core/model/object.js';
import type { FieldChange, Verification } from '../core/model/plan.js';
import type { Problem } from '../core/problem.js';
import type { KeptField } from './merge/merge-context.js';
import type { Patch } from './merge/merge-patch.js';

export type Prediction = CreatePrediction | ExistingPrediction;

/** For an object that exists and is not being deleted. */
export type ExistingPrediction = InPlacePrediction | ReplacePrediction;

export type InPlacePrediction = UpdatePrediction | NoWritePrediction;

interface PredictionBase {
  verification: Verification;
  /** The object after the write. */
  predicted: KubeObject;
  /** What we apply so that the server knows which fields are ours. `undefined` if that is refused or not needed. */
  applyConfig: KubeObject | undefined;
  /** The fields that were added by hand and that stay. */
  keptDrift: KeptField[];
  /** The paths of the keys that controllers wrote into atomic maps. Our state must remember them. */
  foreignKeys: string[];
  /** The server could not check the object yet, because it needs something else in the plan, such as its CRD. */
  provisional: boolean;
  /** The user has no right to dry-run the write. */
  withoutRights: boolean;
  problems: Problem[];
}

export interface CreatePrediction extends PredictionBase {
  action: 'create';
  /** An object of the same name that is Terminating, and that has to go first. */
  live: KubeObject | undefined;
  write: WholeWrite;
  /** It finishes a replace that was interrupted, so the write also has the fields that the old object kept. */
  finishesReplace: boolean;
}

export interface UpdatePrediction extends PredictionBase {
  action: 'update';
  live: KubeObject;
  write: Write;
  changes: FieldChange[];
}

export interface ReplacePrediction extends PredictionBase {
  action: 'replace';
  live: KubeObject;
  write: WholeWrite;
  changes: FieldChange[];
  /** Why the object cannot be changed in place. */
  immutable: { path: string | undefined; message: string };
  /** The limits that the new object counts against. */
  quotas: QuotaLimit[];
}

export interface NoWritePrediction extends PredictionBase {
  action: 'unchanged' | 'fix-ownership';
  live: KubeObject;
  /** The write that turned out to change no content. `undefined` if the object matched without a dry run. */
  write: Write | undefined;
}

/** The request that changes an object's content. Apply sends the same request that was dry-run. */
export type Write =
  | WholeWrite
  /** Unlike an apply, a patch can remove the fields of other managers. */
  | { method: 'patch'; patch: Patch };

interface WholeWrite {
  /** `apply` is a forced server-side apply. `create` is a POST: for a replace, and where an apply is refused. */
  method: 'apply' | 'create';
  body: KubeObject;
}

/** One limit of a ResourceQuota that the new object of a replace counts against. Amounts are as `amountOf` gives them. */
export interface QuotaLimit {
  quota: string;
  resource: string;
  hard: bigint;
  /** What is in use after this one object is replaced. */
  used: bigint;
  /** The plural of the object's kind. Absent if the quota has scopes, because other objects may then not count. */
  plural?: string;
}
