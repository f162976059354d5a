import type { GoMap, GoType, Value } from './values.js';

/** In Go a type belongs to the reference, so the same entries can be seen under two types. */
class MapView extends Map<string, Value> implements GoMap {
  constructor(
    readonly underlying: GoMap,
    readonly goType: GoType | undefined,
  ) {
    super();
  }

  override get size(): number {
    return this.underlying.size;
  }
  override get = (key: string) => this.underlying.get(key);
  override has = (key: string) => this.underlying.has(key);
  override delete = (key: string) => this.underlying.delete(key);
  override clear = () => this.underlying.clear();
  override keys = () => this.underlying.keys();
  override values = () => this.underlying.values();
  override entries = () => this.underlying.entries();
  override forEach: GoMap['forEach'] = (visit) => this.underlying.forEach(visit);
  override [Symbol.iterator] = () => this.underlying.entries();
  override set = (key: string, value: Value) => {
    this.underlying.set(key, value);
    return this;
  };
}

/** The same map, not a copy, under another type; without one, as `map[string]interface {}`. */
export function retyped(map: GoMap, goType?: GoType): GoMap {
  const underlying = underlyingMap(map);
  return underlying.goType === goType ? underlying : new MapView(underlying, goType);
}

/** The map behind a view. It is the same object for every type under which the map is seen. */
export function underlyingMap(map: GoMap): GoMap {
  return map instanceof MapView ? map.underlying : map;
}
