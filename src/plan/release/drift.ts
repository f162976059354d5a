import { formatRelease } from '../../core/model/release.js';
import type { ClusterReader } from '../../kube/client.js';
import { planObjects } from '../changes/desired-objects.js';
import { deletedCrds } from '../changes/recorded-crds.js';
import { loadPlanContext } from '../context/context.js';
import type { PlanRequest } from '../context/request.js';
import type { ObjectChange } from '../object-change.js';
import { isVisible } from '../object-change.js';
import type { ReleaseChangeSet } from '../types.js';
import { emptyChangeSet } from './plan-release.js';
import { currentRevision, withoutExpiredJobs } from './reasons.js';

type DriftRequest = Pick<PlanRequest, 'release' | 'context' | 'records' | 'settings' | 'verifyAll'>;

/** Compares the cluster with the last revision. The action `none` means no drift. The result is not for applying. */
export async function planDrift(request: DriftRequest, reader: ClusterReader): Promise<ReleaseChangeSet> {
  const last = currentRevision(request.records);
  if (!last) return emptyChangeSet(request);
  const records = { ...request.records, active: [last], kept: undefined };
  const context = await loadPlanContext({ ...request, records, operation: { type: 'rollback', to: last } }, reader, []);
  const found = await Promise.all([deletedCrds(last, context), planObjects(context)]);
  const objectChanges = withoutExpiredJobs(found.flat().map(asDrift));

  const problems = objectChanges.flatMap((change) => change.problems);
  if (last.status !== 'deployed') {
    const subject = `revision ${last.number} of ${formatRelease(last)} is ${last.status}`;
    const message = `${subject}, so what differs from it may never have been applied`;
    problems.push({ severity: 'warning', code: 'last-revision', message, hint: 'apply the release again' });
  }
  const changeSet = { ...emptyChangeSet(request, problems), objectChanges };
  return objectChanges.some(isVisible) ? { ...changeSet, action: 'upgrade', reasons: ['drift'] } : changeSet;
}

function asDrift(change: ObjectChange): ObjectChange {
  return change.action === 'create' || change.action === 'missing' ? { ...change, cause: 'drift' } : change;
}
