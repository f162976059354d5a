import { getAt, objectAt } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import type { Container, PodTemplateSpec } from '../../generated/kubernetes.js';
import { fieldOf, isListedContainer, type Section, sectionsOf } from '../../stack/custom-resources.js';
import type { TransformContext } from '../../stack/model.js';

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

/** The pod template in one of the usual places, to be edited in place. A Pod is its own. */
export function podTemplateOf(object: KubeObject): PodTemplateSpec | undefined {
  const candidates = isPod(object) ? [object] : TEMPLATE_PATHS.map((path) => objectAt(object, ...path));
  return candidates.find((found) => Array.isArray(getAt(found, 'spec', 'containers'))) as PodTemplateSpec | undefined;
}

/** All pod templates of an object: the usual one, and those that a custom resource keeps elsewhere. */
export function podTemplatesOf(object: KubeObject, context: TransformContext): PodTemplateSpec[] {
  const elsewhere = sectionsOf(object, context)
    .filter(isPodTemplate)
    .map(({ value }) => value as PodTemplateSpec);
  return [...new Set([podTemplateOf(object) ?? [], elsewhere].flat())];
}

/** Its shape alone does not tell: a policy's pattern for pods has the same. */
function isPodTemplate({ path, value, schema }: Section): boolean {
  const isDeclared = fieldOf(fieldOf(schema, 'spec'), 'containers') !== undefined || path.at(-1) === 'podTemplate';
  return isDeclared && Array.isArray(getAt(value, 'spec', 'containers'));
}

/** The containers of an object: those of its pod templates, init containers first, then others that its CRD declares. */
export function containersOf(object: KubeObject, context: TransformContext): Container[] {
  const templated = podTemplatesOf(object, context).flatMap(({ spec }) => [
    ...(spec.initContainers ?? []),
    ...spec.containers,
  ]);
  const others = sectionsOf(object, context)
    .filter((section) => isListedContainer(section) && fieldOf(section.schema, 'env'))
    .map(({ value }) => value as Container);
  return [...new Set([...templated, ...others])];
}
