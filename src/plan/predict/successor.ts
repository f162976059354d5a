// Before any object is deleted in order to create it again, this checks that the new object, its successor, will be
// accepted.
import { stringAt } from '../../core/data/json.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { unlessForbidden } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import { isBuiltIn, isKind } from '../../objects/kinds.js';
import type { QuotaLimit } from '../prediction.js';
import { fieldErrorProblems, objectError } from '../problems.js';
import { dryRun, dryRunDelete, type Refused } from './dry-run.js';
import { isQuotaExceeded, readQuotaLimits } from './quotas.js';
import { readCrd } from './served-schema.js';
import { takenAddressErrors, withoutNumbersOf } from './service-addresses.js';

export interface Replacement {
  live: KubeObject;
  successor: KubeObject;
}

export interface Fit {
  /** Errors: why the old object may not be deleted. Quotas are not among them. */
  problems: Problem[];
  /**
   * The limits to check the new object against, alone (`exceededLimits`) or with the rest of a plan (`quotaProblems`).
   */
  quotas: QuotaLimit[];
  /** The new object's own fields are invalid. */
  isInvalid?: true;
  /** The refusal that caused the problems, if it is not about the new object's fields. */
  refusal?: Refused;
}

/** No object has this uid, so a delete that asks for it stops after the check of rights. */
const NO_UID = '00000000-0000-0000-0000-000000000000';

/** Dry-runs the create and the delete of a replace. */
export async function checkSuccessor({ live, successor }: Replacement, reader: ClusterReader): Promise<Fit> {
  const body = withoutNumbersOf(successor, [live]);
  // The server validates and admits a new object before it looks for an old one, so "exists already" means "fits".
  const [created, deleted, taken] = await Promise.all([
    dryRun(reader, refOf(body), { method: 'create', body }),
    tryDelete(live, reader),
    takenAddressErrors(body, reader),
  ]);
  const fieldErrors = 'fieldErrors' in created ? created.fieldErrors : taken;
  if (fieldErrors.length > 0)
    return { problems: fieldErrorProblems(fieldErrors, successor), quotas: [], isInvalid: true };

  const refusal = created.type === 'accepted' || created.type === 'conflict' ? undefined : created;
  // The server checks quotas last, so if one is exceeded, all other checks have passed.
  if (refusal && !isQuotaExceeded(refusal.error.serverMessage)) return refused(live, 'create the new one', refusal);
  if (deleted) return refused(live, 'delete the old one', deleted);
  const quotas = await readQuotaLimits(reader, { live, successor, refusal: refusal?.error.serverMessage });
  return { problems: boundVolumeProblems(live), quotas };
}

async function tryDelete(live: KubeObject, reader: ClusterReader): Promise<Refused | undefined> {
  // An aggregated API server may ignore the dry run, and really delete the object.
  const knowsDryRuns = isBuiltIn(live) || (await readCrd(live, reader).catch(unlessForbidden)) !== undefined;
  const refusal = await dryRunDelete(reader, refOf(live), knowsDryRuns ? {} : { uid: NO_UID });
  return refusal?.type === 'conflict' ? undefined : refusal;
}

function refused(live: KubeObject, deed: string, refusal: Refused): Fit {
  const text = `cannot be replaced, as the cluster refuses to ${deed}: ${refusal.error.serverMessage}`;
  const hint =
    refusal.type === 'no-answer'
      ? 'get the webhook to answer first, or restore the old value'
      : 'change the object, or the policy or rights that the message names';
  return { problems: [objectError(refOf(live), { code: 'replacement-refused', text, hint })], quotas: [], refusal };
}

function boundVolumeProblems(live: KubeObject): Problem[] {
  if (!isKind(live, 'PersistentVolume') || stringAt(live, 'status', 'phase') !== 'Bound') return [];
  const pvc = ['namespace', 'name'].map((key) => stringAt(live, 'spec', 'claimRef', key)).join('/');
  const text = `cannot be replaced while the PVC ${pvc} is bound to it: it would stay Terminating`;
  const hint = 'give the new volume and its PVC other names, or remove the PVC first';
  return [objectError(refOf(live), { code: 'volume-in-use', text, hint })];
}
