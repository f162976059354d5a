// Nearly all values files and manifests are one document of indented maps and lists, with no anchors or tags. Reading
// those line by line takes half the time of the full parser. At anything else, a fault included, this reader
// gives up and the full one starts over, so it may know less than that one but must never disagree with it.
import { foldLines, readBlockScalar } from './quick-strings.js';
import type { ReadOptions } from './read-options.js';
import { resolveScalar } from './scalar.js';

type Dialect = Pick<ReadOptions, 'version' | 'convert'>;

const UNUSUAL_CHARACTER = /[^\t\n -~\xa0-\u2027\u202a-\udfff\uf900-\ufefe\uff00-\ufffd]/;
const LONE_SURROGATE = /\p{Surrogate}/u;
const OPENING_MARKER = /--- *\n/y;
const KEY = /(?:(?!\.\.\.)[\w./$][^\s:]*|"[^"\\\n]*"|'[^'\n]*'):(?=[ \n])/y;
const BLOCK_HEADER = /([|>])([-+]?) *\n/y;
/** The part of an unquoted scalar that stands on one line. It stops before a comment or a colon that ends a key. */
const PLAIN_LINE = /(?:[^ \t\n:]+|:(?![ \t\n])| +(?![ \t\n#:]))+/y;
const PLAIN_START = /[^-?:,[\]{}#&*!|>'"%@`\s]|-\S/y;
const SINGLE_QUOTED = /'[^']*(?:''[^']*)*'/y;
/** With no escapes but those that JSON has too. */
const DOUBLE_QUOTED = /"[^"\\\t]*(?:\\["\\nrt][^"\\\t]*)*"/y;
const FLOW_PLAIN = /-?[\w./][\w./-]*(?= *[,\]}])/y;
const FLOW_KEY = /[\w/][\w./-]*:(?= )|"[^"\\\n]*":/y;
const LINE_END = /(?: +#.*| *)\n/y;
/** Far below the full reader's limit, which is then the only one. */
const MAX_DEPTH = 100;
const SPACE = 0x20;
const GIVE_UP = Symbol('give up');

/** The map or list that is the text's only document, or `undefined` if the full reader is needed. */
export function readQuickly(text: string, dialect: Dialect): unknown {
  if (UNUSUAL_CHARACTER.test(text) || LONE_SURROGATE.test(text)) return undefined;
  try {
    return new QuickReader(text, dialect).document();
  } catch (error) {
    // A RangeError is a pattern that ran out of stack on a scalar of many megabytes.
    if (error === GIVE_UP || error instanceof RangeError) return undefined;
    throw error;
  }
}

class QuickReader {
  private readonly text: string;
  private readonly lacksLastBreak: boolean;
  private readonly dialect: Dialect;
  private at = 0;
  /** The column at which the next key or dash stands; -1 at the end. */
  private indent = -1;
  private depth = 0;

  constructor(text: string, dialect: Dialect) {
    this.lacksLastBreak = !text.endsWith('\n');
    this.text = this.lacksLastBreak ? `${text}\n` : text;
    this.dialect = dialect;
  }

  document(): unknown {
    this.skipToContent();
    if (this.indent === 0 && this.take(OPENING_MARKER)) this.skipToContent();
    const root = this.collection();
    return this.indent === -1 ? root : undefined;
  }

  private collection(): unknown {
    if (++this.depth > MAX_DEPTH) throw GIVE_UP;
    const collection = this.isAtDash() ? this.list() : this.sees(KEY) ? this.map() : undefined;
    this.depth--;
    return collection;
  }

  private map(): Record<string, unknown> {
    const { indent } = this;
    const map: Record<string, unknown> = {};
    while (this.indent === indent) {
      const key = this.key(KEY, map);
      if (!this.take(LINE_END)) {
        this.skipSpaces();
        map[key] = this.leaf(indent);
        continue;
      }
      this.skipToContent();
      // A list may be indented no further than its key.
      const hasValue = this.indent > indent || (this.indent === indent && this.isAtDash());
      map[key] = hasValue ? (this.collection() ?? this.leaf(indent)) : null;
    }
    if (this.indent > indent) throw GIVE_UP;
    return map;
  }

  private list(): unknown[] {
    const { indent } = this;
    const list: unknown[] = [];
    while (this.indent === indent && this.isAtDash()) {
      const dash = this.at++;
      if (this.take(LINE_END)) {
        this.skipToContent();
        if (this.indent <= indent) throw GIVE_UP;
      } else {
        this.skipSpaces();
        this.indent += this.at - dash;
      }
      list.push(this.collection() ?? this.leaf(indent));
    }
    if (this.indent > indent) throw GIVE_UP;
    return list;
  }

  private key(pattern: RegExp, map: object): string {
    const written = this.expect(pattern).slice(0, -1);
    const isQuoted = written[0] === '"' || written[0] === "'";
    const key = isQuoted ? written.slice(1, -1) : written;
    const { version } = this.dialect;
    const isSpecial = key === '__proto__' || key === '<<' || key === '[object Object]';
    if (isSpecial || (version === 3 ? Object.hasOwn(map, key) : !isQuoted && resolveScalar(key, 2) !== key)) {
      throw GIVE_UP;
    }
    return key;
  }

  /** A value that is no indented map or list. Its further lines are indented more than `parent`. */
  private leaf(parent: number): unknown {
    const first = this.text[this.at];
    let value: unknown;
    if (first === '|' || first === '>') value = this.block(parent);
    else if (this.sees(PLAIN_START)) return this.plain(parent);
    else {
      value = first === '[' || first === '{' ? this.flow() : this.quoted(parent);
      this.expect(LINE_END);
    }
    this.skipToContent();
    return value;
  }

  private plain(parent: number): unknown {
    const start = this.at;
    let end: number;
    do {
      this.expect(PLAIN_LINE);
      end = this.at;
      this.expect(LINE_END);
      this.skipToContent();
      if (this.indent > parent && this.text.slice(end, this.at).includes('#')) throw GIVE_UP;
    } while (this.indent > parent);
    return this.resolve(foldLines(this.text.slice(start, end), parent) ?? this.giveUp());
  }

  private quoted(parent: number): string {
    const isSingle = this.text[this.at] === "'";
    const inner = this.expect(isSingle ? SINGLE_QUOTED : DOUBLE_QUOTED).slice(1, -1);
    const folded = foldLines(inner, parent) ?? this.giveUp();
    if (isSingle) return folded.replaceAll("''", "'");
    return folded.includes('\\') ? JSON.parse(`"${folded.replaceAll('\n', '\\n')}"`) : folded;
  }

  private block(parent: number): string {
    const [style = '', chomping = ''] = this.expect(BLOCK_HEADER).trim();
    const { value, end } = readBlockScalar(this.text, this.at, { style, chomping, parent }) ?? this.giveUp();
    if (end === this.text.length && this.lacksLastBreak) throw GIVE_UP;
    this.at = end;
    return value;
  }

  /** Brackets or braces, and what they hold, on one line. */
  private flow(): unknown {
    const first = this.text[this.at];
    if (first === '"' || first === "'") return this.quoted(Number.POSITIVE_INFINITY);
    if (first !== '[' && first !== '{') return this.resolve(this.expect(FLOW_PLAIN));
    if (++this.depth > MAX_DEPTH) throw GIVE_UP;
    const closing = first === '[' ? ']' : '}';
    const collection: unknown[] | Record<string, unknown> = first === '[' ? [] : {};
    do {
      this.at++;
      if (this.skipSpaces() === closing) break;
      if (Array.isArray(collection)) collection.push(this.flow());
      else {
        const key = this.key(FLOW_KEY, collection);
        this.skipSpaces();
        collection[key] = this.flow();
      }
    } while (this.skipSpaces() === ',');
    if (this.text[this.at++] !== closing) throw GIVE_UP;
    this.depth--;
    return collection;
  }

  private resolve(text: string): unknown {
    const value = resolveScalar(text, this.dialect.version);
    const converted = typeof value === 'string' ? value : this.dialect.convert(value, text);
    return converted === undefined ? this.giveUp() : converted;
  }

  /** From the start of a line to the first character of the next line that is neither blank nor a comment. */
  private skipToContent(): void {
    const { text } = this;
    while (this.at < text.length) {
      const lineStart = this.at;
      const first = this.skipSpaces();
      if (first !== '#' && first !== '\n') {
        this.indent = this.at - lineStart;
        return;
      }
      this.at = text.indexOf('\n', this.at) + 1;
    }
    this.indent = -1;
  }

  /** Gives the character after them. */
  private skipSpaces(): string | undefined {
    const { text } = this;
    let { at } = this;
    while (text.charCodeAt(at) === SPACE) at++;
    this.at = at;
    return text[at];
  }

  private isAtDash(): boolean {
    const { text, at } = this;
    return text[at] === '-' && (text[at + 1] === ' ' || text[at + 1] === '\n');
  }

  private sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.text);
  }

  private take(pattern: RegExp): boolean {
    if (!this.sees(pattern)) return false;
    this.at = pattern.lastIndex;
    return true;
  }

  private expect(pattern: RegExp): string {
    const start = this.at;
    return this.take(pattern) ? this.text.slice(start, this.at) : this.giveUp();
  }

  private giveUp(): never {
    throw GIVE_UP;
  }
}
