import { isInt64, jsonInteger } from '../data/exact-json.js';
import { getOwn, isJsonObject, type Json, setOwn } from '../data/json.js';
import { KeelsonError, messageOf } from '../errors.js';

export const MAX_SET_INDEX = 65536;
export const MAX_SET_DEPTH = 30;
/**
 * Setting `a[5]` fills the items before it with nulls. This limits those nulls, over all expressions for one target.
 */
export const MAX_SET_PADDING = 100_000;
const MAX_SET_STEPS = 1000;

const paddings = new WeakMap<SetObject, number>();

export type SetSyntax = 'set' | 'set-string' | 'set-json' | 'set-file' | 'set-literal';

/** JSON in which a `bigint` stands for Go's int64, which `--set` gives for whole numbers. */
export type SetValue = null | boolean | number | bigint | string | SetValue[] | SetObject;

export interface SetObject {
  [key: string]: SetValue | undefined;
}

interface SetAssignment {
  path: (string | number)[];
  value: SetValue;
}

interface SetOptions {
  /** Gives the text of a file that `--set-file` names. */
  readFile?(file: string): string;
  /** Keep whole numbers as `bigint`. Default: make them numbers, so that JSON stays JSON. */
  int64?: boolean;
}

/**
 * Applies the argument of one of Helm's `--set` flags to `target`, in place, and returns what it set. Errors name the
 * key but never the value, which may be a secret.
 */
export function applySetExpression(
  target: SetObject,
  flag: SetSyntax,
  expression: string,
  options: SetOptions = {},
): SetAssignment[] {
  if (flag === 'set-json' && expression.trimStart().startsWith('{')) return mergeJson(target, expression);
  const scanner = new Scanner(expression, flag, options);
  const assignments: SetAssignment[] = [];
  while (!scanner.done) {
    const path = scanner.path();
    const assignment = { path, value: scanner.value(path) };
    assign(target, assignment, flag, scanner.endsBare);
    assignments.push(assignment);
  }
  return assignments;
}

function invalid(flag: SetSyntax, message: string, hint?: string): KeelsonError {
  return new KeelsonError('invalid-set', `--${flag}: ${message}`, {
    hint: hint ?? 'write key=value, as in a.b[0]=c, with a backslash before a comma or dot that is meant as text',
  });
}

function describe(path: SetAssignment['path']): string {
  return path.map((step, at) => (typeof step === 'number' ? `[${step}]` : at ? `.${step}` : step)).join('');
}

function isSetObject(value: SetValue | undefined): value is SetObject {
  return isJsonObject(value);
}

function mergeJson(target: SetObject, text: string): SetAssignment[] {
  const assignments: SetAssignment[] = [];
  const merge = (into: SetObject, from: SetObject, path: string[]): void => {
    for (const [key, value = null] of Object.entries(from)) {
      const present = getOwn(into, key);
      if (isSetObject(present) && isSetObject(value)) {
        merge(present, value, [...path, key]);
      } else {
        setOwn(into, key, value);
        assignments.push({ path: [...path, key], value });
      }
    }
  };
  const parsed = parseJson(text, 'the object');
  if (isSetObject(parsed)) merge(target, parsed, []);
  return assignments;
}

function parseJson(text: string, what: string): Json {
  try {
    return JSON.parse(text, (_key, value: unknown) => {
      if (typeof value === 'number' && !Number.isFinite(value)) throw new RangeError('number out of range');
      return value;
    });
  } catch (cause) {
    const position = /position \d+/.exec(messageOf(cause));
    throw invalid('set-json', `${what} is not valid JSON${position ? ` at ${position}` : ''}`, 'put strings in quotes');
  }
}

function assign(target: SetObject, { path, value }: SetAssignment, flag: SetSyntax, endsBare: boolean): void {
  const place = (present: SetValue | undefined, at: number): SetValue => {
    const step = path[at];
    if (step === undefined) return value;
    const inList = typeof path[at - 1] === 'number';
    const clash = (kind: string) =>
      invalid(
        flag,
        `cannot set ${describe(path)}: ${describe(path.slice(0, at))} is already set, and is not a ${kind}`,
      );
    if (typeof step === 'number') {
      const list = present === undefined || (inList && present === null) ? [] : present;
      if (!Array.isArray(list)) throw clash('list');
      const item = place(list[step], at + 1);
      // If the expression ends right after `=`, as in `a[0].b=`, Helm does not add the new list item.
      const isNew = step >= list.length || (list[step] === null && typeof path[at + 1] === 'number');
      if (endsBare && isNew && path.slice(at).some((later) => typeof later === 'string')) return list;
      countPadding(target, step - list.length, flag, path);
      while (list.length < step) list.push(null);
      list[step] = item;
      return list;
    }
    // Helm replaces a list item of the wrong kind, but refuses to do so for a key.
    const map = present === undefined || (inList && !isSetObject(present)) ? {} : present;
    if (!isSetObject(map)) throw clash('map');
    setOwn(map, step, place(getOwn(map, step), at + 1));
    return map;
  };
  place(target, 0);
}

