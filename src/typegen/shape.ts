/** A TypeScript type, before it is printed. */
export type Shape =
  /** Anything at all. */
  | { type: 'free' }
  /** A primitive, a literal or the name of another type. */
  | { type: 'text'; text: string }
  | { type: 'union'; options: Shape[] }
  | { type: 'list'; item: Shape }
  | MapShape;

export interface MapShape {
  type: 'map';
  members: Map<string, Member>;
  /** The type of the keys that `members` does not list. Absent if no other keys are allowed. */
  rest?: Shape;
}

export interface Member {
  shape: Shape;
  required?: boolean;
  description?: string;
}

export const FREE: Shape = { type: 'free' };

export function named(...texts: string[]): Shape {
  return unionOf(texts.map((text) => ({ type: 'text', text })));
}

/** The union of `shapes`. Maps are joined into one map with all their keys, so that TypeScript still reports a typo. */
export function unionOf(shapes: Shape[]): Shape {
  const all = shapes.flatMap((shape) => (shape.type === 'union' ? shape.options : shape));
  if (all.length === 0 || all.some((shape) => shape.type === 'free')) return FREE;
  const texts = new Set(all.flatMap((shape) => (shape.type === 'text' ? shape.text : [])));
  const items = all.flatMap((shape) => (shape.type === 'list' ? shape.item : []));
  const maps = all.filter((shape) => shape.type === 'map');
  const options = [...texts].map((text): Shape => ({ type: 'text', text }));
  if (items.length > 0) options.push({ type: 'list', item: unionOf(items) });
  if (maps.length > 0) options.push(maps.reduce(joinMaps));
  return options.length === 1 && options[0] ? options[0] : { type: 'union', options };
}

function joinMaps(a: MapShape, b: MapShape): MapShape {
  const members = new Map<string, Member>();
  for (const key of new Set([...a.members.keys(), ...b.members.keys()])) {
    const found = [a, b].flatMap((map) => map.members.get(key) ?? []);
    members.set(key, {
      shape: unionOf(found.map(({ shape }) => shape)),
      required: found.length === 2 && found.every(({ required }) => required),
      description: found.find(({ description }) => description)?.description,
    });
  }
  const rests = [a, b].flatMap(({ rest }) => rest ?? []);
  return { type: 'map', members, rest: rests.length > 0 ? unionOf(rests) : undefined };
}
