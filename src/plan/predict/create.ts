import { objectAt } from '../../core/data/json.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import type { Fault } from '../../objects/field-error.js';
import { isKind } from '../../objects/kinds.js';
import { faultProblems } from '../problems.js';
import { plannedCrdFaults } from '../validation/custom-resource.js';
import { repeatedKeys, repeatedKeyWarning } from '../validation/repeated-keys.js';
import { withoutAllocations } from './allocations.js';
import { type Answer, dryRun, MUST_NOT_EXIST, otherRefusal, type Prediction, type Trial } from './dry-run.js';
import { withoutNumbersOf } from './service-addresses.js';
import { refusalInStandIn } from './stand-in-namespace.js';

/** `leaving` is an object of the same name that is Terminating. `undefined` means that one has just appeared. */
export async function predictCreate(
  desired: KubeObject,
  trial: Trial,
  leaving?: KubeObject,
): Promise<Prediction | undefined> {
  const problems = repeatedKeys(desired);
  let method: 'apply' | 'create' = problems.length > 0 ? 'create' : 'apply';
  const tried = leaving ? withoutNumbersOf(desired, [leaving]) : desired;
  let answer = trial.unserved ? undefined : await tryCreate(tried, leaving ? 'create' : method, trial);
  if (answer?.type === 'repeated-key') {
    method = 'create';
    problems.push(repeatedKeyWarning(desired));
    answer = await tryCreate(tried, method, trial);
  }
  const local: Prediction = {
    action: 'create',
    verification: 'unavailable',
    changes: [],
    keptDrift: [],
    bookkeeping: false,
    live: leaving,
    predicted: desired,
    write: { method, body: desired },
    claim: method === 'apply' ? desired : undefined,
    problems,
  };
  if (trial.crd) {
    const faults = await plannedCrdFaults({ desired }, { ...trial, crd: trial.crd });
    return { ...local, provisional: true, problems: [...problems, ...faultProblems(faults, desired)] };
  }
  if (!answer) return { ...local, provisional: true };
  if (answer.type === 'malformed' || answer.type === 'invalid') {
    return { ...local, verification: 'server', problems: [...problems, ...faultProblems(answer.faults, desired)] };
  }
  if (answer.type === 'accepted') {
    return { ...local, verification: 'server', predicted: withoutAllocations(answer.object, desired).predicted };
  }
  if (answer.type === 'conflict') return leaving && { ...local, verification: 'server' };
  const other = otherRefusal(answer, desired, trial);
  const hidden = other.provisional && isKind(desired, 'Pod') ? await ownFaultsOfPod(desired, trial) : [];
  return { ...local, ...other, problems: [...problems, ...other.problems, ...faultProblems(hidden, desired)] };
}

/** The server looks for a pod's account and classes before it validates the pod. */
async function ownFaultsOfPod(pod: KubeObject, trial: Trial): Promise<Fault[]> {
  const alone = {
    serviceAccountName: undefined,
    serviceAccount: undefined,
    priorityClassName: undefined,
    runtimeClassName: undefined,
  };
  const answer = await tryCreate({ ...pod, spec: { ...objectAt(pod, 'spec'), ...alone } }, 'create', trial);
  return answer?.type === 'invalid' ? answer.faults : [];
}

function tryCreate(body: KubeObject, method: 'apply' | 'create', trial: Trial): Promise<Answer | undefined> {
  const { reader, plannedNamespace: namespace } = trial;
  if (namespace) return refusalInStandIn({ object: body, method, namespace }, reader);
  return dryRun(reader, refOf(body), { method, body }, { expect: MUST_NOT_EXIST });
}
