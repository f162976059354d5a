// Hiding every `1`, `true` or `admin` would make a plan unreadable, and a reader could guess the secret from the gaps.
// So the more likely a secret is to appear by chance, the fewer places it is hidden in.
import { isSecretLikeName } from '../core/model/secret-names.js';

/**
 * - `strong`: hidden wherever it occurs, even in names.
 * - `weak`: hidden where it is a whole value or a whole word.
 * - `trivial`: hidden where it is a whole string, stands in quotes, or follows a name such as `password`.
 */
export type Strength = 'trivial' | 'weak' | 'strong';

const RANKS: Record<Strength, number> = { trivial: 0, weak: 1, strong: 2 };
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
 * The strength of a value in a Secret. Secrets also hold user names, host names, ports and switches, which appear all
 * over a plan. `undefined` for a value that is hidden only inside its Secret.
 */
export function strengthUnderKey(key: string, secret: string): Strength | undefined {
  const strength = strengthOf(secret);
  if (isSecretLikeName(key)) return strength;
  if (strength === 'trivial' || /^\d{1,5}$/.test(secret)) return undefined;
  return isPlainName(secret) ? 'weak' : strength;
}

/** Lower-case words joined as in the name of an object, a host or a file. */
export function isPlainName(text: string): boolean {
  return text.length < 254 && PLAIN_NAME.test(text);
}

/** Whether a part of the text looks random. That distinguishes a secret key from the name of a key. */
export function looksRandom(text: string): boolean {
  return (text.match(/[A-Za-z\d]{6,}/g) ?? []).some((run) => {
    if (/^v\d+(?:alpha|beta)\d+$/.test(run)) return false;
    if (/\d[A-Za-z]+\d|\d[A-Za-z]{3}/.test(run) || (run.length >= 8 && /\d{3}/.test(run))) return true;
    const words = run.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? [];
    return words.some((word) => word.length > 17) || (words.length > 2 && run.length < 3 * words.length);
  });
}

/**
 * The strength of a value that is secret only because of its key. `isChosen` means that the user set it, under a key
 * that leaves no doubt. `undefined` for a value that is so common that it is hidden only under that key.
 */
export function strengthByName(secret: string, isChosen: boolean): Strength | undefined {
  if (/^(?:\d{1,3}|passwords?|secrets?|tokens?|username|default)$/i.test(secret)) return undefined;
  return isChosen ? strengthOf(secret) : strengthUnderKey('', secret);
}

/**
 * The strength of a text that was computed from secrets, of which the strongest has the strength `source`. A password
 * that is a common word gives other common words, such as `POSTGRES`. `undefined` for a text that is so short that it
 * would be found everywhere.
 */
export function strengthOfDerived(text: string, source: Strength): Strength | undefined {
  const strength = strengthOf(text);
  if (strength === 'trivial') return text.length === 3 && source === 'strong' && /\D/.test(text) ? strength : undefined;
  return source === 'strong' || looksRandom(text) ? strength : 'weak';
}

/**
 * The lines of a secret that are also hidden when they appear alone. Common lines are left out, because a Secret may
 * hold a config file that shares them with other files.
 */
export function distinctiveLinesOf(secret: string): string[] {
  const lines = secret.split('\n').map((line) => line.trim());
  const setsSecret = (line: string) => isSecretLikeName(line.split(':', 1)[0] ?? '');
  const isCommon = (line: string) => line.endsWith(':') || (COMMON_LINE.test(line) && !setsSecret(line));
  return lines.filter((line) => line.length >= MIN_LINE_LENGTH && !isCommon(line));
}

export function isAtLeast(strength: Strength, least: Strength): boolean {
  return RANKS[strength] >= RANKS[least];
}

/** Whether an occurrence of a secret, from `start` to `end` in `text`, is to be hidden. */
export function shouldHide(strength: Strength, text: string, start: number, end: number): boolean {
  if (strength === 'strong') return true;
  const [before, after] = [text.charAt(start - 1), text.charAt(end)];
  if (LETTER_OR_DIGIT.test(before) || LETTER_OR_DIGIT.test(after)) return false;
  // In `cluster-admin` or `grafana/grafana` the word is part of another name. A full stop alone may just end a
  // sentence.
  const isPartOfName =
    (/[-_./]/.test(before) && LETTER_OR_DIGIT.test(text.charAt(start - 2))) ||
    (/[-_./]/.test(after) && LETTER_OR_DIGIT.test(text.charAt(end + 1)));
  if (strength === 'weak' && !isPartOfName) return true;
  const isWhole = start === 0 && end === text.length;
  const isQuoted = /["']/.test(before) && (after === before || after === '\\');
  const name = /([\w-]+)\\?["']? ?[:= ] ?$/.exec(text.slice(Math.max(start - 40, 0), start))?.[1];
  return isWhole || isQuoted || (name !== undefined && isSecretLikeName(name));
}
