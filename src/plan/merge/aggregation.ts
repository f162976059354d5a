import { isJsonObject } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import { isKind } from '../../objects/kinds.js';
import { isZero } from '../../objects/server-defaults.js';
import { type FieldCursor, hasPathRule } from './field-cursor.js';
import type { MergeContext, MergeOutcome } from './merge-context.js';

const AGGREGATION_CONTROLLER = 'clusterrole-aggregation-controller';

/**
 * A ClusterRole that no longer aggregates, and is to have no rules of its own, must not go on granting what was
 * aggregated into it. The controller never takes those rules back, so this removes them from the merged object.
 */
export function dropAggregatedRules(
  live: KubeObject,
  merged: MergeOutcome,
  rules: FieldCursor,
  context: MergeContext,
): void {
  const { desired } = context;
  const { merged: mergedValue, applyConfig } = merged;
  if (!isKind(desired, 'ClusterRole') || !isJsonObject(mergedValue) || !isJsonObject(applyConfig)) return;
  if (mergedValue.aggregationRule !== undefined || hasPathRule(rules, 'ignore', { unit: true })) return;
  if (!isZero(desired.rules ?? null) || isZero(mergedValue.rules ?? null)) return;
  const isByController = rules.owners.some(({ manager }) => manager.name === AGGREGATION_CONTROLLER);
  if (live.aggregationRule === undefined && !isByController) return;
  delete mergedValue.rules;
  applyConfig.rules = desired.rules;
  context.needsPatch = true;
}

/**
 * A field that nobody owns, as after a restore, usually stays, since it may be a default. An `aggregationRule` never is
 * one, and it makes the controller overwrite the chart's `rules`.
 */
export function dropUnownedAggregation(merged: MergeOutcome, aggregation: FieldCursor, context: MergeContext): void {
  const { desired } = context;
  if (!isKind(desired, 'ClusterRole') || !isJsonObject(merged.merged) || !merged.merged.aggregationRule) return;
  if (!desired.rules || desired.aggregationRule || hasPathRule(aggregation, 'ignore', { unit: true })) return;
  if (aggregation.owners.length > 0) return;
  delete merged.merged.aggregationRule;
  if (isJsonObject(merged.applyConfig)) delete merged.applyConfig.aggregationRule;
  context.needsPatch = true;
}
