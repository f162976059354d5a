import { type ByteString, decodeRunes, fromText, isAscii } from './bytes.js';
import { CallError } from './errors.js';
import { WalkBudget } from './limits.js';
import { quoteRune } from './quote.js';
import { Float, type GoList, type GoMap, type Value } from './values.js';

/**
 * As Go's `json.Unmarshal` into an `interface {}`. The messages are Go's too, since Helm's `fromJson` hands them to
 * the template, and so into manifests.
 */
export function decodeJson(bytes: ByteString): Value {
  return new Decoder(bytes).document();
}

class Decoder {
  private at = 0;
  private readonly budget = new WalkBudget();
  private outOfRange: string | undefined;

  constructor(private readonly bytes: ByteString) {}

  document(): Value {
    const value = this.value(0);
    if (this.next() !== '') this.fail('after top-level value');
    if (this.outOfRange) {
      throw new CallError(`json: cannot unmarshal number ${this.outOfRange} into Go value of type float64`);
    }
    return value;
  }

  /** Inside a token, Go reads the end of the input as a space. */
  private fail(where: string, isInToken = false): never {
    const atEnd = this.at >= this.bytes.length;
    if (atEnd && !isInToken) throw new CallError('unexpected end of JSON input');
    const character = decodeRunes(quoteRune(atEnd ? 0x20 : this.bytes.charCodeAt(this.at), false));
    throw new CallError(`invalid character ${character} ${where}`);
  }

  /** The next character that is not white space. */
  private next(): string {
    for (; ; this.at++) {
      const character = this.bytes.charAt(this.at);
      if (character !== ' ' && character !== '\n' && character !== '\t' && character !== '\r') return character;
    }
  }

  private take(character: string): boolean {
    if (this.next() !== character) return false;
    this.at++;
    return true;
  }

  private skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.bytes)) return false;
    this.at = pattern.lastIndex;
    return true;
  }

  private value(depth: number): Value {
    this.budget.visit(depth, null);
    if (this.take('"')) return this.string();
    if (this.take('{')) return this.object(depth);
    if (this.take('[')) return this.array(depth);
    const first = this.next();
    if (first === 't' || first === 'f') return this.literal(first === 't');
    if (first === 'n') return this.literal(null);
    return /[-\d]/.test(first) ? this.number() : this.fail('looking for beginning of value');
  }

  private object(depth: number): GoMap {
    const map: GoMap = new Map();
    if (this.take('}')) return map;
    do {
      if (!this.take('"')) this.fail('looking for beginning of object key string');
      const key = this.string();
      if (!this.take(':')) this.fail('after object key');
      map.set(key, this.value(depth + 1));
    } while (this.take(','));
    return this.take('}') ? map : this.fail('after object key:value pair');
  }

  private array(depth: number): GoList {
    const list: GoList = [];
    if (this.take(']')) return list;
    do list.push(this.value(depth + 1));
    while (this.take(','));
    return this.take(']') ? list : this.fail('after array element');
  }

  private literal(value: boolean | null): Value {
    for (const expected of String(value)) {
      if (this.bytes[this.at] !== expected) this.fail(`in literal ${value} (expecting '${expected}')`, true);
      this.at++;
    }
    return value;
  }

  private number(): Float {
    const start = this.at;
    this.skip(/-/y);
    if (!this.skip(/0|[1-9]\d*/y)) this.fail('in numeric literal', true);
    if (this.skip(/\./y) && !this.skip(/\d+/y)) this.fail('after decimal point in numeric literal', true);
    if (this.skip(/[eE][+-]?/y) && !this.skip(/\d+/y)) this.fail('in exponent of numeric literal', true);
    const text = this.bytes.slice(start, this.at);
    if (!Number.isFinite(Number(text))) this.outOfRange ??= text;
    return new Float(Number(text));
  }

  private string(): ByteString {
    const start = this.at;
    let hasEscapes = false;
    for (this.skip(/[ !#-[\]-\xff]+/y); this.bytes[this.at] !== '"'; this.skip(/[ !#-[\]-\xff]+/y)) {
      if (!this.skip(/\\/y)) this.fail('in string literal');
      hasEscapes = true;
      if (this.skip(/["\\/bfnrt]|u[\da-fA-F]{4}/y)) continue;
      this.fail(this.skip(/u[\da-fA-F]*/y) ? 'in \\u hexadecimal character escape' : 'in string escape code', true);
    }
    const raw = this.bytes.slice(start, this.at++);
    return !hasEscapes && isAscii(raw) ? raw : fromText(JSON.parse(`"${decodeRunes(raw)}"`));
  }
}
