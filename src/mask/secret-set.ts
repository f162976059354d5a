import type { PathStep } from '../core/data/field-path.js';
import { isJsonObject, type Json, type JsonObject } from '../core/data/json.js';
import { isSecretLikeName, isSecretVariable } from '../core/model/secret-names.js';
import type { SecretSink, SecretTracker } from '../core/model/secrets.js';
import {
  base64FragmentsOf,
  decodeBase64Text,
  decodedRuns,
  HEX_RUN,
  hexFormsOf,
  spellingsOf,
  widenFragment,
} from './encodings.js';
import { unescapeText } from './escapes.js';
import { findNamedSecrets, findSecretParts } from './named-secrets.js';
import { PatternTree } from './pattern-tree.js';
import { hideSpans, mergeSpans, type Span, squeeze, unsqueezeSpans } from './spans.js';
import {
  counts,
  isAtLeast,
  looksRandom,
  type Strength,
  strengthByName,
  strengthOf,
  strengthOfDerived,
  strengthUnderKey,
  tellingLinesOf,
} from './strength.js';
import { findEncodedUrlCredentials, findUrlCredentials } from './url-credentials.js';
import { contentOf, isSecret, maskValue, scalarsOf } from './value.js';

/** Within a match, others are looked for only this near its end, which keeps repetitive text linear. */
const MAX_OVERLAP = 256;
const MAX_BASE64_DEPTH = 2;
/** An error in Go's quotes, within JSON, within a quoted message. */
const MAX_ESCAPE_DEPTH = 3;

interface Pattern {
  secret: string;
  strength: Strength;
  isFragment: boolean;
}

type Match = Span & { secret: string };

/** The secrets met during a run, and the means to find them again in anything that is to be shown. */
export class SecretSet implements SecretSink, SecretTracker {
  readonly #strengths = new Map<string, Strength>();
  /** Indexed on the first search: a run that shows nothing pays nothing. */
  readonly #unindexed = new Set<string>();
  readonly #tree = new PatternTree<Pattern>();
  /** The secret behind each. In the tree they would slow the search at every digit of every text. */
  readonly #hexForms = new Map<string, string>();
  /** What templates computed, in order, each with the secrets that it came from. */
  readonly #derived = new Map<string, string[]>();
  /** Host names, URLs and config files that merely sit in a Secret. What is computed from them is not followed. */
  readonly #incidental = new Set<string>();
  /** An object is reported by its render, and again by each plan of it. */
  readonly #objects = new WeakSet<JsonObject>();
  readonly #parent: SecretSet | undefined;
  #additions = 0;
  /** Texts in which nothing was found since the last addition. Objects repeat their keys and descriptions endlessly. */
  #harmless = { additions: 0, texts: new Map<string, Strength>() };

  /** A set also knows its parent's secrets, but adds none to it. */
  constructor(parent?: SecretSet) {
    this.#parent = parent;
  }

  get tracker(): SecretTracker {
    return this;
  }

  add(value: Json | undefined): void {
    for (const scalar of scalarsOf(value)) this.#note(scalar, strengthOf(scalar.trim()));
  }

  addObject(object: JsonObject): void {
    if (this.#objects.has(object)) return;
    this.#objects.add(object);
    if (isSecret(object)) this.#addContent(object);
    else this.addDefaults(object);
  }

  #addContent(secret: JsonObject): void {
    for (const [field, content] of contentOf(secret)) {
      for (const [key, value] of isJsonObject(content) ? Object.entries(content) : [[field, content] as const]) {
        if (/^data$/i.test(field) && typeof value === 'string') this.#addEncoded(key, value);
        else this.addEntry(key, value);
      }
    }
  }

