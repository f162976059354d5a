import { type ByteString, encodeRune, runeAt, runeWidth } from './bytes.js';
import type { Directive } from './format-scalar.js';
import { formatValue } from './format-value.js';
import { checkBytes } from './limits.js';
import { formatFloat } from './numbers.js';
import { Float, Integer, typeOf, type Value } from './values.js';

const PLAIN: Directive = { verb: 'v' };
const LARGEST_WIDTH = 1e6;

/** As `%v`. */
export function show(value: Value): ByteString {
  if (typeof value === 'string') return value;
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  return value instanceof Float ? formatFloat(value.value, 'g') : formatValue(value, PLAIN);
}

/** As an action prints it. */
export function showInAction(value: Value | undefined): ByteString {
  if (value === undefined || value === null) return '<no value>';
  return typeof value === 'object' && 'fields' in value ? formatValue(value, PLAIN, 1) : show(value);
}

/** Joins pieces one by one, so that it stops at the size limit before all of them are computed. */
export function joinWith<T>(items: readonly T[], separator: ByteString, toPiece: (item: T) => ByteString): ByteString {
  let size = -separator.length;
  const pieces = items.map((item) => {
    const piece = toPiece(item);
    size += piece.length + separator.length;
    checkBytes(size);
    return piece;
  });
  return pieces.join(separator);
}

/** As Go's `Sprint`: a space goes only between two operands that are not strings. */
export function sprint(values: readonly Value[]): ByteString {
  let text = '';
  let previous: Value = '';
  for (const value of values) {
    text += typeof value === 'string' || typeof previous === 'string' ? show(value) : ` ${show(value)}`;
    checkBytes(text.length);
    previous = value;
  }
  return text;
}

/** As Go's `Sprintf`, which writes errors such as `%!d(string=a)` into the result. */
export function sprintf(format: ByteString, values: readonly Value[]): ByteString {
  return new Formatter(format, values).run();
}

class Formatter {
  private text = '';
  private at = 0;
  private next = 0;
  private isReordered = false;
  private hasBadIndex = false;

  constructor(
    private readonly format: ByteString,
    private readonly values: readonly Value[],
  ) {}

  run(): ByteString {
    const { format, values } = this;
    for (let percent = format.indexOf('%'); percent >= 0; percent = format.indexOf('%', this.at)) {
      this.text += format.slice(this.at, percent);
      this.at = percent + 1;
      const value = values[this.next];
      if (typeof value === 'string' && format[this.at] === 's') {
        this.text += value;
        this.at++;
        this.next++;
      } else {
        this.directive();
      }
      checkBytes(this.text.length);
    }
    this.text += format.slice(this.at);
    if (this.isReordered || this.next >= values.length) return this.text;
    const describe = (value: Value) => (value === null ? '<nil>' : `${typeOf(value)}=${show(value)}`);
    return `${this.text}%!(EXTRA ${joinWith(values.slice(this.next), ', ', describe)})`;
  }

  private directive(): void {
    const { format } = this;
    this.hasBadIndex = false;
    const directive = this.flags();
    let isIndexed = this.index();
    if (this.take('*')) {
      const width = this.numberArgument();
      if (width === undefined) this.text += '%!(BADWIDTH)';
      else Object.assign(directive, { width: Math.abs(width) }, width < 0 && { minus: true, zero: false });
      isIndexed = false;
    } else {
      directive.width = this.number();
      if (isIndexed && directive.width !== undefined) this.hasBadIndex = true;
    }
    if (this.at + 1 < format.length && this.take('.')) {
      if (isIndexed) this.hasBadIndex = true;
      isIndexed = this.index();
      if (this.take('*')) {
        const precision = this.numberArgument() ?? -1;
        if (precision < 0) this.text += '%!(BADPREC)';
        else directive.precision = precision;
        isIndexed = false;
      } else {
        directive.precision = this.number() ?? 0;
      }
    }
    if (!isIndexed) this.index();
    this.text += this.verb(directive);
  }

  private verb(directive: Directive): ByteString {
    if (this.at >= this.format.length) return '%!(NOVERB)';
    const verb = encodeRune(runeAt(this.format, this.at));
    this.at += runeWidth(this.format, this.at);
    if (verb === '%') return '%';
    if (this.hasBadIndex) return `%!${verb}(BADINDEX)`;
    const value = this.values[this.next];
    if (value === undefined) return `%!${verb}(MISSING)`;
    this.next++;
    directive.verb = verb;
    if (verb !== 'v' && verb !== 'w') return formatValue(value, directive);
    const { sharp, plus } = directive;
    return formatValue(value, { ...directive, goSyntax: sharp, fieldNames: plus, sharp: false, plus: false });
  }

  private take(character: string): boolean {
    if (this.format[this.at] !== character) return false;
    this.at++;
    return true;
  }

  private flags(): Directive {
    const directive: Directive = { verb: '' };
    for (;;) {
      if (this.take('#')) directive.sharp = true;
      else if (this.take('0')) directive.zero = true;
      else if (this.take('+')) directive.plus = true;
      else if (this.take('-')) directive.minus = true;
      else if (this.take(' ')) directive.space = true;
      else return directive;
    }
  }

  private number(): number | undefined {
    let number: number | undefined;
    for (; /\d/.test(this.format.charAt(this.at)); this.at++) {
      if (number !== undefined && number > LARGEST_WIDTH) {
        // Go gives up on the rest of the format.
        this.at = this.format.length;
        return undefined;
      }
      number = (number ?? 0) * 10 + Number(this.format[this.at]);
    }
    return number;
  }

  private numberArgument(): number | undefined {
    if (this.next >= this.values.length) return undefined;
    const value = this.values[this.next++];
    const number = value instanceof Integer ? value.value : value;
    return typeof number === 'number' && Math.abs(number) <= LARGEST_WIDTH ? number : undefined;
  }

  /** Reads `[n]`, and says whether that was well formed. */
  private index(): boolean {
    if (this.format[this.at] !== '[') return false;
    this.isReordered = true;
    const close = this.at + 2 < this.format.length ? this.format.indexOf(']', this.at) : -1;
    const digits = close < 0 ? '' : this.format.slice(this.at + 1, close);
    this.at = Math.max(close, this.at) + 1;
    const isNumber = /^\d{1,7}$/.test(digits);
    if (isNumber && Number(digits) >= 1 && Number(digits) <= this.values.length) this.next = Number(digits) - 1;
    else this.hasBadIndex = true;
    return isNumber;
  }
}
