import { formatPath } from '../../core/data/field-path.js';
import { getOwn, mapValues, setOwn } from '../../core/data/json.js';
import type { Problem } from '../../core/problem.js';
import { suggest } from '../../core/text/suggest.js';
import { OLD_BOOLEANS, type Scalar, type YamlTree } from '../../yaml/index.js';
import { type Data, type DataMap, isDataMap } from '../data/data.js';
import type { Place } from './place.js';

/** A scalar that YAML does not read as a string. A key that expects a string gets the original text, such as `1.10`. */
export class TypedScalar {
  constructor(
    readonly value: Exclude<Scalar, string>,
    readonly typed: string,
  ) {}
}

export type Node = YamlTree<TypedScalar | null>;

/** Reads one node of a state file as Go's YAML decoder would. A node of the wrong type adds to `problems`. */
export type Reader<T> = (node: Exclude<Node, null>, place: Place, problems: Problem[]) => T | undefined;

type Read<R> = R extends Reader<infer T> ? T : never;

export type Fields<Readers> = { -readonly [Key in keyof Readers]?: Read<Readers[Key]> } & { place: Place };

/** An item of `values`, `secrets` or a list of patches: a path, or the content itself. */
export class Entry {
  constructor(
    readonly value: string | DataMap,
    readonly place: Place,
  ) {}
}

function isNodeMap(node: Node): node is { [key: string]: Node } {
  return isDataMap(node);
}

function mismatch(expected: string, node: Node, place: Place, problems: Problem[]): undefined {
  const found = Array.isArray(node) ? 'a list' : isNodeMap(node) ? 'a map' : JSON.stringify(textOf(node));
  problems.push({
    severity: 'error',
    code: 'wrong-type',
    message: `${formatPath(place.path) || 'a helmfile'} must be ${expected}, not ${found}`,
    hint: `write ${expected} here`,
    ...place.location,
  });
  return undefined;
}

function textOf(node: Node): string | undefined {
  return node instanceof TypedScalar ? node.typed : typeof node === 'string' ? node : undefined;
}

function toData(node: Node): Data {
  if (node instanceof TypedScalar) return node.value;
  if (Array.isArray(node)) return node.map(toData);
  return isNodeMap(node) ? mapValues(node, toData) : node;
}

export const anything: Reader<Data> = toData;

export const text: Reader<string> = (node, ...rest) => textOf(node) ?? mismatch('text', node, ...rest);

/** A scalar as it was typed, or a map or a list. */
export const textOrData: Reader<Data> = (node) => textOf(node) ?? toData(node);

export const flag: Reader<boolean> = (node, ...rest) => {
  const value = typeof node === 'string' ? OLD_BOOLEANS.get(node) : toData(node);
  return typeof value === 'boolean' ? value : mismatch('true or false', node, ...rest);
};

export const number: Reader<number> = (node, ...rest) => {
  const value = toData(node);
  return typeof value === 'bigint' || typeof value === 'number' ? Number(value) : mismatch('a number', node, ...rest);
};

export const entry: Reader<Entry> = (node, place, problems) => {
  const value = toData(node);
  if (typeof value === 'string' || isDataMap(value)) return new Entry(value, place);
  return mismatch('a path or a map', node, place, problems);
};

export function oneOf<const Word extends string>(...words: Word[]): Reader<Word> {
  return (node, place, problems) => {
    const given = text(node, place, problems);
    const word = words.find((candidate) => candidate === given);
    if (word === undefined && given) {
      const message = `${formatPath(place.path)} cannot be "${given}"`;
      problems.push({
        severity: 'error',
        code: 'wrong-value',
        message,
        hint: suggest(given, words),
        ...place.location,
      });
    }
    return word;
  };
}

export function listOf<T>(item: Reader<T>): Reader<T[]> {
  return (node, place, problems) => {
    if (!Array.isArray(node)) return mismatch('a list', node, place, problems);
    return node.flatMap((member, index) => {
      const read = member === null ? undefined : item(member, place.at(index), problems);
      return read === undefined ? [] : [read];
    });
  };
}

export function oneOrListOf<T>(item: Reader<T>): Reader<T[]> {
  return (node, ...rest) =>
    Array.isArray(node) ? listOf(item)(node, ...rest) : ([item(node, ...rest) ?? []].flat() as T[]);
}

/** `blank` is read in place of a member that has nothing written after its key. */
export function mapOf<T>(member: Reader<T>, blank: Exclude<Node, null>): Reader<Record<string, T>> {
  return (node, place, problems) => {
    if (!isNodeMap(node)) return mismatch('a map', node, place, problems);
    const map: Record<string, T> = {};
    for (const [key, value] of Object.entries(node)) {
      const read = member(value ?? blank, place.at(key), problems);
      if (read !== undefined) setOwn(map, key, read);
    }
    return map;
  };
}

/** A map with fixed keys. */
export function fields<Readers extends Record<string, Reader<unknown>>>(readers: Readers): Reader<Fields<Readers>> {
  return (node, place, problems) => {
    if (!isNodeMap(node)) return mismatch('a map', node, place, problems);
    const result: Record<string, unknown> = { place };
    for (const [key, value] of Object.entries(node)) {
      const reader = getOwn(readers, key);
      if (!reader) {
        problems.push({
          severity: 'error',
          code: 'unknown-key',
          message: `unknown key "${key}"${place.path.length > 0 ? ` in ${formatPath(place.path)}` : ''}`,
          hint: suggest(key, Object.keys(readers)),
          ...place.at(key).location,
        });
      }
      const read = value === null ? undefined : reader?.(value, place.at(key), problems);
      if (read !== undefined) result[key] = read;
    }
    return result as Fields<Readers>;
  };
}