  #addEncoded(key: string, encoded: string): void {
    const text = decodeBase64Text(encoded);
    // Where it is not base64 at all, the server's refusal may quote it.
    if (text === undefined || Buffer.from(text).toString('base64') !== encoded) this.add(encoded);
    this.addEntry(key, text);
  }

  /** `steps` lead to the values. */
  addValues(values: Json | undefined, steps: readonly PathStep[] = []): void {
    findNamedSecrets(values, steps, (secret, isDirect) => this.#note(secret, strengthByName(secret.trim(), isDirect)));
  }

  addDefaults(value: Json | undefined): void {
    findNamedSecrets(value, [], (secret) => this.#note(secret, strengthByName(secret.trim(), false)));
  }

  addDerived(text: string, sources: string[]): void {
    const source = sources.some((one) => this.find(one, 'strong').length > 0) ? 'strong' : 'weak';
    const strength = strengthOfDerived(text.trim(), source);
    if (strength) this.#derived.set(text, [...(this.#derived.get(text) ?? []), ...sources]);
    this.#note(text, strength);
  }

  /** Takes over what templates computed from this set's secrets, while another set followed them. */
  addDerivedIn(other: SecretSet): void {
    for (const [text, sources] of other.#derived) {
      if (sources.some((source) => this.#inAnySpelling(source, 'weak').length > 0)) this.addDerived(text, sources);
    }
  }

  /** Notes secrets that are hidden only as whole words, whatever they look like. */
  addWords(words: string[]): void {
    for (const word of words) this.#note(word, 'weak');
  }

  /** Notes a value that is secret only by where it was found; its key tells a password from a host name. */
  addEntry(key: string, value: Json | undefined): void {
    for (const scalar of scalarsOf(value)) {
      const text = scalar.trim();
      const isIncidental = !isSecretLikeName(key) && (/\s|:\/\/|^[{[]/.test(text) || !looksRandom(text));
      this.#note(scalar, strengthUnderKey(key, text), isIncidental);
    }
  }

  /**
   * Notes the variables with secret-like names, whoever reads them: a stack file, a hook, or the shell that made a flag.
   * Most have nothing to do with the stack, so those that could turn up by chance are left out.
   */
  addEnvironment(variables: Record<string, string | undefined>): void {
    for (const [name, value = ''] of Object.entries(variables)) {
      if (isSecretVariable(name) && strengthOf(value.trim()) === 'strong')
        this.#note(value, strengthUnderKey('', value.trim()));
    }
  }

  maskText(text: string): string {
    return hideSpans(text, this.find(text));
  }

  /** For names and keys, in which only a secret that cannot be there by chance is hidden. */
  maskName(name: string): string {
    return hideSpans(name, this.find(name, 'strong'));
  }

  maskValue(value: Json): Json {
    return maskValue(value, [], this);
  }

  /** The known secrets that occur in `value`, in any spelling. Trivial ones are left out. */
  foundIn(value: Json | undefined): string[] {
    // Host names and the like stay out: `add` would take them back as passwords.
    return this.#secretsIn(value).filter((secret) => !this.#isWeakened(secret));
  }

  /** The computed secrets in `value` that `foundIn` leaves out, for `addWords` to take back. */
  wordsIn(value: Json | undefined): string[] {
    if (![...this.#derived.keys()].some((secret) => this.#isWeakened(secret))) return [];
    return this.#secretsIn(value).filter((secret) => this.#isWeakened(secret) && this.#derived.has(secret));
  }

  #secretsIn(value: Json | undefined): string[] {
    const matches = [...scalarsOf(value)].flatMap((text) => this.#inAnySpelling(text, 'weak'));
    return [...new Set(matches.map(({ secret }) => secret))].sort();
  }

  #isWeakened(secret: string): boolean {
    return this.#strengthOf(secret) !== strengthOf(secret.trim());
  }

  locate(text: string): Span[] {
    if (this.find(text, 'weak').length === 0) return [];
    const followed = this.#inAnySpelling(text, 'weak').filter(({ secret }) => !this.#incidental.has(secret));
    return mergeSpans([...followed, ...findUrlCredentials(text)]);
  }

  /** The parts of `text` to hide, in order. */
  find(text: string, least: Strength = 'trivial'): Span[] {
    if (this.#harmless.additions !== this.#countAdditions()) {
      this.#harmless = { additions: this.#countAdditions(), texts: new Map() };
    }
    const clearedFor = this.#harmless.texts.get(text);
    if (clearedFor && isAtLeast(least, clearedFor)) return [];
    const spans = mergeSpans([
      ...this.#inAnySpelling(text, least),
      ...findUrlCredentials(text),
      ...findEncodedUrlCredentials(text),
    ]);
    if (spans.length === 0) this.#harmless.texts.set(text, least);
    return spans;
  }

  #inAnySpelling(text: string, least: Strength, depth = 0): Match[] {
    const matches = unsqueezeSpans(text, this.#matches(squeeze(text.trimEnd()), least, 0));
    if (depth === MAX_ESCAPE_DEPTH || !text.includes('\\')) return matches;
    const unescaped = unescapeText(text);
    const within = this.#inAnySpelling(unescaped.text, least, depth + 1);
    return [...matches, ...within.map((match) => ({ ...match, ...unescaped.restore(match) }))];
  }

  #countAdditions(): number {
    return this.#additions + (this.#parent ? this.#parent.#countAdditions() : 0);
  }

  #strengthOf(secret: string): Strength | undefined {
    return this.#strengths.get(secret) ?? (this.#parent ? this.#parent.#strengthOf(secret) : undefined);
  }

  #secretInHex(form: string): string | undefined {
    return this.#hexForms.get(form) ?? (this.#parent ? this.#parent.#secretInHex(form) : undefined);
  }

  #note(secret: string, strength: Strength | undefined, isIncidental = false): void {
    const known = this.#strengthOf(secret);
    if (strength && !isIncidental) this.#incidental.delete(secret);
    else if (strength && !known) this.#incidental.add(secret);
    if (!strength || secret.trim() === '' || (known && isAtLeast(known, strength))) return;
    this.#strengths.set(secret, strength);
    this.#unindexed.add(secret);
    this.#additions++;
    for (const { start, end } of findUrlCredentials(secret)) {
      if (end - start < secret.length) this.add(secret.slice(start, end));
    }
    findSecretParts(secret, (part, isDirect) => {
      if (part.length < secret.length) this.#note(part, strengthByName(part.trim(), isDirect));
    });
  }

  #index(secret: string): void {
    const strength = this.#strengths.get(secret) ?? 'strong';
    const insert = (spelling: string, pattern: Pattern) =>
      this.#tree.add(squeeze(spelling.trim()), (earlier) =>
        earlier && isAtLeast(earlier.strength, pattern.strength) ? earlier : pattern,
      );
    const trimmed = secret.trim();
    for (const text of new Set([secret, trimmed])) {
      for (const spelling of spellingsOf(text)) insert(spelling, { secret, strength, isFragment: false });
      if (strength !== 'trivial') for (const form of hexFormsOf(text)) this.#hexForms.set(form, secret);
    }
    if (strength !== 'strong') return;
    for (const fragment of base64FragmentsOf(trimmed)) insert(fragment, { secret, strength, isFragment: true });
    for (const line of tellingLinesOf(trimmed)) insert(line, { secret, strength, isFragment: false });
  }

  #trees(): PatternTree<Pattern>[] {
    for (const secret of this.#unindexed) this.#index(secret);
    this.#unindexed.clear();
    return [...(this.#strengths.size > 0 ? [this.#tree] : []), ...(this.#parent ? this.#parent.#trees() : [])];
  }

  #matches(text: string, least: Strength, depth: number): Match[] {
    const trees = this.#trees();
    const matches: Match[] = [];
    if (trees.length === 0) return matches;
    let start = 0;
    let reach = 0;
    const found = ({ secret, strength, isFragment }: Pattern, end: number) => {
      if (!isAtLeast(strength, least) || !counts(strength, text, start, end)) return;
      matches.push({ secret, ...(isFragment ? widenFragment(text, { start, end }) : { start, end }) });
      reach = Math.max(reach, end);
    };
    for (; start < text.length; start = Math.max(start + 1, reach - MAX_OVERLAP)) {
      for (const tree of trees) tree.match(text, start, found);
    }

    // These are never there by chance, however weak their secret.
    for (const { 0: form, index } of text.matchAll(HEX_RUN)) {
      const secret = this.#secretInHex(form);
      if (secret !== undefined) matches.push({ secret, start: index, end: index + form.length });
    }

    // Decoding finds what no pattern can: a secret that was escaped or indented first, or encoded twice.
    for (const { decoded, ...run } of depth < MAX_BASE64_DEPTH ? decodedRuns(text) : []) {
      for (const { secret } of this.#matches(squeeze(decoded), least === 'trivial' ? 'weak' : least, depth + 1)) {
        matches.push({ secret, ...run });
      }
    }
    return matches;
  }
}
