import * as v from 'valibot';
import type { KubeObject } from '../../core/object.js';
import type { Container, EnvVarSource, ResourceRequirements } from '../../generated/kubernetes.js';
import type { PatchTarget } from '../../transforms/target.js';
import { anyText, callback, mapOf, optional, text } from '../definition/basic-schemas.js';
import { anyMap, closedMap } from '../definition/validate.js';
import type { Transform, TransformContext } from '../model.js';
import { refusePromise } from '../refuse-promise.js';
import { containersOf } from './pod-templates.js';
import { type Mixin, targeted } from './targeted.js';

export interface ContainerTarget extends PatchTarget {
  /** The name of a container. Default: all, init containers included. */
  container?: string;
}

type ContainerEdit = (container: Container, owner: KubeObject, context: TransformContext) => void;

interface ContainerMixin extends Omit<Mixin, 'run' | 'appliesTo' | 'target'> {
  target: ContainerTarget;
  only?(container: Container): boolean;
}

/** @internal Left out of the declarations, which must not need valibot. */
export function containerMixin({ only, ...mixin }: ContainerMixin, edit: ContainerEdit): Transform {
  const chosenIn = (object: KubeObject) =>
    containersOf(object).filter(
      (container) => (mixin.target.container ?? container.name) === container.name && (only?.(container) ?? true),
    );
  return targeted({
    lookingFor: 'containers',
    ...mixin,
    targetExtras: optional({ container: text }),
    appliesTo: (object) => chosenIn(object).length > 0,
    run(object, context) {
      for (const container of chosenIn(object)) refusePromise(edit(container, object, context));
    },
  });
}

/** Edits every container in place, whatever kind holds it. */
export function forContainers(edit: ContainerEdit, target: ContainerTarget = {}): Transform {
  const given: Mixin['arguments'] = { edit: [callback(), edit] };
  return containerMixin({ maker: forContainers, name: 'forContainers', arguments: given, target }, edit);
}

/** Adds environment variables, each a value or a `valueFrom`. One of the same name is replaced where it stands. */
export function addEnv(variables: Record<string, string | EnvVarSource>, target: ContainerTarget = {}): Transform {
  const schema = mapOf(v.union([anyText, anyMap], 'a string or a source such as { secretKeyRef }'));
  const mixin: ContainerMixin = {
    maker: addEnv,
    name: 'addEnv',
    arguments: { variables: [schema, variables] },
    target,
  };
  return containerMixin(mixin, (container) => {
    for (const [name, given] of Object.entries(variables)) {
      const variable = typeof given === 'string' ? { name, value: given } : { name, valueFrom: given };
      const present = container.env ?? [];
      container.env = present.some((other) => other.name === name)
        ? present.map((other) => (other.name === name ? variable : other))
        : [...present, variable];
    }
  });
}

const quantities = mapOf(v.union([text, v.number()], 'a quantity such as "100m"'));

/** Sets the requests and limits that are given, and keeps the others. */
export function setResources(
  resources: Pick<ResourceRequirements, 'requests' | 'limits'>,
  target: ContainerTarget = {},
): Transform {
  const given: Mixin['arguments'] = {
    resources: [closedMap(optional({ requests: quantities, limits: quantities })), resources],
  };
  return containerMixin({ maker: setResources, name: 'setResources', arguments: given, target }, (container) => {
    for (const side of ['requests', 'limits'] as const) {
      if (!resources[side]) continue;
      container.resources = { ...container.resources, [side]: { ...container.resources?.[side], ...resources[side] } };
    }
  });
}
