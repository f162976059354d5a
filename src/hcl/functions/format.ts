import { HclError } from '../errors.js';
import { checkSize } from '../limits.js';
import { asBigInteger, asBool, asNumber, asString } from '../values/convert.js';
import { encodeJson } from '../values/json.js';
import { magnitudeOf } from '../values/number.js';
import { formatNumber } from '../values/number-text.js';
import { isNumber, isSequence, NULL, type Value } from '../values/value.js';
import { charactersOf } from './characters.js';
import { anyValue, type Functions, stringList, variadic } from './define.js';

/** One placeholder, such as `%-8.2f`. */
interface Directive {
  flags: string;
  width: number;
  precision: number | undefined;
  verb: string;
}

const DIRECTIVE = /%%|%([-+ #0]*)([1-9]\d*)?(?:\.(\d*))?(?:\[([1-9]\d*)\])?(.?)/gs;
const BASES: Record<string, [base: number, prefix: string]> = {
  b: [2, '0b'],
  o: [8, '0'],
  d: [10, ''],
  x: [16, '0x'],
};

export const formatFunctions: Functions = {
  format: variadic([asString], { rest: anyValue }, (args, pattern) => format(pattern, args)),
  formatlist: variadic([asString], { rest: anyValue }, (args, pattern) => {
    const [length = 1, other] = new Set(args.filter(isSequence).map(({ items }) => items.length));
    if (other !== undefined) throw new HclError('the lists differ in length', 'give lists of the same length');
    let size = 0;
    const lines = Array.from({ length }, (_, index) => {
      const row = args.map((arg) => (isSequence(arg) ? (arg.items[index] ?? NULL) : arg));
      const line = format(pattern, row);
      size += line.length + pattern.length;
      checkSize(size);
      return line.normalize();
    });
    return stringList(lines);
  }),
};

function format(pattern: string, args: Value[]): string {
  let [position, highest, size] = [0, 0, 0];
  const text = pattern.replace(DIRECTIVE, (whole, flags, width, precision, index, verb) => {
    if (whole === '%%') return '%';
    position = index ? Number(index) : position + 1;
    highest = Math.max(highest, position);
    const arg = args[position - 1];
    if (arg === undefined)
      throw new HclError('a placeholder has no argument', 'add one, or write %% for a percent sign');
    const directive = {
      flags,
      verb,
      width: Number(width ?? 0),
      precision: precision === undefined ? undefined : Number(precision),
    };
    checkSize(directive.width + (directive.precision ?? 0));
    const part = formatOne(arg, directive);
    size += part.length;
    checkSize(size);
    return part;
  });
  if (highest < args.length) throw new HclError('an argument has no placeholder', 'remove it, or add one such as %s');
  return text;
}

function formatOne(value: Value, directive: Directive): string {
  const { flags, verb, precision } = directive;
  if (verb === 't') return String(asBool(value));
  if (/[bodxX]/.test(verb)) return formatInteger(asBigInteger(value), directive);
  if (/[eEfgG]/.test(verb)) {
    const style = verb === 'f' ? 'f' : /e/i.test(verb) ? 'e' : 'g';
    const text = formatNumber(asNumber(value), style, precision ?? (style === 'g' ? undefined : 6));
    const digits = text.replace(/^-/, '').replace('e', /[EG]/.test(verb) ? 'E' : 'e');
    return padNumber(signOf(text.startsWith('-'), flags), digits, directive, flags.includes('0'));
  }
  if (verb === 's' || verb === 'q') {
    const text = precision ? charactersOf(asString(value)).slice(0, precision).join('') : asString(value);
    return padText(verb === 'q' ? encodeJson(text) : text, directive);
  }
  if (verb !== 'v')
    throw new HclError('there is no such placeholder', 'use %s, %d, %f, %q, %t or %v, or %% for a percent sign');
  if (flags.includes('#')) return padText(encodeJson(value), directive);
  if (isNumber(value)) return padText(formatNumber(value, 'g'), directive);
  return padText(typeof value === 'string' ? value : encodeJson(value), directive);
}

function formatInteger(integer: bigint, directive: Directive): string {
  const { flags, verb, precision } = directive;
  if (integer === 0n && precision === 0) return '';
  const [base, prefix] = BASES[verb.toLowerCase()] ?? [10, ''];
  const lead = signOf(integer < 0n, flags) + (flags.includes('#') ? prefix : '');
  const digits = magnitudeOf(integer)
    .toString(base)
    .padStart(precision ?? 0, '0');
  const text = padNumber(
    lead,
    digits,
    directive,
    flags.includes('0') && !flags.includes('-') && precision === undefined,
  );
  return verb === 'X' ? text.toUpperCase() : text;
}

function signOf(isNegative: boolean, flags: string): string {
  return isNegative ? '-' : flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '';
}

function padNumber(lead: string, digits: string, { flags, width }: Directive, withZeros: boolean): string {
  if (withZeros) return lead + digits.padStart(width - lead.length, '0');
  return flags.includes('-') ? (lead + digits).padEnd(width) : (lead + digits).padStart(width);
}

function padText(text: string, { flags, width }: Directive): string {
  if (width === 0) return text;
  const padding = (flags.includes('0') ? '0' : ' ').repeat(Math.max(width - charactersOf(text).length, 0));
  return flags.includes('-') ? text + padding : padding + text;
}
