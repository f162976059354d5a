import { formatPath, type PathStep } from '../../core/data/field-path.js';
import { type JsonObject, objectsAt } from '../../core/data/json.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { itemsOf, stepOf, usualKeys } from '../../objects/list-items.js';
import { podSpecKeys } from '../../objects/pods.js';
import { objectWarning } from '../problems.js';

/** Warns of env names and ports that a container has twice. Helm 3 deploys them, but server-side apply refuses them. */
export function repeatedKeys(object: KubeObject): Problem[] {
  const pod = podSpecKeys(object);
  if (!pod) return [];
  const repeats = (container: JsonObject, path: PathStep[]) =>
    ['env', 'ports'].flatMap((name) => {
      const list = objectsAt(container, name);
      const keys = usualKeys(name, list);
      const second = [...itemsOf(list, keys)].filter(([id, { key }]) => id === `${key}#1`);
      return second.map(([, item]) => formatPath([...path, name, stepOf(item, keys)]));
    });
  return ['initContainers', 'containers']
    .flatMap((list) =>
      objectsAt(object, ...pod, list).flatMap((value, index) =>
        repeats(value, [...pod, list, stepOf({ value, index, key: '' }, ['name'])]),
      ),
    )
    .map((path) => repeatedKeyWarning(object, path));
}

export function repeatedKeyWarning(object: KubeObject, path?: string): Problem {
  return objectWarning(refOf(object), {
    code: 'duplicate-key',
    path,
    text: path ? 'is listed more than once' : 'a list holds the same key more than once',
    hint: 'it is deployed as written, but Helm 4 would refuse it: remove the repeat',
  });
}
