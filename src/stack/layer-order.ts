import { isJsonObject } from '../core/data/json.js';
import { attempt } from '../core/errors.js';
import { applySetExpression } from '../core/formats/set-expression.js';
import { parseYamlDocuments } from '../yaml/index.js';
import type { SetFlag, ValueLayer } from './model.js';

/** Helm applies these after all values files, kind by kind and in this order, wherever they are on the command line. */
export const SET_FLAGS: SetFlag[] = ['set-json', 'set', 'set-string', 'set-file', 'set-literal'];

/**
 * Adds the layers of the command line to those of a release. helmfile passes a release's `set` and `setString` to
 * Helm as flags, so they are ordered together with the other flags: `set` beats `--values` and loses to `--set`.
 */
export function withFlagLayers(own: ValueLayer[], flags: ValueLayer[]): ValueLayer[] {
  const { files, sets } = splitOffSets(own);
  const rankOf = (layer: ValueLayer) => (layer.type === 'set' ? SET_FLAGS.indexOf(layer.flag) : -1);
  return [...files, ...[...sets, ...flags].sort((a, b) => rankOf(a) - rankOf(b))];
}

/**
 * Adds layers that beat all those of a release, as a stack file does for a release of a helmfile. A `set` whose key
 * they do not touch stays at the end of the list, so that it keeps its rank among the flags of the command line.
 */
export function withAddedLayers(own: ValueLayer[], added: ValueLayer[]): ValueLayer[] {
  const { files, sets } = splitOffSets(own);
  if (sets.length === 0 || added.length === 0) return [...own, ...added];
  const [before, after]: [ValueLayer[], ValueLayer[]] = [[], []];
  const later = added.flatMap(pathsOf);
  for (const set of sets.toReversed()) {
    const paths = pathsOf(set);
    const isTouched = paths.some((path) => later.some((other) => overlap(path, other)));
    // An earlier `set` of the same key must not move past this one either.
    if (isTouched) later.push(...paths);
    (isTouched ? before : after).unshift(set);
  }
  return [...files, ...before, ...added, ...after];
}

function splitOffSets(layers: ValueLayer[]): { files: ValueLayer[]; sets: ValueLayer[] } {
  const end = layers.findLastIndex(({ type }) => type !== 'set') + 1;
  return { files: layers.slice(0, end), sets: layers.slice(end) };
}

type Path = (string | number)[];

/** The keys that a layer sets. One that cannot be read counts as setting all; rendering then reports its error. */
function pathsOf(layer: ValueLayer): Path[] {
  const read = (): Path[] => {
    if (layer.type === 'yaml') return parseYamlDocuments(layer.text).flatMap((values) => pathsIn(values ?? {}));
    if (layer.type === 'data') return [...pathsIn(layer.values), ...(layer.listEdits ?? []).map(({ path }) => path)];
    return applySetExpression({}, layer.flag, layer.expression, { readFile: () => '' }).map(({ path }) => path);
  };
  return attempt(read) ?? [[]];
}

/** A list counts as one value, because Helm replaces it whole. An empty map sets nothing. */
function pathsIn(values: unknown, path: Path = []): Path[] {
  if (!isJsonObject(values)) return [path];
  return Object.entries(values).flatMap(([key, value]) => pathsIn(value, [...path, key]));
}

function overlap(a: Path, b: Path): boolean {
  return a.every((key, index) => index >= b.length || key === b[index]);
}
