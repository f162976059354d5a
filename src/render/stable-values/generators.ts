import { isJsonObject, type Json, mapValues } from '../../core/data/json.js';
import type { GeneratorCall } from '../builtin/execute.js';

export type Call = GeneratorCall & { value: Json };

export const PEM_SHAPE = '-----BEGIN [A-Z ]+-----[\\w\\s+/=\\\\]+-----END [A-Z ]+-----';
export const BCRYPT_SHAPE = '\\$2[aby]\\$\\d\\d\\$[./A-Za-z0-9]{53}';
const ALPHABETS: Record<string, string> = {
  randAlphaNum: '[A-Za-z0-9]',
  randAlpha: '[A-Za-z]',
  randNumeric: '\\d',
  randAscii: '[ -~]',
  randBytes: '[A-Za-z0-9+/=]',
};

export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|-]/g, '\\$&');
}

export function isHash({ name }: Pick<Call, 'name'>): boolean {
  return name === 'bcrypt' || name === 'htpasswd';
}

/** Whether a value is valid only for its arguments, as a hash or a certificate is. A random password is not. */
export function isBoundToArguments({ name }: Pick<Call, 'name'>): boolean {
  return isHash({ name }) || name === 'encryptAES' || /^gen(CA|\w*Cert)/.test(name);
}

/** Whether a text is one PEM block, laid out as the generators do it. */
export function isPem(text: string): boolean {
  return /^-----BEGIN [A-Z ]+-----\n[\w\n+/=]+-----END [A-Z ]+-----\n$/.test(text);
}

/** The parts of a value that can appear in the output: `Cert` and `Key`, or the whole value under the name ''. */
export function partsOf({ name, value }: Pick<Call, 'name' | 'value'>): [part: string, text: string][] {
  // A time appears only after formatting, and the exact time cannot be recovered from that.
  if (name === 'now' || value === '') return [];
  return isJsonObject(value)
    ? Object.entries(value).map(([part, text]) => [part, String(text)])
    : [['', String(value)]];
}

/** A regular expression for any other value that the call could have returned in place of `text`. */
export function shapeOf({ name }: Call, text: string): string {
  if (isPem(text)) return PEM_SHAPE;
  if (name === 'uuidv4') return '[\\da-fA-F]{8}(?:-[\\da-fA-F]{4}){3}-[\\da-fA-F]{12}';
  if (name === 'randInt') return `${text.startsWith('-') ? '-' : ''}\\d+`;
  if (name === 'encryptAES') return '[A-Za-z0-9+/]{43,}=*';
  if (name === 'bcrypt') return BCRYPT_SHAPE;
  if (name === 'htpasswd') return `${escapePattern(text.slice(0, text.indexOf(':')))}:${BCRYPT_SHAPE}`;
  return `${ALPHABETS[name] ?? `[${escapePattern(text)}]`}{${text.length}}`;
}

/** Changes every part of a formatted time, from the year to the millisecond, and also AM and PM. */
const CLOCK_SHIFT_MS = (((400 * 24 + 12) * 60 + 61) * 60 + 1) * 1000 + 111;

function nextCharacter(char: string): string {
  return { 9: '0', z: 'a', Z: 'A' }[char] ?? String.fromCharCode(char.charCodeAt(0) + 1);
}

/** A decoy is another value of the same form that is cheap to make. A render with it shows what depends on the call. */
export function decoyOf({ name, value, args }: Call): Json {
  if (typeof value === 'number') {
    if (name === 'now') return value + CLOCK_SHIFT_MS;
    return value + 1 < Number(args[1]) ? value + 1 : Number(args[0]);
  }
  // A value that was set by hand may have no character that `decoyText` changes, so one is added.
  const differing = (text: string) => [decoyText(name, text), `${text}x`].find((one) => one !== text || !text) ?? text;
  return isJsonObject(value) ? mapValues(value, (text) => differing(String(text))) : differing(String(value));
}

function decoyText(name: string, text: string): string {
  // Moving a line break changes the text but not the content, so template functions can still parse it.
  if (text.startsWith('-----BEGIN ')) return text.replace(/\n(.{63})(.)(\r?\n)/, '\n$1$3$2');
  if (name === 'shuffle') return text.replace(/^(.)(.*)$/su, '$2$1');
  if (name === 'uuidv4') return text.replace(/[\da-f]/g, (char) => (char === 'f' ? 'a' : nextCharacter(char)));
  const fixed = isHash({ name }) ? Math.max(text.length - 53, 0) : 0;
  // The punctuation in base64 and bcrypt is random too. If it stayed, it would look like the template's fixed text.
  const varying = name === 'randAscii' ? /./g : /[\p{L}\p{N}+/.]/gu;
  const vary = (char: string) => (/[A-Za-z0-9]/.test(char) ? nextCharacter(char) : 'x');
  return text.slice(0, fixed) + text.slice(fixed).replace(varying, vary);
}
