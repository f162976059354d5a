import { formatRelease } from '../../core/model/release.js';
import type { ClusterReader } from '../../kube/client.js';
import { planObjects } from '../changes/desired-objects.js';
import { deletedCrds } from '../changes/recorded-crds.js';
import { setScene } from '../context/context.js';
import type { PlanRequest } from '../context/request.js';
import type { ObjectStep, ReleaseWork } from '../types.js';
import { idleWork } from './plan-release.js';
import { currentRevision, withoutExpiredJobs } from './reasons.js';

type DriftRequest = Pick<PlanRequest, 'release' | 'context' | 'records' | 'settings' | 'verifyAll'>;

/** Compares the cluster with the last revision. The action `none` means no drift. The result is not for applying. */
export async function planDrift(request: DriftRequest, reader: ClusterReader): Promise<ReleaseWork> {
  const last = currentRevision(request.records);
  if (!last) return idleWork(request);
  const records = { ...request.records, active: [last] };
  const scene = await setScene({ ...request, records, operation: { type: 'rollback', to: last } }, reader, []);
  const found = await Promise.all([deletedCrds(last, scene), planObjects(scene)]);
  const steps = withoutExpiredJobs(found.flat().map(asDrift));

  const problems = steps.flatMap((step) => step.problems);
  if (last.status !== 'deployed') {
    const subject = `revision ${last.number} of ${formatRelease(last)} is ${last.status}`;
    const message = `${subject}, so what differs from it may never have been applied`;
    problems.push({ severity: 'warning', code: 'last-revision', message, hint: 'apply the release again' });
  }
  const work = { ...idleWork(request, problems), steps };
  return steps.some(({ action }) => action !== 'none') ? { ...work, action: 'upgrade', reasons: ['drift'] } : work;
}

function asDrift(step: ObjectStep): ObjectStep {
  return step.action === 'create' ? { ...step, cause: 'drift' } : step;
}
