// Hiding every `1`, `true` or `admin` in a plan would leave nothing to read, and the holes would spell the secret out.
// So how much text around it a secret may have depends on how likely it is to turn up by chance.

/**
 * - `strong`: hidden wherever it occurs, even in names.
 * - `weak`: hidden where it is a whole value or a whole word.
 * - `trivial`: hidden where it is a whole string, stands in quotes, or follows a name such as `password`.
 */
export type Strength = 'trivial' | 'weak' | 'strong';

const RANKS: Record<Strength, number> = { trivial: 0, weak: 1, strong: 2 };
const SECRET_LIKE_NAME = /pass|pwd|secret|token|credential|key$|(?:\b|_)pin\b/i;
const PLAIN_WORD = /^[A-Za-z][a-z]{0,9}$|^\d{1,7}$/;
const PLAIN_NAME = /^[a-z]+\d?(?:[-.][a-z]+\d?)*$/;
const MIN_LINE_LENGTH = 16;
/** PEM armour, a comment, or a YAML key or setting in plain words. */
const COMMON_LINE = /^-----[A-Z ]+-----$|^# |^(?:- |[\w.-]+:)[a-z_.:\- [\]]*$/;
const LETTER_OR_DIGIT = /[\p{L}\p{N}]/u;

export function strengthOf(secret: string): Strength {
  if (secret.length < 4 || /^(?:true|false|null)$/i.test(secret)) return 'trivial';
  return secret.length < 6 || PLAIN_WORD.test(secret) ? 'weak' : 'strong';
}

/**
 * Secrets also hold user and host names, ports and switches, which the rest of a plan is full of.
 * `undefined` for a value that is not followed out of its Secret at all.
 */
export function strengthUnderKey(key: string, secret: string): Strength | undefined {
  const strength = strengthOf(secret);
  if (isSecretLikeName(key)) return strength;
  if (strength === 'trivial' || /^\d{1,5}$/.test(secret)) return undefined;
  return secret.length < 254 && PLAIN_NAME.test(secret) ? 'weak' : strength;
}

/** The lines of a secret that are hidden on their own too. A Secret may hold a config file, much like any other. */
export function tellingLinesOf(secret: string): string[] {
  const lines = secret.split('\n').map((line) => line.trim());
  const isCommon = (line: string) => line.endsWith(':') || (COMMON_LINE.test(line) && !isSecretLikeName(line));
  return lines.filter((line) => line.length >= MIN_LINE_LENGTH && !isCommon(line));
}

export function isAtLeast(strength: Strength, least: Strength): boolean {
  return RANKS[strength] >= RANKS[least];
}

export function isSecretLikeName(name: string): boolean {
  return SECRET_LIKE_NAME.test(name);
}

/** Whether an occurrence of a secret, from `start` to `end` in `text`, is to be hidden. */
export function counts(strength: Strength, text: string, start: number, end: number): boolean {
  if (strength === 'strong') return true;
  const [before, after] = [text.charAt(start - 1), text.charAt(end)];
  if (LETTER_OR_DIGIT.test(before) || LETTER_OR_DIGIT.test(after)) return false;
  // `cluster-admin` and `grafana/grafana` are names of their own, but a full stop may just end a sentence.
  const isPartOfName =
    (/[-_./]/.test(before) && LETTER_OR_DIGIT.test(text.charAt(start - 2))) ||
    (/[-_./]/.test(after) && LETTER_OR_DIGIT.test(text.charAt(end + 1)));
  if (strength === 'weak' && !isPartOfName) return true;
  const isWhole = start === 0 && end === text.length;
  const isQuoted = /["']/.test(before) && (after === before || after === '\\');
  const name = /([\w-]+)\\?["']? ?[:= ] ?$/.exec(text.slice(Math.max(start - 40, 0), start))?.[1];
  return isWhole || isQuoted || (name !== undefined && isSecretLikeName(name));
}
