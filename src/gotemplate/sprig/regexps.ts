import type { RE2JS } from 're2js';
import { messageOf } from '../../core/errors.js';
import { re2js } from '../../core/formats/re2js.js';
import { memoize } from '../../core/memo.js';
import { type ByteString, decodeRunes, fromText, isAscii, runeWidth, toText } from '../bytes.js';
import { CallError } from '../errors.js';
import { type FunctionTable, fn } from '../functions.js';
import { checkItems } from '../limits.js';
import { Output, replaceRunes } from '../output.js';
import { type GoList, nilList, STRING_LIST, stringList } from '../values.js';
import { orElse, withMust } from './must.js';

/** It is valid only until the search for the next match. Offsets are in bytes. */
interface Match {
  start: number;
  end: number;
  group(name: string): ByteString;
}

const compile = memoize((pattern: ByteString): RE2JS => {
  const hint = "patterns use RE2's syntax, which has no lookaround and no backreferences";
  if (fromText(toText(pattern)) !== pattern) throw new CallError('error parsing regexp: invalid UTF-8', hint);
  try {
    return re2js().RE2JS.compile(toText(pattern));
  } catch (error) {
    throw error instanceof re2js().RE2JSException ? new CallError(messageOf(error), hint) : error;
  }
});

/** For each position in the decoded text, its position in the bytes. */
function byteOffsets(bytes: ByteString): Uint32Array {
  const offsets = new Uint32Array(bytes.length + 1);
  for (let at = 0, unit = 0; at < bytes.length; ) {
    const width = runeWidth(bytes, at);
    at += width;
    unit += width === 4 ? 2 : 1;
    offsets[unit] = at;
  }
  return offsets;
}

/** Like Go, it skips an empty match that directly follows another match. */
function* findMatches(pattern: ByteString, bytes: ByteString): Generator<Match> {
  const regexp = compile(pattern);
  const matcher = regexp.matcher(decodeRunes(bytes));
  const offsets = isAscii(bytes) ? undefined : byteOffsets(bytes);
  const toByte = (position: number) => offsets?.[position] ?? position;
  const group = (name: string): ByteString => {
    const names = regexp.namedGroups();
    const index = /^(?:0|[1-9]\d{0,7})$/.test(name)
      ? Number(name)
      : Object.hasOwn(names, name)
        ? names[name]
        : undefined;
    if (index === undefined || index > regexp.groupCount() || matcher.start(index) < 0) return '';
    return bytes.slice(toByte(matcher.start(index)), toByte(matcher.end(index)));
  };
  for (let previousEnd = -1, count = 0; matcher.find(); previousEnd = matcher.end()) {
    checkItems(++count);
    if (matcher.end() !== previousEnd) yield { start: toByte(matcher.start()), end: toByte(matcher.end()), group };
  }
}

function findAll(pattern: ByteString, text: ByteString, limit: number): GoList {
  const found: ByteString[] = [];
  for (const { start, end } of findMatches(pattern, text)) {
    if (found.length === limit) break;
    found.push(text.slice(start, end));
  }
  return found.length > 0 ? stringList(found) : nilList(STRING_LIST);
}

function replaceAll(pattern: ByteString, text: ByteString, replacement: (match: Match) => ByteString): ByteString {
  const output = new Output();
  let kept = 0;
  for (const match of findMatches(pattern, text)) {
    output.write(text.slice(kept, match.start) + replacement(match));
    kept = match.end;
  }
  output.write(text.slice(kept));
  return output.text();
}

/** A group name is as long as possible, so `$1x` means the group named `1x`. */
function expand(template: ByteString, match: Match): ByteString {
  return template.replace(/\$(?:\$|(\w+)|\{(\w+)\})/g, (_all, bare?: string, braced?: string) => {
    const name = bare ?? braced;
    return name === undefined ? '$' : match.group(name);
  });
}

function split(pattern: ByteString, text: ByteString, limit: number): GoList {
  compile(pattern);
  if (limit === 0) return nilList(STRING_LIST);
  if (text === '') return stringList(pattern === '' ? [] : ['']);
  const parts: ByteString[] = [];
  let last = { start: 0, end: 0 };
  let seen = 0;
  for (const match of findMatches(pattern, text)) {
    if (parts.length === limit - 1 || seen++ === limit) break;
    if (match.end > 0) parts.push(text.slice(last.end, match.start));
    last = match;
  }
  if (last.start < text.length) parts.push(text.slice(last.end));
  return stringList(parts);
}

const isMatch = (pattern: ByteString, text: ByteString) => compile(pattern).test(decodeRunes(text));

export const regexpFunctions: FunctionTable = {
  regexMatch: fn(['string', 'string'], (pattern, text) =>
    orElse(
      () => isMatch(pattern, text),
      () => false,
    ),
  ),
  mustRegexMatch: fn(['string', 'string'], isMatch),
  regexQuoteMeta: fn(['string'], (text) =>
    replaceRunes(text, (rune) => {
      const character = rune > 0 && rune < 0x80 ? String.fromCharCode(rune) : '';
      return /[\\.+*?()|[\]{}^$]/.test(character) ? `\\${character}` : undefined;
    }),
  ),
  ...withMust({
    regexFind: fn(['string', 'string'], (pattern, text) => findAll(pattern, text, 1)[0] ?? ''),
    regexFindAll: fn(['string', 'string', 'int'], findAll),
    regexReplaceAll: fn(['string', 'string', 'string'], (pattern, text, template) => {
      return replaceAll(pattern, text, (match) => expand(template, match));
    }),
    regexReplaceAllLiteral: fn(['string', 'string', 'string'], (pattern, text, literal) => {
      return replaceAll(pattern, text, () => literal);
    }),
    regexSplit: fn(['string', 'string', 'int'], split),
  }),
};
