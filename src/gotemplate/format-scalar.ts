import { type ByteString, countRunes, decodeRunes, encodeRune, isValidRune, runeWidth, toBuffer } from './bytes.js';
import { checkBytes } from './limits.js';
import { binaryParts, formatExponent, formatFloat } from './numbers.js';
import { hex, quote, quoteRune } from './quote.js';
import { isPrintable } from './unicode.js';

/** One directive of a format, such as `%-8.2f`. */
export interface Directive {
  verb: ByteString;
  plus?: boolean;
  minus?: boolean;
  sharp?: boolean;
  space?: boolean;
  zero?: boolean;
  /** `%#v`. */
  goSyntax?: boolean;
  /** `%+v`. */
  fieldNames?: boolean;
  width?: number;
  precision?: number;
}

// Each function below returns nothing where the verb does not fit its type.

export function pad(text: ByteString, { width, minus, zero }: Directive, zeros = zero): ByteString {
  const missing = width ? width - countRunes(text) : 0;
  if (missing <= 0) return text;
  return minus ? text + ' '.repeat(missing) : (zeros ? '0' : ' ').repeat(missing) + text;
}

function signOf(negative: boolean, { plus, space }: Directive): string {
  return negative ? '-' : plus ? '+' : space ? ' ' : '';
}

export function formatString(text: ByteString, directive: Directive): ByteString | undefined {
  const { verb, sharp, precision } = directive;
  if (verb === 'x' || verb === 'X') return pad(hexDump(text.slice(0, precision), directive), directive);
  if (verb !== 's' && verb !== 'v' && verb !== 'q') return undefined;
  const shown = precision === undefined ? text : firstRunes(text, precision);
  if (verb !== 'q' && !directive.goSyntax) return pad(shown, directive);
  const isRaw = sharp && !/[^\t -_a-~\x80-\ufefe\uff00-\ufffc\ufffe\uffff]/.test(decodeRunes(shown));
  return pad(isRaw ? `\`${shown}\`` : quote(shown, directive.plus), directive);
}

function firstRunes(text: ByteString, count: number): ByteString {
  let end = 0;
  for (let seen = 0; seen < count && end < text.length; seen++) end += runeWidth(text, end);
  return text.slice(0, end);
}

function hexDump(bytes: ByteString, { verb, sharp, space }: Directive): string {
  checkBytes(bytes.length * (space ? 5 : 2));
  const prefix = sharp && bytes !== '' ? '0x' : '';
  const digits = toBuffer(bytes).toString('hex');
  const dump = prefix + (space ? digits.replace(/..(?!$)/g, `$& ${prefix}`) : digits);
  return verb === 'X' ? dump.toUpperCase() : dump;
}

const BASES: Record<string, number> = { v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 };

export function formatInteger(value: number | bigint, directive: Directive): ByteString | undefined {
  const { verb, sharp, precision, width } = directive;
  if (verb === 'c') return pad(encodeRune(Number(value)), directive);
  if (verb === 'q') return pad(quoteRune(Number(value), directive.plus ?? false), directive);
  if (verb === 'U') return pad(codePoint(value, directive), directive, false);
  const base = BASES[verb];
  if (base === undefined) return undefined;
  if (precision === 0 && value === 0) return pad('', directive, false);
  const sign = signOf(value < 0, directive);
  const length = precision ?? (directive.zero && !directive.minus && width ? width - sign.length : 0);
  let digits = (value < 0 ? -value : value).toString(base).padStart(length, '0');
  if (sharp && base === 8 && !digits.startsWith('0')) digits = `0${digits}`;
  if (sharp && (base === 2 || base === 16)) digits = (base === 2 ? '0b' : '0x') + digits;
  if (verb === 'O') digits = `0o${digits}`;
  return pad(sign + (verb === 'X' ? digits.toUpperCase() : digits), directive, false);
}

function codePoint(value: number | bigint, { sharp, precision = 0 }: Directive): ByteString {
  const digits = BigInt.asUintN(64, BigInt(value)).toString(16).toUpperCase();
  const rune = Number(value);
  const character = sharp && isValidRune(rune) && isPrintable(rune) ? ` '${encodeRune(rune)}'` : '';
  return `U+${digits.padStart(Math.max(precision, 4), '0')}${character}`;
}

export function formatReal(value: number, directive: Directive): ByteString | undefined {
  const { verb, width } = directive;
  if (!/^[vbeEfFgGxX]$/.test(verb)) return undefined;
  const sign = signOf(value < 0 || Object.is(value, -0), directive);
  if (Number.isNaN(value)) return pad(`${sign}NaN`, directive, false);
  if (!Number.isFinite(value)) return pad(`${sign || '+'}Inf`, directive, false);
  const lower = realDigits(Math.abs(value), directive);
  const digits = verb < 'a' ? lower.toUpperCase() : lower;
  if (directive.zero && !directive.minus && width) return sign + digits.padStart(width - sign.length, '0');
  return pad(sign + digits, directive);
}

function realDigits(magnitude: number, { verb, precision, sharp }: Directive): string {
  const form = verb === 'v' ? 'g' : verb.toLowerCase();
  if (form === 'b') {
    const { mantissa, exponent } = binaryParts(magnitude);
    return `${mantissa}p${exponent < 0 ? '' : '+'}${exponent}`;
  }
  const text =
    form === 'e' || form === 'f'
      ? formatFloat(magnitude, form, precision ?? 6)
      : form === 'g'
        ? formatFloat(magnitude, form, precision)
        : hexFloat(magnitude, precision);
  if (!sharp) return text;
  // The flag forces a point and, for %g and %x, keeps trailing zeros.
  const cut = text.search(form === 'x' ? /p|$/ : /e|$/);
  const mantissa = text.slice(0, cut);
  const present = mantissa === '0' ? 1 : mantissa.replace('.', '').replace(/^0+/, '').length;
  const zeros = form === 'g' || verb === 'x' ? Math.max((precision ?? 6) - present, 0) : 0;
  return `${mantissa}${mantissa.includes('.') ? '' : '.'}${'0'.repeat(zeros)}${text.slice(cut)}`;
}

function hexFloat(magnitude: number, precision: number | undefined): string {
  const parts = binaryParts(magnitude);
  const shift = 53 - parts.mantissa.toString(2).length;
  let mantissa = Number(parts.mantissa) * 2 ** shift;
  let exponent = magnitude === 0 ? 0 : parts.exponent + 52 - shift;
  if (precision !== undefined && precision < 13) {
    const unit = 16 ** (13 - precision);
    const rounded = Math.round(mantissa / unit);
    mantissa = (mantissa % unit === unit / 2 ? rounded - (rounded % 2) : rounded) * unit;
    if (mantissa === 2 ** 53) [mantissa, exponent] = [2 ** 52, exponent + 1];
  }
  const digits = hex(mantissa, 14);
  const fraction = digits
    .slice(1)
    .replace(/0+$/, '')
    .padEnd(precision ?? 0, '0');
  return `0x${digits[0]}${fraction && `.${fraction}`}p${formatExponent(exponent)}`;
}
