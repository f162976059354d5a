import { type ByteString, encodeRune } from '../bytes.js';
import { type FunctionTable, fn } from '../functions.js';
import { checkItems } from '../limits.js';
import { Output } from '../output.js';
import { asText, lowerCharacter, SPACE, titleCharacter, toLower, toUpper, upperCharacter } from '../unicode.js';

/** These functions split a text into many pieces, which takes many times the memory of the text itself. */
function editor(edit: (text: string) => string) {
  return fn(['string'], (bytes) => {
    checkItems(bytes.length);
    return asText(bytes, edit);
  });
}

function lazyPattern(source: string): () => RegExp {
  let pattern: RegExp | undefined;
  return () => (pattern ??= new RegExp(source, 'gsu'));
}

const CONNECTOR = String.raw`\-_${SPACE}`;
/** Letters, except Han characters. */
const LETTER = String.raw`(?![\u3400-\u4d85\u4e00-\u9fcc\u{20000}-\u{2b81d}])\p{L}`;
const SMALL = String.raw`(?!\p{Lu})${LETTER}`;

const titleStart = lazyPattern(String.raw`(?<=^|[\0-/:-@[-^\x60{-\x7f${SPACE}]).`);
const wordStart = lazyPattern(`(?<![^${SPACE}])[^${SPACE}]`);
const connector = lazyPattern(`[${CONNECTOR}]`);
const connectedWord = lazyPattern(`(?<![${CONNECTOR}])([${CONNECTOR}]*)([^${CONNECTOR}])([^${CONNECTOR}]*)`);
const casePiece = lazyPattern(
  [
    `(?<gap>[${CONNECTOR}]+)`,
    String.raw`(?<mark>\p{P}+)`,
    String.raw`(?<capital>\p{Lu}+(?=\p{Lu}${SMALL})|\p{Lu}(?:\p{Lu}+|(?:${SMALL})*))`,
    `(?<small>(?:${SMALL})+)`,
    String.raw`(?<number>\p{N}+)`,
    String.raw`(?:(?!${LETTER})[^${CONNECTOR}\p{N}\p{P}])+`,
  ].join('|'),
);

function swapCase(text: string): string {
  const startsWord = new RegExp(`^[${SPACE}]?$`);
  let previous = '';
  return text.replace(/./gsu, (character) => {
    const raise = startsWord.test(previous) ? titleCharacter : upperCharacter;
    previous = character;
    if (/[\p{Lu}\p{Lt}]/u.test(character)) return lowerCharacter(character);
    return /\p{Ll}/u.test(character) ? raise(character) : character;
  });
}

/**
 * Turns `some_HTTP_thing` into `SomeHttpThing`. If several separators stand between two words, only the last is
 * removed.
 */
function pascalCase(text: string): string {
  const joined = text.replace(connectedWord(), (_all, gap: string, first: string, rest: string, offset: number) => {
    const tail = /\p{Lu}/u.test(first) ? rest.replace(/^\p{Lu}+/u, lowerAll) : rest;
    return (offset === 0 ? gap : gap.slice(0, -1)) + upperCharacter(first) + tail;
  });
  // Sprig doubles the last character of a text that is all connectors.
  return text.replace(connector(), '') === '' ? text + text.slice(-1) : joined;
}

function lowerAll(text: string): string {
  return text.replace(/./gsu, lowerCharacter);
}

/** `HTTPServer2xx` to `http_server_2xx`. */
function delimitedCase(text: string, delimiter: string): string {
  const pieces = [...text.matchAll(casePiece())].map(({ 0: piece, groups = {} }) => ({
    piece,
    kind: Object.keys(groups).find((name) => groups[name] !== undefined),
  }));
  let result = '';
  // A number and the small letters after it make one word, as in `2xx`.
  let isInNumberWord = false;
  for (const [index, { piece, kind }] of pieces.entries()) {
    const before = pieces[index - 1];
    const isWord = kind !== 'gap' && kind !== 'mark';
    const followsWord = before !== undefined && before.kind !== 'gap' && before.kind !== 'mark';
    const continues: boolean = isInNumberWord && (kind === 'small' || kind === 'number');
    const isSuffix = kind === 'number' && followsWord && pieces[index + 1]?.kind !== 'small';
    if (isWord && followsWord && !continues && !isSuffix) result += delimiter;
    isInNumberWord = continues || kind === 'number';
    result += kind === 'gap' ? delimiter.repeat(piece.length) : kind === 'capital' ? lowerAll(piece) : piece;
  }
  return result;
}

function abbreviate(text: ByteString, offset: number, width: number): ByteString {
  if (text.length <= width) return text;
  const room = width - 3;
  const start = Math.min(offset, text.length - room);
  if (start <= 4) return `${text.slice(0, room)}...`;
  return `...${abbreviate(text.slice(start), 0, room)}`;
}

function wrap(text: ByteString, columns: number, newline: ByteString, breaksWords: boolean): ByteString {
  const width = Math.max(columns, 1);
  const output = new Output();
  let start = 0;
  while (text.length - start > width) {
    const lastSpace = text.slice(start, start + width + 1).lastIndexOf(' ');
    if (text[start] === ' ') {
      start++;
    } else {
      const end = lastSpace >= 0 ? start + lastSpace : breaksWords ? start + width : text.indexOf(' ', start + width);
      if (end < 0) break;
      output.write(text.slice(start, end) + newline);
      start = text[end] === ' ' ? end + 1 : end;
    }
  }
  output.write(text.slice(start));
  return output.text();
}

/** Sprig takes each byte for a character in `nospace` and `initials`, which garbles all but ASCII. */
function widenBytes(bytes: ByteString): ByteString {
  return bytes.replace(/[\x80-\xff]/g, (byte) => encodeRune(byte.charCodeAt(0)));
}

function wordsOfBytes(bytes: ByteString): ByteString[] {
  checkItems(bytes.length);
  return bytes.split(/[\t-\r \x85\xa0]/);
}

export const wordFunctions: FunctionTable = {
  upper: fn(['string'], toUpper),
  lower: fn(['string'], toLower),
  title: editor((text) => text.replace(titleStart(), titleCharacter)),
  untitle: editor((text) => text.replace(wordStart(), lowerCharacter)),
  swapcase: editor(swapCase),
  camelcase: editor(pascalCase),
  snakecase: editor((text) => delimitedCase(text, '_')),
  kebabcase: editor((text) => delimitedCase(text, '-')),
  nospace: fn(['string'], (text) => {
    const words = wordsOfBytes(text);
    return words.length === 1 ? text : widenBytes(words.join(''));
  }),
  initials: fn(['string'], (text) => widenBytes(Array.from(wordsOfBytes(text), (word) => word.charAt(0)).join(''))),
  abbrev: fn(['int', 'string'], (width, text) => (width < 4 ? text : abbreviate(text, 0, width))),
  abbrevboth: fn(['int', 'int', 'string'], (offset, width, text) => {
    return width < (offset > 0 ? 7 : 4) ? text : abbreviate(text, offset, width);
  }),
  wrap: fn(['int', 'string'], (width, text) => wrap(text, width, '\n', false)),
  wrapWith: fn(['int', 'string', 'string'], (width, newline, text) => wrap(text, width, newline || '\n', true)),
};
