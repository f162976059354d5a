import type { GoYamlVersion } from './scalar.js';
import { escapeString, LINE_BREAK, type StringStyle } from './string-style.js';

/** Where a string is written. */
interface Place {
  /** The column of its first character. */
  column: number;
  /** The indentation of its further lines. */
  indent: number;
  /** Lines are folded at the first space past this column. */
  width: number;
  version: GoYamlVersion;
}

/** A run of text that follows a line break. */
const AFTER_BREAK = /(?<=[\n\u2028\u2029])(?=[^\n\u2028\u2029])/g;

export function writeString(text: string, style: StringStyle, place: Place): string {
  switch (style) {
    case 'plain':
      return fold(text, style, place);
    case 'single':
      return fold(`'${text.replaceAll("'", "''")}'`, style, place);
    case 'double':
      return fold(`"${escapeString(text)}"`, style, place);
    case 'literal':
      return writeLiteral(text, place);
  }
}

function writeLiteral(text: string, { indent }: Place): string {
  const isBreak = (at: number) => LINE_BREAK.test(text.at(at) ?? '\n');
  const indentHint = text.startsWith(' ') || isBreak(0) ? '2' : '';
  let chomping = '-';
  if (isBreak(-1)) chomping = isBreak(-2) ? '+' : '';
  return `|${indentHint}${chomping}${`\n${text}`.replace(AFTER_BREAK, ' '.repeat(indent))}`;
}

function fold(written: string, style: StringStyle, { column: start, indent, width }: Place): string {
  const hasBreaks = style === 'single' && LINE_BREAK.test(written);
  if (!hasBreaks && (start + written.length <= width || !written.includes(' '))) return written;

  const padding = ' '.repeat(indent);
  const quote = style === 'plain' ? 0 : 1;
  let folded = '';
  let copied = 0;
  let column = start;
  for (let at = 0; at < written.length; at++) {
    const character = written.charAt(at);
    const spaceFollows = written[at + 1] === ' ';
    const mayFold =
      character === ' ' &&
      column > width &&
      at > quote &&
      at < written.length - 1 - quote &&
      written[at - 1] !== ' ' &&
      (style === 'double' || !spaceFollows);
    if (mayFold) {
      // A backslash keeps a second space from being read as indentation.
      folded += `${written.slice(copied, at)}\n${padding}${spaceFollows ? '\\' : ''}`;
      [copied, column] = [at + 1, indent + (spaceFollows ? 1 : 0)];
    } else if (hasBreaks && LINE_BREAK.test(character)) {
      const textFollows = at + 2 < written.length && !LINE_BREAK.test(written.charAt(at + 1));
      folded += written.slice(copied, at + 1) + (textFollows ? padding : '');
      [copied, column] = [at + 1, indent];
    } else column++;
  }
  return folded + written.slice(copied);
}
