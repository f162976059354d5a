import { addToGroup } from '../../core/collections.js';
import {
  fromText,
  type GoList,
  type GoMap,
  isList,
  isMap,
  type ReadObserver,
  underlyingMap,
  type Value,
} from '../../gotemplate/index.js';

/** The keys that lead from `.Values` to a value. */
export type ValuePath = readonly string[];

/** Adds each of `paths` to `read` when a template reads that key, or the whole of a map that contains it. */
export function watchValues(values: GoMap, paths: readonly ValuePath[], read: Set<ValuePath>): ReadObserver {
  const byMap = new Map<Value | undefined, ValuePath[]>();
  for (const path of paths) {
    let map: Value | undefined = values;
    for (const key of path.slice(0, -1)) map = isMap(map) ? map.get(fromText(key)) : undefined;
    addToGroup(byMap, map, path);
  }
  const pathsIn = (map: GoMap) => byMap.get(underlyingMap(map)) ?? [];
  const seen = new WeakSet<GoMap | GoList>();
  const readWhole = (value: Value): void => {
    if (!(isMap(value) || isList(value)) || seen.has(value)) return;
    seen.add(value);
    if (isMap(value)) for (const path of pathsIn(value)) read.add(path);
    // `.Release` overrides `values()` to note that the revision was read, so the plain method of Map is used.
    for (const inner of isMap(value) ? Map.prototype.values.call(underlyingMap(value)) : value) readWhole(inner);
  };
  return {
    readWhole,
    readKey(map, key) {
      for (const path of pathsIn(map)) if (fromText(path.at(-1) ?? '') === key) read.add(path);
    },
  };
}
