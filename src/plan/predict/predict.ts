import { KeelsonError } from '../../core/errors.js';
import { formatRef, type KubeObject, refOf } from '../../core/model/object.js';
import { sameContent } from '../../objects/content.js';
import type { FieldRules } from '../merge/field-rules.js';
import type { Prediction } from '../prediction.js';
import { predictCreate } from './create.js';
import type { DryRunContext, Update } from './dry-run.js';
import { predictKeepingSize, wouldShrink } from './pvc-size.js';
import { predictRestore } from './restore.js';
import { predictUpdate } from './update.js';

const MAX_ROUNDS = 5;

export interface ObjectVersions {
  desired: KubeObject;
  live: KubeObject | undefined;
  rules: FieldRules;
  /** The object as it was before a replace that did not finish. */
  saved?: KubeObject;
}

/** What writing one object would do. It starts over if the object changes between the read and the dry run. */
export async function predict(versions: ObjectVersions, dryRunContext: DryRunContext): Promise<Prediction> {
  const { desired, rules, saved } = versions;
  const ref = refOf(desired);
  let { live } = versions;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const prediction =
      live && !live.metadata.deletionTimestamp
        ? await predictChange({ live, desired, rules }, dryRunContext)
        : await (saved
            ? predictRestore({ live: saved, desired, rules }, dryRunContext, live)
            : predictCreate(desired, dryRunContext, live));
    if (prediction && prediction.action !== 'update') return prediction;
    if (prediction && prediction.predicted.metadata.resourceVersion === live?.metadata.resourceVersion)
      return prediction;
    const fresh = await dryRunContext.reader.get(ref);
    if (prediction && fresh && sameContent(fresh, live)) return { ...prediction, live: fresh };
    live = fresh;
  }
  throw new KeelsonError('object-unsettled', `${formatRef(ref)} keeps changing while it is planned`, {
    hint: 'find what writes it so often, and run the command again',
  });
}

function predictChange(update: Update, dryRunContext: DryRunContext): Promise<Prediction | undefined> {
  return wouldShrink(update) ? predictKeepingSize(update, dryRunContext) : predictUpdate(update, dryRunContext);
}
