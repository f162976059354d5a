import * as v from 'valibot';
import { jsonEqual } from '../../core/json.js';
import type { KubeObject } from '../../core/object.js';
import type { PodTemplateSpec, Toleration } from '../../generated/kubernetes.js';
import type { PatchTarget } from '../../transforms/target.js';
import { anyText, callback, listOf, mapOf, oneOf, optional, text } from '../definition/basic-schemas.js';
import { closedMap } from '../definition/validate.js';
import type { Transform, TransformContext } from '../model.js';
import { refusePromise } from '../refuse-promise.js';
import { hasPodTemplate, podTemplateOf } from './pod-templates.js';
import { type Mixin, targeted } from './targeted.js';

type PodEdit = (pod: PodTemplateSpec, owner: KubeObject, context: TransformContext) => void;

/** @internal Left out of the declarations, which must not need valibot. */
export function podMixin(mixin: Omit<Mixin, 'run'>, edit: PodEdit): Transform {
  return targeted({
    appliesTo: hasPodTemplate,
    lookingFor: 'pod templates',
    ...mixin,
    run(object, context) {
      const pod = podTemplateOf(object);
      if (pod) refusePromise(edit(pod, object, context));
    },
  });
}

/** Edits every pod template in place, whatever kind holds it. */
export function forPods(edit: PodEdit, target: PatchTarget = {}): Transform {
  return podMixin({ maker: forPods, name: 'forPods', arguments: { edit: [callback(), edit] }, target }, edit);
}

const toleration = closedMap(
  optional({
    key: anyText,
    operator: anyText,
    value: anyText,
    effect: v.union(
      [v.literal(''), oneOf('NoSchedule', 'PreferNoSchedule', 'NoExecute')],
      'NoSchedule, PreferNoSchedule or NoExecute',
    ),
    tolerationSeconds: v.number('a number'),
  }),
);

/** Adds tolerations to every pod template, after those it has. One that it already has is not added again. */
export function addTolerations(tolerations: readonly Toleration[], target: PatchTarget = {}): Transform {
  const given: Mixin['arguments'] = { tolerations: [listOf(toleration), tolerations] };
  return podMixin({ maker: addTolerations, name: 'addTolerations', arguments: given, target }, ({ spec }) => {
    if (tolerations.length > 0) spec.tolerations = withMissing(spec.tolerations, tolerations);
  });
}

/** Adds to the node selector of every pod template. A key that it already has gets the new value. */
export function addNodeSelector(labels: Record<string, string>, target: PatchTarget = {}): Transform {
  const given: Mixin['arguments'] = { labels: [mapOf(anyText), labels] };
  return podMixin({ maker: addNodeSelector, name: 'addNodeSelector', arguments: given, target }, ({ spec }) => {
    if (Object.keys(labels).length > 0) spec.nodeSelector = { ...spec.nodeSelector, ...labels };
  });
}

/** Adds image pull secrets, by name, to every pod template. */
export function addImagePullSecrets(names: readonly string[], target: PatchTarget = {}): Transform {
  const given: Mixin['arguments'] = { names: [listOf(text), names] };
  return podMixin({ maker: addImagePullSecrets, name: 'addImagePullSecrets', arguments: given, target }, ({ spec }) => {
    const references = names.map((name) => ({ name }));
    if (names.length > 0) spec.imagePullSecrets = withMissing(spec.imagePullSecrets, references);
  });
}

function withMissing<Item extends Record<string, string | number>>(
  present: Item[] | undefined,
  added: readonly Item[],
) {
  const all = [...(present ?? [])];
  for (const item of added) if (!all.some((other) => jsonEqual(other, item))) all.push(item);
  return all;
}
