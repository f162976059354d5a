import * as v from 'valibot';
import { isJsonObject, stringAt } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { groupOf } from '../../core/model/object.js';
import { toPlainData } from '../../core/model/plain-data.js';
import type { Transform } from '../../stack/model.js';
import { applyJsonPatch } from '../../transforms/json-patch.js';
import { applyStrategicMerge } from '../../transforms/strategic-merge.js';
import type { PatchTarget } from '../../transforms/target.js';
import { anyText, listOf, oneOf, optional } from '../schema/basic-schemas.js';
import { closedMap } from '../schema/validate.js';
import { targeted } from './targeted.js';

export type JsonPatchOperation =
  | { op: 'add' | 'replace' | 'test'; path: string; value: unknown }
  | { op: 'remove'; path: string }
  | { op: 'move' | 'copy'; from: string; path: string };

/** Drops the objects that match. */
export function removeObjects(target: PatchTarget): Transform {
  if (!Object.values(target ?? {}).some(Boolean)) {
    throw new KeelsonError('invalid-stack', 'removeObjects() has no target, and would remove every object', {
      hint: "say what to remove, as in { kind: 'NetworkPolicy' }",
    });
  }
  return targeted({ maker: removeObjects, name: 'removeObjects', target, run: () => null });
}

/** Applies a strategic merge patch as kustomize does. Default target: the patch's own kind and `metadata.name`. */
export function strategicMergePatch(patch: object, target?: PatchTarget): Transform {
  const data = toPlainData(patch, 'the patch');
  const [apiVersion, kind, name] = [['apiVersion'], ['kind'], ['metadata', 'name']].map((at) => stringAt(data, ...at));
  if (!isJsonObject(data) || (!target && !(kind && name))) {
    throw new KeelsonError('invalid-stack', 'strategicMergePatch() does not say what it is for', {
      hint: 'give it a map with kind and metadata.name, or a target as its second argument',
    });
  }
  const namespace = stringAt(data, 'metadata', 'namespace');
  return targeted({
    maker: strategicMergePatch,
    name: 'strategicMergePatch',
    target: target ?? {},
    ...(!target && {
      lookingFor: `${kind} ${name}`,
      appliesTo: (object) =>
        object.kind === kind &&
        object.metadata.name === name &&
        groupOf(object.apiVersion) === groupOf(apiVersion ?? object.apiVersion) &&
        (!namespace || !object.metadata.namespace || object.metadata.namespace === namespace),
    }),
    run: (object) => applyStrategicMerge(object, data),
  });
}

const operation = closedMap({
  op: oneOf('add', 'remove', 'replace', 'move', 'copy', 'test'),
  path: anyText,
  ...optional({ from: anyText, value: v.unknown() }),
});

/** Applies a JSON patch (RFC 6902) as kustomize does. */
export function jsonPatch(operations: readonly JsonPatchOperation[], target: PatchTarget): Transform {
  const data = toPlainData(operations, 'the patch') ?? null;
  return targeted({
    maker: jsonPatch,
    name: 'jsonPatch',
    arguments: { operations: [listOf(operation), operations] },
    target,
    run: (object) => applyJsonPatch(object, data),
  });
}
