import { jsonEqual } from '../../core/data/json.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { changesBetween } from '../merge/changes.js';
import { mergeObject } from '../merge/merge.js';
import type { CreatePrediction } from '../prediction.js';
import { objectWarning } from '../problems.js';
import { predictCreate } from './create.js';
import type { DryRunContext, Update } from './dry-run.js';
import { replacementOf, withoutOthersFields } from './replacement.js';

/** The create that finishes a replace. `update.live` is the saved copy of the old object. */
export async function predictRestore(
  update: Update,
  dryRunContext: DryRunContext,
  leaving?: KubeObject,
): Promise<CreatePrediction | undefined> {
  const { desired, rules } = update;
  const live = { ...update.live, apiVersion: desired.apiVersion };
  const merged = mergeObject(live, desired, rules);
  const body = replacementOf({ live, desired, merged });
  if (jsonEqual(body, desired)) return predictCreate(desired, dryRunContext, leaving);
  const created = await predictCreate(body, dryRunContext, leaving);
  if (!created) return undefined;

  const paths = changesBetween({ live: desired, predicted: body, desired }, rules).map(({ path }) => path);
  const text = `was deleted by a replace that did not finish, and gets back what it kept: ${paths.join(', ')}`;
  const notice: Problem = { ...objectWarning(refOf(desired), { code: 'fields-restored', text }), severity: 'notice' };
  return {
    ...created,
    write: { method: 'create', body },
    applyConfig: withoutOthersFields(body, { live, desired, merged }, created.applyConfig && merged.applyConfig)
      .applyConfig,
    keptDrift: merged.keptDrift,
    foreignKeys: merged.foreignKeys,
    finishesReplace: true,
    problems: [...created.problems, notice],
  };
}
