/** `any` is the type of a written `null`, and of the items of an empty list that nothing else has given a type. */
export type Type =
  | { kind: 'string' | 'number' | 'bool' | 'any' }
  | { kind: 'list' | 'set' | 'map'; element: Type }
  | { kind: 'tuple'; items: readonly Type[] }
  | { kind: 'object'; fields: ReadonlyMap<string, Type> };

export const STRING: Type = { kind: 'string' };
export const NUMBER: Type = { kind: 'number' };
export const BOOL: Type = { kind: 'bool' };
export const ANY: Type = { kind: 'any' };

function innerTypes(type: Type): readonly Type[] {
  if (type.kind === 'tuple') return type.items;
  if (type.kind === 'object') return [...type.fields.values()];
  return 'element' in type ? [type.element] : [];
}

/** Whether the outermost level is the same: the kind, and the length of a tuple or the keys of an object. */
function sameShape(a: Type, b: Type): boolean {
  if (a.kind === 'tuple' && b.kind === 'tuple') return a.items.length === b.items.length;
  if (a.kind !== 'object' || b.kind !== 'object') return a.kind === b.kind;
  return a.fields.size === b.fields.size && [...a.fields.keys()].every((key) => b.fields.has(key));
}

export function sameType(a: Type, b: Type): boolean {
  if (a === b) return true;
  if (!sameShape(a, b)) return false;
  const others = innerTypes(b);
  return innerTypes(a).every((type, index) => sameType(type, others[index] ?? ANY));
}

/** The type to which all of `types` convert, if there is one. So both results of `x ? 1 : "a"` are strings. */
export function commonType(types: readonly Type[]): Type | undefined {
  const known = types.filter(({ kind }) => kind !== 'any');
  const [first] = known;
  if (!first) return ANY;
  const kinds = new Set(known.map(({ kind }) => kind));
  const areAmong = (...allowed: Type['kind'][]) => [...kinds].every((kind) => allowed.includes(kind));

  if (areAmong('string', 'number', 'bool')) {
    if (kinds.has('string')) return STRING;
    if (kinds.size === 1) return first;
  }
  if (kinds.has('object') && kinds.has('tuple')) return undefined;
  if (known.length < types.length) return ANY;
  if (known.every((type) => sameShape(type, first))) return commonByPosition(first, known);

  const isMapping = areAmong('object', 'map');
  if (!isMapping && !areAmong('tuple', 'list', 'set')) return undefined;
  // Among sequences that include a set, the lists decide alone, or else the sets.
  if (kinds.has('set')) return commonType(known.filter(({ kind }) => kind === (kinds.has('list') ? 'list' : 'set')));
  const element = commonType(known.flatMap(innerTypes));
  return element && { kind: isMapping ? 'map' : 'list', element };
}

function commonByPosition(shape: Type, types: readonly Type[]): Type | undefined {
  const rows = types.map(innerTypes);
  const inner = innerTypes(shape).map((_, index) => commonType(rows.map((row) => row[index] ?? ANY)));
  if (!inner.every((type) => type !== undefined)) return undefined;
  if (shape.kind === 'tuple') return { kind: 'tuple', items: inner };
  if (shape.kind === 'object') {
    return {
      kind: 'object',
      fields: new Map([...shape.fields.keys()].map((key, index) => [key, inner[index] ?? ANY])),
    };
  }
  return 'element' in shape ? { kind: shape.kind, element: inner[0] ?? ANY } : shape;
}
