// Finds the texts that templates computed from secrets, so that they are masked too. Masking searches output for known
// secrets, so by itself it would miss `{{ .Values.password | upper }}`.
//
// During a render, `CallLog` records each function call that can change a text. Afterwards, when all secrets are known,
// each call that received a secret is repeated with a decoy: a text of the same length with other characters. The part
// of the result that changes came from the secret, and becomes a secret itself. The rest stays readable. The calls are
// repeated in order, so a secret is followed through any number of them.
import { attempt } from '../core/errors.js';
import type { SecretTracker } from '../core/model/secrets.js';
import { fromText, toText } from './bytes.js';
import { type LoggedCall, leavesOf } from './call-log.js';
import { Float, type GoMap, Integer, isList, isMap, type Value, withType } from './values.js';

/** A shorter number is treated as a count or a port, even if it equals a secret. */
const MIN_DIGITS = 6;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;

/**
 * A list as it would be if it had been split from decoys. Its items may be too short to be recognised as secrets by
 * themselves.
 */
interface DecoyList {
  decoy: Value;
  sources: string[];
}

/** Adds to `known` every result that was computed from a secret, directly or through other calls. */
export function followSecrets(calls: readonly LoggedCall[], known: SecretTracker): void {
  const decoyLists = new WeakMap<Value[], DecoyList>();
  for (const call of withoutRepeats(calls)) {
    const decoys = new Decoys(known, call.constants, decoyLists);
    const args = call.args.map((arg) => decoys.of(arg));
    if (args.every((arg, index) => arg === call.args[index])) continue;
    const other = call.kind === 'opaque' ? undefined : attempt(() => call.callee.run(...args));
    if (isList(call.result)) decoyLists.set(call.result, { decoy: other ?? [], sources: decoys.sources() });
    for (const text of derivedTexts(call, other, decoys)) known.addDerived(text, decoys.sources());
  }
}

/** A chart with generated values is rendered many times over, with mostly the same calls. */
function withoutRepeats(calls: readonly LoggedCall[]): LoggedCall[] {
  const seen = new Map<unknown, Set<string>>();
  return calls.filter(({ callee, args, result }) => {
    if (![result, ...args].every((value) => typeof value === 'string')) return true;
    const [known, key] = [seen.get(callee) ?? new Set<string>(), [result, ...args].join('\0')];
    const isNew = !known.has(key);
    seen.set(callee, known.add(key));
    return isNew;
  });
}

function derivedTexts({ result, leaves }: LoggedCall, other: Value | undefined, decoys: Decoys): string[] {
  if (typeof result === 'string' && typeof other === 'string') {
    const text = toText(result);
    return differingParts(text, decoys.disguise(text), toText(other));
  }
  const unaffected = new Set(leavesOf(other));
  return leaves.filter((leaf) => {
    const disguised = decoys.disguise(leaf);
    return !unaffected.has(disguised) && !decoys.wasGiven(disguised);
  });
}

/** Makes decoys for the arguments of one call: copies in which the characters of each secret are changed. */
class Decoys {
  readonly #secrets = new Set<string>();
  readonly #texts: string[] = [];

  constructor(
    private readonly known: SecretTracker,
    private readonly constants: readonly Value[],
    private readonly lists: WeakMap<Value[], DecoyList>,
  ) {}

  /** The decoy for a value. It is `value` itself if that holds no secret. */
  of(value: Value): Value {
    if (typeof value === 'string') {
      const decoy = this.constants.includes(value) ? undefined : this.#ofText(toText(value));
      return decoy === undefined ? value : fromText(decoy);
    }
    if (value instanceof Float || value instanceof Integer || typeof value === 'number') return this.#ofNumber(value);
    if (isMap(value)) return this.#ofMap(value);
    if (!isList(value)) return value;
    const cut = this.lists.get(value);
    for (const source of cut?.sources ?? []) this.#secrets.add(source);
    if (cut) return cut.decoy;
    const items = value.map((item) => this.of(item));
    return items.some((item, index) => item !== value[index]) ? withType(value.goType, items) : value;
  }

  /** The secrets that were found, in the form that they have in the arguments. */
  sources(): string[] {
    return [...this.#secrets];
  }

  /** Whether a text is unchanged in the decoy arguments, which means that the call only selected it. */
  wasGiven(text: string): boolean {
    return this.#texts.some((given) => given.includes(text));
  }

  /** Replaces with decoys the secrets that appear unchanged in a result. Those are masked already. */
  disguise(text: string): string {
    let disguised = scramble(text, this.known.locate(text));
    for (const secret of this.#secrets) disguised = disguised.split(secret).join(scramble(secret));
    return disguised;
  }

  #ofText(text: string): string | undefined {
    const spans = this.known.locate(text);
    if (spans.length === 0) return undefined;
    for (const { start, end } of spans) this.#secrets.add(text.slice(start, end));
    const decoy = scramble(text, spans);
    this.#texts.push(decoy);
    return decoy;
  }

  /** Looks only at the map's direct string values, since a map may contain itself. */
  #ofMap(map: GoMap): GoMap {
    const members = [...map].map(
      ([key, member]) => [key, typeof member === 'string' ? this.of(member) : member] as const,
    );
    return members.some(([key, member]) => member !== map.get(key)) ? new Map(members) : map;
  }

  #ofNumber(number: Float | Integer | number): Value {
    const text = String(typeof number === 'number' ? number : number.value);
    const decoy = text.length >= MIN_DIGITS && /^\d+$/.test(text) ? this.#ofText(text) : undefined;
    if (decoy === undefined) return number;
    if (typeof number === 'number') return Number(decoy);
    return number instanceof Float ? new Float(Number(decoy)) : new Integer(Number(decoy), number.kind);
  }
}

/** Changes every character but white space, and keeps the length, the case and the digits as digits. */
function scramble(text: string, spans = [{ start: 0, end: text.length }]): string {
  const next = (character: string) =>
    /[a-yA-Y0-8]/.test(character)
      ? String.fromCharCode(character.charCodeAt(0) + 1)
      : ({ z: 'a', Z: 'A', 9: '1' }[character] ?? 'x');
  let scrambled = '';
  for (const { start, end } of spans) {
    scrambled += text.slice(scrambled.length, start) + text.slice(start, end).replace(/\S/g, next);
  }
  return scrambled + text.slice(scrambled.length);
}

/**
 * The parts of `text` at the positions where `disguised` differs from `other`. `disguised` has the same length as
 * `text`. If the lines correspond, they are compared one by one.
 */
function differingParts(text: string, disguised: string, other: string): string[] {
  if (disguised === other) return [];
  const [lines = [], ours = [], theirs = []] = [text, disguised, other].map((one) => one.split('\n'));
  if (lines.length !== theirs.length) return [differingPart(text, disguised, other)];
  return lines.map((line, index) => differingPart(line, ours[index] ?? '', theirs[index] ?? ''));
}

function differingPart(text: string, disguised: string, other: string): string {
  if (disguised === other) return '';
  const shared = Math.min(text.length, other.length);
  let [start, tail] = [0, 0];
  while (start < shared && disguised[start] === other[start]) start++;
  while (tail < shared - start && disguised.at(-1 - tail) === other.at(-1 - tail)) tail++;
  let end = text.length - tail;
  // Two results may start or end with the same characters by chance, so the part is widened to whole words.
  const isInWord = (index: number) => [index - 1, index].every((at) => WORD_CHARACTER.test(text.charAt(at)));
  while (isInWord(start)) start--;
  while (isInWord(end)) end++;
  return text.slice(start, end);
}
