import { type ByteString, encodeRune, isValidRune, runeAt, runeWidth } from './bytes.js';
import { isInt64, parseFloat64, parseInteger } from './numbers.js';
import { Char, type Scanner } from './scanner.js';
import type { Operand } from './syntax.js';
import { Complex, Float, int, type Value } from './values.js';

const ESCAPE = /\\(?:x([\da-fA-F]{2})|([0-3][0-7]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(.))/gs;
const SIMPLE_ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const NUMBER =
  /[+-]?(?:0[xX][\da-fA-F_]*(?:\.[\da-fA-F_]*)?(?:[pP][+-]?[\d_]*)?|0[oObB][\d_.]*|[\d_]*(?:\.[\d_]*)?(?:[eE][+-]?[\d_]*)?)i?/y;

export function readString(scanner: Scanner): ByteString {
  const { at } = scanner;
  const isRaw = scanner.peek() === Char.backquote;
  const text = scanner.quoted();
  if (isRaw) return text.replaceAll('\r', '');
  return text.includes('\\') ? resolveEscapes(text, '"', () => scanner.fail('invalid escape in string', at)) : text;
}

export function readCharacter(scanner: Scanner): number {
  const { at } = scanner;
  const fail = () => scanner.fail('malformed character constant', at);
  const bytes = resolveEscapes(scanner.quoted(), "'", fail);
  if (bytes.length === 1) return bytes.charCodeAt(0);
  return runeWidth(bytes, 0) === bytes.length ? runeAt(bytes, 0) : fail();
}

function resolveEscapes(text: ByteString, quote: string, fail: () => never): ByteString {
  return text.replace(ESCAPE, (_all, hex?: string, octal?: string, short?: string, long?: string, other?: string) => {
    if (hex) return String.fromCharCode(Number.parseInt(hex, 16));
    if (octal) return String.fromCharCode(Number.parseInt(octal, 8));
    if (other) return other === quote || other === '\\' ? other : (SIMPLE_ESCAPES[other] ?? fail());
    const rune = Number.parseInt(short ?? long ?? '', 16);
    return isValidRune(rune) ? encodeRune(rune) : fail();
  });
}

export function readNumber(scanner: Scanner): Operand {
  const { at } = scanner;
  const text = scanner.match(NUMBER);
  const fail = () => scanner.fail(`bad number syntax: ${text}`, at);
  const constant = (value: Value): Operand => ({ kind: 'constant', at, value });
  if (scanner.peek() === Char.plus || scanner.peek() === Char.minus) {
    const imaginary = scanner.match(NUMBER);
    if (!imaginary.endsWith('i')) fail();
    return constant(new Complex(parseFloat64(text) ?? fail(), parseFloat64(imaginary.slice(0, -1)) ?? fail()));
  }
  if (text.endsWith('i')) return constant(new Complex(0, parseFloat64(text.slice(0, -1)) ?? fail()));
  const whole = parseInteger(text, 0);
  // Go takes the `e` of a signed hexadecimal number for an exponent, and makes it a float.
  const looksFractional = /[.eEpP]/.test(text) && !/^0[xX][^pP]*$/.test(text);
  if (whole === undefined) return looksFractional ? constant(new Float(parseFloat64(text) ?? fail())) : fail();
  if (isInt64(whole)) return constant(looksFractional ? new Float(Number(whole)) : int(whole));
  return whole < 2n ** 64n && /^\d/.test(text) ? { kind: 'overflow', at } : fail();
}
