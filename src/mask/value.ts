import type { PathStep } from '../core/data/field-path.js';
import { isJsonObject, type Json, type JsonObject, objectAt, setOwn } from '../core/data/json.js';
import { isSecretLikeName } from '../core/model/secret-names.js';
import { isSecretByPlace } from './named-secrets.js';
import { HIDDEN, hideSpans, type Span } from './spans.js';
import type { Strength } from './strength.js';

/** What masking a value needs of the set of known secrets. */
export interface SecretFinder {
  find(text: string, least: Strength): Span[];
  maskName(name: string): string;
}

/** Annotations in which tools keep an earlier copy of the object, with secrets that nobody knows any more. */
const COPY_OF_OBJECT = /\/last-applied(?:-configuration)?$|^kapp\.k14s\.io\/original$/;
/** The fields that say what an object is and what it belongs to, as the end of a path joined by spaces. */
const NAMING_FIELD =
  /(?:^(?:apiVersion|kind)|metadata name(?:space)?|(?:labels|matchLabels|selector) app|(?:app\.kubernetes\.io|meta\.helm\.sh)\/[a-z-]+)$/;

/** The fields of an object that name a Secret or one of its keys, likewise. */
const REFERENCE_FIELD = /(?:secretName|[sS]ecret(?:Key)?Ref (?:name|key))$/;
const PUBLIC_FIELDS_OF_SECRET: readonly PathStep[] = ['apiVersion', 'kind', 'metadata', 'type', 'immutable'];

/** Also with a slip such as `kind: secret`: the server refuses it, and the plan still shows it. */
export function isSecret({ apiVersion, kind }: { apiVersion?: Json; kind?: Json }): boolean {
  return typeof kind === 'string' && /^secrets?$/i.test(kind) && !String(apiVersion).includes('.');
}

/** A Secret itself, and not a reference to one, which has a `kind` too. */
export function isSecretObject(object: JsonObject): boolean {
  return isSecret(object) && ('metadata' in object || 'data' in object || 'stringData' in object);
}

/** Whether a field of a Secret holds its content. One that Secrets lack, such as `stringdata`, was meant to. */
export function isSecretField(key: PathStep | undefined): boolean {
  return key !== undefined && !PUBLIC_FIELDS_OF_SECRET.includes(key);
}

/** The fields of a Secret that hold its content, with those that were indented into `metadata` by mistake. */
export function contentOf(secret: JsonObject): [field: string, content: Json | undefined][] {
  const strays = Object.entries(objectAt(secret, 'metadata') ?? {}).filter(([key]) => /data$/i.test(key));
  return [...Object.entries(secret).filter(([key]) => isSecretField(key)), ...strays];
}

/** A copy of the object, or a checksum of a Secret or a config file: being unsalted, it lets anyone test guesses. */
export function betraysSecrets(steps: readonly PathStep[]): boolean {
  const key = steps.at(-1);
  if (typeof key !== 'string') return false;
  const isChecksum =
    steps.at(-2) === 'annotations' &&
    (/checksum/i.test(key) || (/hash/i.test(key) && /pass|secret|token|credential/i.test(key)));
  return isChecksum || COPY_OF_OBJECT.test(key);
}

/** The least strength of the secrets that are hidden in a string at this place. */
export function leastStrengthAt(steps: readonly PathStep[]): Strength {
  const end = steps.slice(-2).join(' ');
  return NAMING_FIELD.test(end) || REFERENCE_FIELD.test(end) ? 'strong' : 'trivial';
}

/** The name that a value goes by: its key, or the name of its list item, as in `env[name=PASSWORD].value`. */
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
  if (betraysSecrets(steps) || isSecretByPlace(value, steps)) return HIDDEN;
  if (typeof value === 'string') return hideSpans(value, secrets.find(value, leastStrengthAt(steps)));
  // A secret `true` or `1` must not take every switch and count with it.
  const least = isSecretLikeName(nameAt(steps)) || steps[0] === VALUES ? 'trivial' : 'weak';
  return secrets.find(String(value), least).length > 0 ? HIDDEN : value;
}

/** An item such as `{name: DB_PASSWORD, value: x}` goes by its name. */
export function stepTo(item: Json, index: number): PathStep {
  return isJsonObject(item) && typeof item.name === 'string' ? { keys: [['name', item.name]] } : index;
}

/** Starts the steps to a release's value. Those are where secrets enter, so even a trivial one is hidden there. */
export const VALUES: PathStep = { keys: [] };

/** A copy with every scalar hidden, except those in `shown`. The shape stays. */
export function hideValue(value: Json, secrets: SecretFinder, shown?: ReadonlySet<string>): Json {
  if (Array.isArray(value)) return value.map((item) => hideValue(item, secrets, shown));
  if (isJsonObject(value)) return mapMembers(value, secrets, (member) => hideValue(member, secrets, shown));
  return value === null || shown?.has(String(value)) ? value : HIDDEN;
}

/** A copy with other members and with masked keys, which are numbered where they would be the same. */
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
