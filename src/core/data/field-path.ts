import { KeelsonError } from '../errors.js';

/** One step of a path: a map key, a list index, or a list item named by its keys. */
export type PathStep = string | number | { keys: [name: string, value: string | number | boolean][] };

const BARE_KEY = /^[A-Za-z_][\w-]*$/;
const BARE_ITEM_VALUE = /^[^\s,=[\]"]+$/;

/** A path as plans print it, such as `spec.ports[port=53,protocol=UDP]` or `metadata.labels["a.b/c"]`. */
export function formatPath(steps: readonly PathStep[]): string {
  return steps.map(formatStep).join('').replace(/^\./, '');
}

function formatStep(step: PathStep): string {
  if (typeof step === 'number') return `[${step}]`;
  if (typeof step === 'string') return BARE_KEY.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
  const pairs = step.keys.map(([name, value]) => {
    const text = String(value);
    return `${name}=${BARE_ITEM_VALUE.test(text) ? text : JSON.stringify(text)}`;
  });
  return `[${pairs.join(',')}]`;
}

/** `*` in a path: any one key or list item. */
export const ANY_STEP = Symbol('any step');

export type PatternStep = PathStep | typeof ANY_STEP;

export const MAX_PATH_LENGTH = 4096;

const QUOTED = String.raw`"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"`;
const PAIR = String.raw`([^\s,=[\]"]+)=(${QUOTED}|[^\s,=[\]"]+)`;
const STEP = String.raw`\.(?<key>[^\s.[\]"]+)|\[(?:(?<index>\*|\d{1,9})|(?<quoted>${QUOTED})|(?<pairs>${PAIR}(?:,${PAIR})*))\]`;

/** Reads what `formatPath` writes, and `*` for any one step. The values of item keys come back as strings. */
export function parsePath(text: string): PatternStep[] {
  if (text.length > MAX_PATH_LENGTH) throw badPath(`${text.slice(0, 40)}…`, `is over ${MAX_PATH_LENGTH} characters`);
  const source = /^[.[]/.test(text) ? text : `.${text}`;
  const reader = new RegExp(STEP, 'y');
  const steps: PatternStep[] = [];
  while (reader.lastIndex < source.length) {
    const rest = source.slice(reader.lastIndex);
    const groups = reader.exec(source)?.groups;
    if (!groups) throw badPath(text, text === '' ? 'is empty' : `cannot be read from ${JSON.stringify(rest)} on`);
    const { key, index, quoted, pairs = '' } = groups;
    if (key === '*' || index === '*') steps.push(ANY_STEP);
    else if (key?.includes('*')) throw badPath(text, 'has a * within a key, but * stands for a whole key');
    else if (key !== undefined) steps.push(key);
    else if (index !== undefined) steps.push(Number(index));
    else if (quoted !== undefined) steps.push(unquote(quoted));
    else {
      const found = [...pairs.matchAll(new RegExp(PAIR, 'g'))];
      steps.push({ keys: found.map(([, name = '', value = '']) => [name, unquote(value)]) });
    }
  }
  return steps;
}

function unquote(text: string): string {
  return text.startsWith('"') ? JSON.parse(text) : text;
}

function badPath(text: string, fault: string): KeelsonError {
  return new KeelsonError('invalid-path', `the path ${JSON.stringify(text)} ${fault}`, {
    hint: 'write it as plans do, as in spec.containers[name=web].image or metadata.labels["example.com/team"]',
  });
}

/** The steps of a path in a plan. A path that cannot be parsed, as when it is too long, counts as a single key. */
export function stepsOf(path: string): PathStep[] {
  try {
    return parsePath(path).map((step) => (step === ANY_STEP ? '*' : step));
  } catch {
    return [path];
  }
}

/** Whether text is a path to one field, with no `*`. */
export function isExactPath(text: string): boolean {
  try {
    return !parsePath(text).includes(ANY_STEP);
  } catch (error) {
    if (error instanceof KeelsonError) return false;
    throw error;
  }
}

/** Whether `inner` is the same path as `outer`, or a path below it. */
export function isPathWithin(inner: string, outer: string): boolean {
  return inner.startsWith(outer) && /^($|[.[])/.test(inner.slice(outer.length));
}
