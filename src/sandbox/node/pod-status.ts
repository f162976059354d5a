// What a kubelet would report of a pod, as a pure function of the pod and its age.
import { type JsonObject, objectsAt } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import { ANNOTATIONS, BEHAVIOURS, restartPolicyOf, simulationOf } from './behaviour.js';

/** It is more than a Job's default `backoffLimit`, so that the Job fails. After that the pod is no longer updated. */
const MAX_RESTARTS = 10;

type Stage = (
  | { name: 'ready' | 'unready' | 'succeeded' | 'failed' | 'image-pull-error' | 'unknown-request' }
  | { name: 'crash-loop'; restarts: number }
) & {
  /** The age in seconds at which another stage follows. */
  until?: number;
};

export function stageOf(pod: KubeObject, age: number): Stage {
  const { behaviour, seconds } = simulationOf(pod);
  const policy = restartPolicyOf(pod);
  if (age < seconds) return { name: 'unready', until: seconds };
  switch (behaviour) {
    // `unschedulable` has no effect on a pod that is already on the node.
    case 'healthy':
    case 'slow':
    case 'unschedulable':
      return { name: policy === 'Always' ? 'ready' : 'succeeded' };
    case 'never-ready':
      return { name: 'unready' };
    case 'image-pull-error':
      return { name: 'image-pull-error' };
    case 'fail':
    case 'crash-loop': {
      if (policy === 'Never') return { name: 'failed' };
      const restarts = Math.min(Math.floor(age - seconds) + 1, MAX_RESTARTS);
      return { name: 'crash-loop', restarts, until: restarts < MAX_RESTARTS ? seconds + restarts : undefined };
    }
    default:
      return { name: 'unknown-request' };
  }
}

/** The warning event for a stage, in the same words as a real kubelet. */
export function warningOf(pod: KubeObject, stage: Stage): { reason: string; message: string } | undefined {
  const [{ name, image } = {}] = objectsAt(pod, 'spec', 'containers');
  const { behaviour } = simulationOf(pod);
  if (stage.name === 'image-pull-error') {
    return { reason: 'Failed', message: `Failed to pull image "${image}": not found (simulated)` };
  }
  if (stage.name === 'crash-loop') {
    return { reason: 'BackOff', message: `Back-off restarting failed container ${name} in pod ${pod.metadata.name}` };
  }
  if (stage.name === 'unknown-request') return { reason: 'Failed', message: unknownRequest(pod) };
  if (behaviour === 'never-ready') return { reason: 'Unhealthy', message: 'Readiness probe failed (simulated)' };
  return undefined;
}

function unknownRequest(pod: KubeObject): string {
  const { behaviour } = simulationOf(pod);
  return `${ANNOTATIONS.simulate} cannot be "${behaviour}"; choose one of: ${BEHAVIOURS.join(', ')}`;
}

interface PodFacts {
  address: string;
  startedAt: string;
  now: string;
}

const PHASES: Record<Stage['name'], string> = {
  ready: 'Running',
  unready: 'Running',
  'crash-loop': 'Running',
  succeeded: 'Succeeded',
  failed: 'Failed',
  'image-pull-error': 'Pending',
  'unknown-request': 'Pending',
};

export function podStatus(pod: KubeObject, stage: Stage, facts: PodFacts): JsonObject {
  const phase = PHASES[stage.name];
  const isReady = stage.name === 'ready';
  const isOver = phase === 'Succeeded' || phase === 'Failed';
  const condition = (type: string, holds: boolean) => ({
    type,
    status: holds ? 'True' : 'False',
    reason: holds ? null : phase === 'Succeeded' ? 'PodCompleted' : isOver ? 'PodFailed' : 'ContainersNotReady',
    lastTransitionTime: facts.now,
  });
  const gates = objectsAt(pod, 'spec', 'readinessGates').map(({ conditionType }) => String(conditionType));
  const initStatuses = objectsAt(pod, 'spec', 'initContainers').map((container) => {
    const isSidecar = container.restartPolicy === 'Always' && !isOver;
    return { ...containerStatus(pod, container, { name: isSidecar ? 'ready' : 'succeeded' }, facts), ready: true };
  });
  return {
    phase,
    observedGeneration: pod.metadata.generation,
    hostIP: '127.0.0.1',
    podIP: facts.address,
    startTime: facts.startedAt,
    conditions: [
      ...['PodScheduled', 'Initialized'].map((type) => condition(type, true)),
      ...['ContainersReady', 'Ready', ...gates].map((type) => condition(type, isReady)),
    ],
    initContainerStatuses: initStatuses,
    containerStatuses: objectsAt(pod, 'spec', 'containers').map((each) => containerStatus(pod, each, stage, facts)),
  };
}

function containerStatus(pod: KubeObject, { name, image }: JsonObject, stage: Stage, facts: PodFacts): JsonObject {
  const { startedAt, now } = facts;
  const stopped = { name, image, imageID: '', ready: false, started: false, restartCount: 0 };
  const exit = (exitCode: number) => ({
    terminated: { exitCode, reason: exitCode === 0 ? 'Completed' : 'Error', startedAt, finishedAt: now },
  });
  const waiting = (reason: string, message: string) => ({ ...stopped, state: { waiting: { reason, message } } });
  switch (stage.name) {
    case 'ready':
    case 'unready':
      return { ...stopped, ready: stage.name === 'ready', started: true, state: { running: { startedAt } } };
    case 'succeeded':
      return { ...stopped, state: exit(0) };
    case 'failed':
      return { ...stopped, state: exit(1) };
    case 'image-pull-error':
      return waiting('ImagePullBackOff', `Back-off pulling image "${image}"`);
    case 'unknown-request':
      return waiting('CreateContainerConfigError', unknownRequest(pod));
    case 'crash-loop':
      return {
        ...waiting('CrashLoopBackOff', `back-off restarting failed container=${name} pod=${pod.metadata.name}`),
        restartCount: stage.restarts,
        lastState: exit(1),
      };
  }
}
