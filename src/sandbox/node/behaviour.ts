import { objectsAt, stringAt } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';

export const ANNOTATIONS = {
  simulate: 'sandbox.keelson.dev/simulate',
  seconds: 'sandbox.keelson.dev/seconds',
  log: 'sandbox.keelson.dev/log',
};

export const BEHAVIOURS = ['fail', 'image-pull-error', 'crash-loop', 'unschedulable', 'never-ready', 'slow'] as const;

const IMAGE_REQUEST = /(?:^|\/)simulate\/([a-z-]+)(?:[:@]|$)/;
const SLOW_SECONDS = 5;

interface Simulation {
  /** One of `BEHAVIOURS`, `healthy`, or a mistyped request. */
  behaviour: string;
  /** How long the pod stays unready before the behaviour starts. */
  seconds: number;
}

/**
 * The behaviour that a pod, PVC or Service asks the node to simulate. It comes from an annotation or, for charts that
 * cannot set annotations, from the image name.
 */
export function simulationOf(object: KubeObject): Simulation {
  const { annotations = {} } = object.metadata;
  const byImage = objectsAt(object, 'spec', 'containers').map(({ image }) => IMAGE_REQUEST.exec(String(image))?.[1]);
  const behaviour = annotations[ANNOTATIONS.simulate] ?? byImage.find(Boolean) ?? 'healthy';
  const seconds = Number(annotations[ANNOTATIONS.seconds]);
  return { behaviour, seconds: seconds >= 0 ? seconds : behaviour === 'slow' ? SLOW_SECONDS : 0 };
}

export function restartPolicyOf(pod: KubeObject): string {
  return stringAt(pod, 'spec', 'restartPolicy') ?? 'Always';
}
