// JSON as the soak reads, writes and compares it. None of this is shared with the code under test.

/** Parsed JSON of any shape. */
export type Data = ReturnType<typeof JSON.parse>;

export type Path = (string | number)[];

/** An integer too long for a JavaScript number is held as a string with this prefix. */
export const LONG = 'int64:';

const STRING_OR_LONG = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.])-?\d{16,}(?![\d.e])/g;

export function parse(text: string): Data {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text.replace(STRING_OR_LONG, (token) => (token[0] === '"' ? token : `"${LONG}${token}"`)));
}

export const stringify = (value: Data): string => JSON.stringify(value).replace(/"int64:(-?\d+)"/g, '$1');

export const isMap = (value: Data): boolean => typeof value === 'object' && value !== null && !Array.isArray(value);

export const valueAt = (value: Data, path: Path): Data => path.reduce((inner, step) => inner?.[step], value);

/** The path of everything within a value, outer ones first. */
export function pathsIn(value: Data, prefix: Path = []): Path[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => {
    const path = [...prefix, Array.isArray(value) ? Number(key) : key];
    return [path, ...pathsIn(value[key], path)];
  });
}

/** Removes what is at a path, in place. `*` stands for every key or item. */
export function remove(value: Data, [step, ...rest]: Path): void {
  if (typeof value !== 'object' || value === null || step === undefined) return;
  for (const key of step === '*' ? Object.keys(value) : [step]) {
    if (rest.length > 0) remove(value[key], rest);
    else if (Array.isArray(value)) value.splice(Number(key), 1);
    else delete value[key];
  }
}

export function without<T>(value: T, ...paths: Path[]): T {
  const copy = structuredClone(value);
  for (const path of paths) remove(copy, path);
  return copy;
}

/** A copy without empty maps and lists, and without those that this leaves empty. */
export function withoutEmpty(value: Data): Data {
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => withoutEmpty(item) ?? item) : undefined;
  if (!isMap(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, withoutEmpty(item)]);
  const left = entries.filter(([, item]) => item !== undefined);
  return left.length > 0 ? Object.fromEntries(left) : undefined;
}

export interface Difference {
  path: Path;
  expected: Data;
  actual: Data;
}

export interface Comparison {
  /** Let the actual value have more keys and items than the expected one. */
  partly?: boolean;
  /** Lets two values pass that are not the same. */
  accept?: (difference: Difference) => boolean;
}

export function firstDifference(expected: Data, actual: Data, how: Comparison = {}, path: Path = []) {
  const here: Difference = { path, expected, actual };
  if (expected === actual || how.accept?.(here)) return undefined;
  const areLists = Array.isArray(expected) && Array.isArray(actual);
  if (areLists && how.partly && actual.length > expected.length) {
    const isThere = (item: Data, index: number) =>
      actual.some((other: Data) => !firstDifference(item, other, how, [...path, index]));
    return expected.every(isThere) ? undefined : here;
  }
  if (areLists ? expected.length !== actual.length : !isMap(expected) || !isMap(actual)) return here;
  for (const key of Object.keys(how.partly ? expected : { ...expected, ...actual })) {
    const step = areLists ? Number(key) : key;
    const found: Difference | undefined = firstDifference(expected[key], actual[key], how, [...path, step]);
    if (found) return found;
  }
  return undefined;
}

export const brief = (value: Data): string => (value === undefined ? 'nothing' : stringify(value).slice(0, 400));
