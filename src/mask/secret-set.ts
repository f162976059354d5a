import { isJsonObject, type Json, type JsonObject, objectAt } from '../core/json.js';
import { isSecretVariable } from '../core/secret-variables.js';
import type { SecretSink } from '../core/secrets.js';
import {
  base64FragmentsOf,
  decodeBase64Text,
  decodedRuns,
  HEX_RUN,
  hexFormsOf,
  spellingsOf,
  widenFragment,
} from './encodings.js';
import { PatternTree } from './pattern-tree.js';
import { hideSpans, mergeSpans, type Span, squeeze, unsqueezeSpans } from './spans.js';
import {
  counts,
  isAtLeast,
  isSecretLikeName,
  type Strength,
  strengthOf,
  strengthUnderKey,
  tellingLinesOf,
} from './strength.js';
import { findEncodedUrlCredentials, findUrlCredentials } from './url-credentials.js';
import { isSecret, maskValue, scalarsOf } from './value.js';

/** Within a match, others are looked for only this near its end, which keeps repetitive text linear. */
const MAX_OVERLAP = 256;
const MAX_BASE64_DEPTH = 2;
/** As in `existingSecret`, `secretName` and `topologyKey`. */
const NAMES_A_SECRET = /^existing|(?:name|file|path|topologyKey)$|^key$/i;

interface Pattern {
  secret: string;
  strength: Strength;
  isFragment: boolean;
}

type Match = Span & { secret: string };

/** The secrets met during a run, and the means to find them again in anything that is to be shown. */
export class SecretSet implements SecretSink {
  readonly #strengths = new Map<string, Strength>();
  /** Indexed on the first search: a run that shows nothing pays nothing. */
  readonly #unindexed = new Set<string>();
  readonly #tree = new PatternTree<Pattern>();
  /** The secret behind each. In the tree they would slow the search at every digit of every text. */
  readonly #hexForms = new Map<string, string>();
  readonly #parent: SecretSet | undefined;
  #additions = 0;
  /** Texts in which nothing was found since the last addition. Objects repeat their keys and descriptions endlessly. */
  #harmless = { additions: 0, texts: new Map<string, Strength>() };

  /** A set also knows its parent's secrets, but adds none to it. */
  constructor(parent?: SecretSet) {
    this.#parent = parent;
  }

  add(value: Json | undefined): void {
    for (const scalar of scalarsOf(value)) this.#note(scalar, strengthOf(scalar.trim()));
  }

  /** Notes the data of a Secret. Other kinds hold none. */
  addObject(object: JsonObject): void {
    if (!isSecret(object)) return;
    for (const [key, text] of Object.entries(objectAt(object, 'stringData') ?? {})) this.addEntry(key, text);
    for (const [key, encoded] of Object.entries(objectAt(object, 'data') ?? {})) {
      if (typeof encoded !== 'string') continue;
      const text = decodeBase64Text(encoded);
      // Where it is not base64 at all, the server's refusal may quote it.
      if (text === undefined || Buffer.from(text).toString('base64') !== encoded) this.add(encoded);
      this.addEntry(key, text);
    }
  }

  /** Notes a value that is secret only by where it was found; its key tells a password from a host name. */
  addEntry(key: string, value: Json | undefined): void {
    for (const scalar of scalarsOf(value)) this.#note(scalar, strengthUnderKey(key, scalar.trim()));
  }

  /**
   * Notes the variables with secret-like names, whoever reads them: a stack file, a hook, or the shell that made a flag.
   * Most have nothing to do with the stack, so those that could turn up by chance are left out.
   */
  addEnvironment(variables: Record<string, string | undefined>): void {
    for (const [name, value = ''] of Object.entries(variables)) {
      if (isSecretVariable(name) && strengthOf(value.trim()) === 'strong') this.addEntry('', value);
    }
  }

  /** Notes the values under secret-like keys, for when no render can tell which of them land in a Secret. */
  addLikelySecrets(value: Json | undefined, key = ''): void {
    if (Array.isArray(value)) for (const item of value) this.addLikelySecrets(item, key);
    else if (isJsonObject(value))
      for (const [name, member] of Object.entries(value)) this.addLikelySecrets(member, name);
    else if (typeof value === 'string' && isSecretLikeName(key) && !NAMES_A_SECRET.test(key)) this.add(value);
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
    const matches = [...scalarsOf(value)].flatMap((text) => this.#matches(squeeze(text), 'weak', 0));
    // Host names and the like stay out: `add` would take them back as passwords.
    const secrets = new Set(matches.map(({ secret }) => secret));
    return [...secrets].filter((secret) => this.#strengthOf(secret) === strengthOf(secret.trim())).sort();
  }

  /** The parts of `text` to hide, in order. */
  find(text: string, least: Strength = 'trivial'): Span[] {
    if (this.#harmless.additions !== this.#countAdditions()) {
      this.#harmless = { additions: this.#countAdditions(), texts: new Map() };
    }
    const clearedFor = this.#harmless.texts.get(text);
    if (clearedFor && isAtLeast(least, clearedFor)) return [];
    const known = mergeSpans(this.#matches(squeeze(text.trimEnd()), least, 0));
    const spans = mergeSpans([
      ...(known.length > 0 ? unsqueezeSpans(text, known) : []),
      ...findUrlCredentials(text),
      ...findEncodedUrlCredentials(text),
    ]);
    if (spans.length === 0) this.#harmless.texts.set(text, least);
    return spans;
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

  #note(secret: string, strength: Strength | undefined): void {
    const known = this.#strengthOf(secret);
    if (!strength || secret.trim() === '' || (known && isAtLeast(known, strength))) return;
    this.#strengths.set(secret, strength);
    this.#unindexed.add(secret);
    this.#additions++;
    for (const { start, end } of findUrlCredentials(secret)) {
      if (end - start < secret.length) this.add(secret.slice(start, end));
    }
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
