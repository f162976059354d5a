import type { PathStep } from '../core/data/field-path.js';
import { isJsonObject, type Json, type JsonObject, objectAt, setOwn } from '../core/data/json.js';
import { isSecretLikeName } from '../core/model/secret-names.js';
import { isSecretByPath } from './named-secrets.js';
import { HIDDEN, hideSpans, type Span } from './spans.js';
import type { Strength } from './strength.js';

/** What masking a value needs of the set of known secrets. */
export interface SecretFinder {
  find(text: string, least: Strength): Span[];
  maskName(name: string): string;
}

/** Annotations in which tools keep an earlier copy of the object, with old secrets that keelson no longer knows. */
const COPY_OF_OBJECT = /\/last-applied(?:-configuration)?$|^kapp\.k14s\.io\/original$/;
/** The fields that identify an object and its owner. It matches the last two keys of a path, joined by a space. */
const NAMING_FIELD =
  /(?:^(?:apiVersion|kind)|metadata name(?:space)?|(?:labels|matchLabels|selector) app|(?:app\.kubernetes\.io|meta\.helm\.sh)\/[a-z-]+)$/;

/** The fields that name a Secret or one of its keys, matched in the same way. */
const REFERENCE_FIELD = /(?:secretName|[sS]ecret(?:Key)?Ref (?:name|key))$/;
const PUBLIC_FIELDS_OF_SECRET: readonly PathStep[] = ['apiVersion', 'kind', 'metadata', 'type', 'immutable'];

/** A typo such as `kind: secret` counts too. The server refuses that object, but the plan still shows it. */
export function isSecret({ apiVersion, kind }: { apiVersion?: Json; kind?: Json }): boolean {
  return typeof kind === 'string' && /^secrets?$/i.test(kind) && !String(apiVersion).includes('.');
}

/** A Secret itself, and not a reference to one, which has a `kind` too. */
export function isSecretObject(object: JsonObject): boolean {
  return isSecret(object) && ('metadata' in object || 'data' in object || 'stringData' in object);
}

/**
 * Whether a field of a Secret holds its content. An unknown field counts too, since it may be a typo like `stringdata`.
 */
export function isSecretField(key: PathStep | undefined): boolean {
  return key !== undefined && !PUBLIC_FIELDS_OF_SECRET.includes(key);
}

/** The fields of a Secret that hold its content, with those that were indented into `metadata` by mistake. */
export function secretContentOf(secret: JsonObject): [field: string, content: Json | undefined][] {
  const misplaced = Object.entries(objectAt(secret, 'metadata') ?? {}).filter(([key]) => /data$/i.test(key));
  return [...Object.entries(secret).filter(([key]) => isSecretField(key)), ...misplaced];
}

/**
 * Whether the field holds a copy of the object, or a checksum of a Secret or a config file. Such a checksum has no
 * salt, so anyone could test guesses against it.
 */
export function revealsSecrets(steps: readonly PathStep[]): boolean {
  const key = steps.at(-1);
  if (typeof key !== 'string') return false;
  const isChecksum =
    steps.at(-2) === 'annotations' &&
    (/checksum/i.test(key) || (/hash/i.test(key) && /pass|secret|token|credential/i.test(key)));
  return isChecksum || COPY_OF_OBJECT.test(key);
}

/** In a string at this path, only secrets of at least this strength are hidden. */
export function leastStrengthAt(steps: readonly PathStep[]): Strength {
  const end = steps.slice(-2).join(' ');
  return NAMING_FIELD.test(end) || REFERENCE_FIELD.test(end) ? 'strong' : 'trivial';
}

/** The name of a value: its key, or the name of its list item, as in `env[name=PASSWORD].value`. */
export function nameAt(steps: readonly PathStep[]): string {
  const [parent, last] = [steps.at(-2), steps.at(-1)];
  if (last === 'value' && typeof parent === 'object') return String(parent.keys[0]?.[1]);
  return steps.findLast((step) => typeof step === 'string') ?? '';
}

/** A copy of the value at `steps`, without its secrets. */
export function maskValue(value: Json, steps: readonly PathStep[], secrets: SecretFinder): Json {
  if (value === null) return null;
  if (Array.isArray(value))
    return value.map((item, index) => maskValue(item, [...steps, stepTo(item, index)], secrets));
  if (isJsonObject(value)) {
    const isContent = (key: string) => isSecretObject(value) && isSecretField(key);
    return mapMembers(value, secrets, (member, key) =>
      isContent(key) ? hideValue(member, secrets) : maskValue(member, [...steps, key], secrets),
    );
  }
  if (revealsSecrets(steps) || isSecretByPath(value, steps)) return HIDDEN;
  if (typeof value === 'string') return hideSpans(value, secrets.find(value, leastStrengthAt(steps)));
  // A secret that is `true` or `1` must not hide every other boolean or number with that value.
  const least = isSecretLikeName(nameAt(steps)) || steps[0] === VALUES ? 'trivial' : 'weak';
  return secrets.find(String(value), least).length > 0 ? HIDDEN : value;
}

/** The path step for a list item. An item such as `{name: DB_PASSWORD, value: x}` is identified by its name. */
export function stepTo(item: Json, index: number): PathStep {
  return isJsonObject(item) && typeof item.name === 'string' ? { keys: [['name', item.name]] } : index;
}

/**
 * The first step of a path into a release's values. Secrets come in through values, so even trivial ones are hidden
 * there.
 */
export const VALUES: PathStep = { keys: [] };

/** A copy with every scalar hidden, except those in `shown`. The shape stays. */
export function hideValue(value: Json, secrets: SecretFinder, shown?: ReadonlySet<string>): Json {
  if (Array.isArray(value)) return value.map((item) => hideValue(item, secrets, shown));
  if (isJsonObject(value)) return mapMembers(value, secrets, (member) => hideValue(member, secrets, shown));
  return value === null || shown?.has(String(value)) ? value : HIDDEN;
}

/** A copy with each member mapped and each key masked. Keys that are equal after masking get a number. */
export function mapMembers(
  object: JsonObject,
  secrets: SecretFinder,
  map: (member: Json, key: string) => Json,
): JsonObject {
  const copy: JsonObject = {};
  let collisions = 1;
  for (const [key, member] of Object.entries(object)) {
    if (member === undefined) continue;
    const shown = secrets.maskName(key);
    setOwn(copy, Object.hasOwn(copy, shown) ? `${shown} ${++collisions}` : shown, map(member, key));
  }
  return copy;
}

export function* scalarsOf(value: Json | undefined): Generator<string> {
  if (Array.isArray(value) || isJsonObject(value)) for (const member of Object.values(value)) yield* scalarsOf(member);
  else if (value !== null && value !== undefined) yield String(value);
}
