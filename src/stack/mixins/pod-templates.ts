import { getAt, objectAt } from '../../core/json.js';
import type { KubeObject } from '../../core/object.js';
import type { Container, PodTemplateSpec } from '../../generated/kubernetes.js';

/** Where kinds keep a pod template. Custom ones follow suit: Argo's Rollout, KEDA's ScaledJob, Elastic's Kibana. */
const TEMPLATE_PATHS = [
  ['spec', 'template'],
  ['spec', 'jobTemplate', 'spec', 'template'],
  ['spec', 'jobTargetRef', 'template'],
  ['spec', 'podTemplate'],
  ['template'],
];

export function isPod({ apiVersion, kind }: KubeObject): boolean {
  return apiVersion === 'v1' && kind === 'Pod';
}

/** The pod template of an object, to be edited in place. A Pod is its own. */
export function podTemplateOf(object: KubeObject): PodTemplateSpec | undefined {
  const candidates = isPod(object) ? [object] : TEMPLATE_PATHS.map((path) => objectAt(object, ...path));
  return candidates.find((found) => Array.isArray(getAt(found, 'spec', 'containers'))) as PodTemplateSpec | undefined;
}

export function hasPodTemplate(object: KubeObject): boolean {
  return podTemplateOf(object) !== undefined;
}

/** The containers of an object, init containers first. */
export function containersOf(object: KubeObject): Container[] {
  const spec = podTemplateOf(object)?.spec;
  return spec ? [...(spec.initContainers ?? []), ...spec.containers] : [];
}