function countPadding(target: SetObject, nulls: number, flag: SetSyntax, path: SetAssignment['path']): void {
  const total = (paddings.get(target) ?? 0) + Math.max(nulls, 0);
  paddings.set(target, total);
  if (total <= MAX_SET_PADDING) return;
  const message = `cannot set ${describe(path)}: the indexes skip more than ${MAX_SET_PADDING} list items in all`;
  throw invalid(flag, message, 'number the items of each list from 0');
}

class Scanner {
  private at = 0;
  /** Whether the text ended straight after an `=`. */
  endsBare = false;

  constructor(
    private readonly text: string,
    private readonly flag: SetSyntax,
    private readonly options: SetOptions,
  ) {}

  get done(): boolean {
    return this.at >= this.text.length;
  }

  /** Reads up to and including `=`. */
  path(): SetAssignment['path'] {
    const path: SetAssignment['path'] = [];
    for (let dots = 0; dots <= MAX_SET_DEPTH; dots++) {
      let [key, stop] = this.until(this.flag === 'set-literal' ? '=[.' : '=[.,');
      // What follows an unescaped comma is often the rest of a password, so it is not repeated.
      if (stop === '' || stop === ',')
        throw invalid(this.flag, `the key that ends at character ${this.at} has no value`);
      // Helm silently drops the value of an empty key.
      if (key === '') throw invalid(this.flag, `a key is empty at character ${this.at}`);
      path.push(key);
      while (stop === '[') {
        if (path.length > MAX_SET_STEPS) throw invalid(this.flag, `a key has more than ${MAX_SET_STEPS} parts`);
        path.push(this.index(path));
        [key, stop] = this.until('[.=');
        if (key !== '' || stop === '') throw invalid(this.flag, `expected "=", "." or "[" after ${describe(path)}`);
      }
      if (stop === '=') return path;
    }
    throw invalid(this.flag, `a key is nested more than ${MAX_SET_DEPTH} levels deep`, 'use a values file');
  }

  /** Reads a value and the comma after it. */
  value(path: SetAssignment['path']): SetValue {
    if (this.flag === 'set-literal') return this.until('')[0];
    if (this.flag === 'set-json') return this.json(path);
    this.endsBare = this.done;
    if (this.endsBare) return '';
    if (this.text[this.at] !== '{') return this.typed(this.until(',')[0]);
    this.at++;
    const items: SetValue[] = [];
    for (let stop = ','; stop === ','; ) {
      const [item, end] = this.until(',}');
      if (end === '') throw invalid(this.flag, `the list of ${describe(path)} does not end with "}"`);
      items.push(this.typed(item));
      stop = end;
    }
    if (this.text[this.at] === ',') this.at++;
    return items;
  }

  private index(path: SetAssignment['path']): number {
    const [digits, stop] = this.until(']');
    if (stop === '' || !/^(\+?\d+|-0+)$/.test(digits) || Number(digits) > MAX_SET_INDEX) {
      throw invalid(this.flag, `the index after ${describe(path)} must be a number from 0 to ${MAX_SET_INDEX}`);
    }
    return Math.abs(Number(digits));
  }

  private json(path: SetAssignment['path']): SetValue {
    if (this.skipSeparator()) return null;
    const token = /"(?:[^"\\]|\\.)*"|[[\]{}]|true|false|null|-?(?:0|[1-9]\d*)(?:\.\d*)?(?:[eE][+-]?\d*)?|[\s\S]/y;
    const start = this.at;
    let depth = 0;
    do {
      token.lastIndex = this.at;
      const [found = ''] = token.exec(this.text) ?? [];
      if (found === '[' || found === '{') depth++;
      if (found === ']' || found === '}') depth--;
      this.at += found.length;
    } while (depth > 0 && !this.done);
    const value = parseJson(this.text.slice(start, this.at), `the value of ${describe(path)}`);
    this.skipSeparator();
    return value;
  }

  /** Skips spaces, and says whether a comma or the end came next. */
  private skipSeparator(): boolean {
    while (/\s/.test(this.text[this.at] ?? '')) this.at++;
    if (this.text[this.at] !== ',') return this.done;
    this.at++;
    return true;
  }

  private typed(text: string): SetValue {
    if (this.flag === 'set-string') return text;
    if (this.flag === 'set-file') {
      if (!this.options.readFile) throw new TypeError('--set-file needs the readFile option');
      return this.options.readFile(text);
    }
    const word = text.toLowerCase();
    if (word === 'true' || word === 'false') return word === 'true';
    if (word === 'null') return null;
    if (!/^(0|[1-9]\d*|[+-]\d+)$/.test(text)) return text;
    const whole = BigInt(text);
    if (!isInt64(whole)) return text;
    return this.options.int64 ? whole : jsonInteger(whole);
  }

  /** Reads up to the next character that is in `stops`. The returned stop is empty at the end of the text. */
  private until(stops: string): [text: string, stop: string] {
    let text = '';
    while (!this.done) {
      const char = this.text.charAt(this.at++);
      if (stops.includes(char)) return [text, char];
      text += char === '\\' && this.flag !== 'set-literal' ? this.text.charAt(this.at++) : char;
    }
    return [text, ''];
  }
}
