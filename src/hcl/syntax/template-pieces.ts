import { HclError } from '../errors.js';
import { type ParseExpression, parseLoop } from './loop.js';
import { NAME, type Scanner } from './scanner.js';
import type { Expression, Loop } from './tree.js';

/** A text never runs past the end of a line, which is why `~` strips no further than that. */
export type Piece = { offset: number } & (
  | { kind: 'text'; text: string }
  | { kind: 'insert' | 'if'; expression: Expression }
  | { kind: 'for'; loop: Loop }
  | { kind: 'else' | 'endif' | 'endfor' }
);

const OPENING = /[$%]\{~?/y;
const ESCAPED_OPENING = /\$\$\{|%%\{/y;
const QUOTED_TEXT = /[^"\\$%\r\n]+|[$%](?!\{)/y;
const HEREDOC_TEXT = /[^$%\n]+|[$%](?!\{)|\n/y;
const ESCAPE = /\\(?:[nrt"\\]|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y;
const ESCAPED: Record<string, string> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };
const NESTING: Partial<Record<Piece['kind'], number>> = { if: 1, for: 1, endif: -1, endfor: -1 };
const WHOLE_LINE = /[^\n]*/y;

/** The pieces of a string, from after its opening quote. */
export function readQuoted(scanner: Scanner, parseExpression: ParseExpression): Piece[] {
  const start = scanner.offset - 1;
  const pieces = new Pieces(scanner, parseExpression);
  while (!scanner.match(/"/y)) {
    if (pieces.read(() => scanner.match(QUOTED_TEXT) ?? readEscape(scanner))) continue;
    const hint = 'close it with a quote on the same line, or write several lines as a <<EOT heredoc';
    throw new HclError('this string is never closed', hint).at(start);
  }
  return pieces.all;
}

/** The pieces of a heredoc, from after its opening, such as `<<-EOT` and a line break. */
export function readHeredoc(scanner: Scanner, opening: string, parseExpression: ParseExpression): Piece[] {
  const start = scanner.offset - opening.length;
  const marker = opening.replace(/^<<-?/, '').trim();
  const pieces = new Pieces(scanner, parseExpression);
  for (;;) {
    const lineStart = scanner.offset;
    if (scanner.text[lineStart - 1] === '\n' && scanner.match(WHOLE_LINE)?.trim() === marker) break;
    scanner.offset = lineStart;
    if (pieces.read(() => scanner.match(HEREDOC_TEXT))) continue;
    throw new HclError('this heredoc is never closed', 'repeat its marker alone on a line').at(start);
  }
  if (opening.startsWith('<<-')) removeIndentation(pieces.all);
  return pieces.all;
}

class Pieces {
  readonly all: Piece[] = [];
  #stripsNext = false;
  /** The pieces are flat, but the tree that they become is this much deeper here. */
  #openDirectives = 0;

  constructor(
    private readonly scanner: Scanner,
    private readonly parseExpression: ParseExpression,
  ) {}

  /** Reads one piece, and says whether there was one. */
  read(readRun: () => string | undefined): boolean {
    const { offset } = this.scanner;
    const opening = this.scanner.match(OPENING);
    if (opening === undefined) {
      const text = this.#readText(readRun);
      this.all.push({ kind: 'text', text: this.#stripsNext ? text.trimStart() : text, offset });
      this.#stripsNext = false;
      return this.scanner.offset > offset;
    }
    const last = this.all.at(-1);
    if (opening.endsWith('~') && last?.kind === 'text') last.text = last.text.trimEnd();
    const { scanner } = this;
    scanner.withLines('ignored', () => {
      const piece = scanner.nested(() => this.#readMarked(opening, offset), this.#openDirectives);
      this.all.push(piece);
      this.#openDirectives = Math.max(this.#openDirectives + (NESTING[piece.kind] ?? 0), 0);
      this.#stripsNext = scanner.take('~}');
      if (!this.#stripsNext) scanner.expect('}', `close the ${opening}, or write ${opening[0]}${opening} for text`);
    });
    return true;
  }

  #readText(readRun: () => string | undefined): string {
    const { scanner } = this;
    let text = '';
    for (;;) {
      const run = scanner.match(ESCAPED_OPENING)?.slice(1) ?? readRun();
      if (run === undefined) return text;
      text += run;
      if (scanner.text[scanner.offset - 1] === '\n') return text;
    }
  }

  #readMarked(opening: string, offset: number): Piece {
    const { scanner, parseExpression } = this;
    if (opening.startsWith('$')) return { kind: 'insert', expression: parseExpression(scanner), offset };
    const kind = scanner.token(NAME);
    if (kind === 'if') return { kind, expression: parseExpression(scanner), offset };
    if (kind === 'for') return { kind, loop: parseLoop(scanner, parseExpression), offset };
    if (kind === 'else' || kind === 'endif' || kind === 'endfor') return { kind, offset };
    throw new HclError('%{ must be followed by if, else, endif, for or endfor', 'write %%{ for text').at(offset);
  }
}

function readEscape(scanner: Scanner): string | undefined {
  const { offset } = scanner;
  if (scanner.text[offset] !== '\\') return undefined;
  const written = scanner.match(ESCAPE) ?? '';
  if (written.length === 2) return ESCAPED[written.charAt(1)];
  const code = Number.parseInt(written.slice(2), 16);
  if (code < 0xd800 || (code > 0xdfff && code <= 0x10ffff)) return String.fromCodePoint(code);
  throw new HclError('this backslash starts no valid escape', 'write \\\\ for a backslash').at(offset);
}

/** Takes from each line the indentation that all have. Blank lines neither count nor change. */
function removeIndentation(pieces: Piece[]): void {
  const endsLine = (piece: Piece | undefined) => !piece || (piece.kind === 'text' && piece.text.endsWith('\n'));
  const isBlank = (piece: Piece) => piece.kind === 'text' && endsLine(piece) && piece.text.trim() === '';
  const starts = pieces.filter((piece, index) => endsLine(pieces[index - 1]) && !isBlank(piece));
  const indentOf = (piece: Piece) => (piece.kind === 'text' ? piece.text.length - piece.text.trimStart().length : 0);
  const shared = starts.reduce((least, piece) => Math.min(least, indentOf(piece)), Infinity);
  for (const piece of starts) if (piece.kind === 'text') piece.text = piece.text.slice(shared);
}
