import { lowerCharacter, SPACE, titleCharacter, upperCharacter } from '../../gotemplate/unicode.js';
import { HclError } from '../errors.js';
import { checkSize, VALUE_SIZE } from '../limits.js';
import { asInteger, asString } from '../values/convert.js';
import { HclNumber } from '../values/number.js';
import { charactersOf } from './characters.js';
import { asStrings, type Functions, fn, stringList, variadic } from './define.js';

const ONE_SPACE = new RegExp(`[${SPACE}]`);
/** A word starts after white space, or after an ASCII character that is no letter, digit or underscore. */
const WORD_START = new RegExp(`(?<=^|[${SPACE}]|[^\\w\\x80-\\u{10ffff}]).`, 'gsu');

export const stringFunctions: Functions = {
  chomp: fn([asString], (text) =>
    text.slice(
      0,
      endWithout(text.split(''), (one) => one === '\n' || one === '\r'),
    ),
  ),
  indent: fn([asInteger, asString], (count, text) => {
    if (count < 0) throw new HclError('the number of spaces is negative', 'give 0 or more');
    checkSize(count);
    return join(text.split('\n'), `\n${' '.repeat(count)}`);
  }),
  join: variadic([asString], { rest: asStrings, least: 1 }, (lists, separator) => join(lists.flat(), separator)),
  lower: fn([asString], (text) => text.replace(/./gsu, lowerCharacter)),
  split: fn([asString, asString], (separator, text) => {
    const parts = separator === '' ? [...text] : text.split(separator);
    checkSize(parts.length * VALUE_SIZE);
    return stringList(parts);
  }),
  strlen: fn([asString], (text) => HclNumber.ofInteger(charactersOf(text).length)),
  strrev: fn([asString], (text) => charactersOf(text).reverse().join('')),
  substr: fn([asString, asInteger, asInteger], (text, offset, length) => {
    // Counted from the end, a length of 0 means all the rest, as -1 always does.
    const takesRest = length < 0 || (length === 0 && offset < 0);
    return charactersOf(text)
      .slice(offset)
      .slice(0, takesRest ? undefined : length)
      .join('');
  }),
  title: fn([asString], (text) => text.replace(WORD_START, titleCharacter)),
  trim: fn([asString, asString], (text, characters) => {
    const unwanted = new Set(characters);
    return trim(text, (one) => unwanted.has(one));
  }),
  trimprefix: fn([asString, asString], (text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimspace: fn([asString], (text) => trim(text, (one) => ONE_SPACE.test(one))),
  trimsuffix: fn([asString, asString], (text, suffix) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  upper: fn([asString], (text) => text.replace(/./gsu, upperCharacter)),
};

function join(parts: string[], separator: string): string {
  checkSize((parts.length - 1) * separator.length);
  return parts.join(separator);
}

function endWithout(characters: string[], isUnwanted: (character: string) => boolean): number {
  return characters.findLastIndex((character) => !isUnwanted(character)) + 1;
}

function trim(text: string, isUnwanted: (character: string) => boolean): string {
  const characters = [...text];
  const start = characters.findIndex((character) => !isUnwanted(character));
  return characters.slice(start, endWithout(characters, isUnwanted)).join('');
}
