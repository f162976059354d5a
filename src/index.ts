export type { Consent, Consents } from './core/consent.js';
export type { KeelsonErrorOptions } from './core/errors.js';
export type { ProgressEvent, ReleaseEvent, ReleaseOutcome } from './core/events.js';
export type { ObjectRef } from './core/object.js';
export type {
  Cause,
  FieldChange,
  HookPlan,
  ObjectAction,
  ObjectPlan,
  Plan,
  PlanCluster,
  PlanSummary,
  ReleaseAction,
  ReleasePlan,
  ReleaseReason,
  ValueChange,
  Verification,
} from './core/plan.js';
export type { Location, Problem } from './core/problem.js';
export { type ApplyResult, apply, type ReleaseResult } from './engine/apply.js';
export { type ChartTestOptions, type ReleaseTests, runChartTests } from './engine/chart-tests.js';
export { type DriftOptions, type DriftReport, drift } from './engine/drift.js';
export { load } from './engine/load.js';
export { type LockResult, lock } from './engine/lock.js';
export type {
  ApplyOptions,
  HelmfileFlags,
  LoadOptions,
  PlanningOptions,
  PlanOptions,
  RevealOptions,
  RunOptions,
} from './engine/options.js';
export {
  type DestroyOptions,
  type PreparedPlan,
  plan,
  planDestroy,
  planRollback,
  type RollbackOptions,
} from './engine/plan.js';
export type { DeclaredRelease, LoadedStack } from './engine/project.js';
export { type ReleaseOutput, type RenderOptions, type RenderOutput, render } from './engine/render.js';
export { type RenderedFolder, type RenderFolderOptions, renderToFolder } from './engine/render-files.js';
export {
  type HistoryOptions,
  history,
  type ObjectStatus,
  type ReleaseStatus,
  type RevisionSummary,
  type StatusOptions,
  status,
} from './engine/status.js';
export { type ReleaseValues, type ValuesOptions, values } from './engine/values.js';
export { type ReleaseReadiness, type WaitOptions, wait } from './engine/wait.js';
export type { Renderer, ValueOrigin } from './render/types.js';
export { type FormatOptions, formatPlan, type PlanFormat } from './report/index.js';
export * from './stack/authoring.js';
export type { ValueOverrides } from './stack/flag-values.js';
export type { SingleRelease } from './stack/single-release.js';
