import { type GoYamlVersion, OLD_BOOLEANS, resolveScalar } from './scalar.js';

export type StringStyle = 'plain' | 'single' | 'double' | 'literal';

export const LINE_BREAK = /[\r\n\x85\u2028\u2029]/;

/** The characters that go-yaml escapes. They include all characters above U+FFFF, such as emoji. */
const UNPRINTABLE = /[^\t\n\x20-\x7e\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const SPACE_THEN_BREAK = / [\n\u2028\u2029]/;
const BREAK_THEN_SPACE = /[\n\u2028\u2029] /;
const CLASHES_WITH_SYNTAX = /^(?:---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[-?](?: |$))|:(?: |$)| #| $|[\u2028\u2029]/;
const SEXAGESIMAL = /^[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?$/;
const ORDINARY = /^[A-Za-z/][\w./-]{5,}$/;

/** How go-yaml writes a string. */
export function styleOf(text: string, version: GoYamlVersion): StringStyle {
  if (ORDINARY.test(text)) return 'plain';
  if (UNPRINTABLE.test(text) || SPACE_THEN_BREAK.test(text)) return 'double';
  const hasTab = text.includes('\t');
  if (text.includes('\n')) return text.endsWith(' ') || (hasTab && version === 2) ? 'double' : 'literal';
  if (hasTab || looksLikeAnotherType(text, version) || BREAK_THEN_SPACE.test(text)) return 'double';
  return CLASHES_WITH_SYNTAX.test(text) ? 'single' : 'plain';
}

function looksLikeAnotherType(text: string, version: GoYamlVersion): boolean {
  return resolveScalar(text, version) !== text || OLD_BOOLEANS.has(text) || SEXAGESIMAL.test(text);
}

const NEEDS_ESCAPE = /[^\x20\x21\x23-\x5b\x5d-\x7e\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/gu;
const NAMED_ESCAPES = new Map(
  [...'\0\x07\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029'].map((character, at) => [character, '0abtnvfre"\\N_LP'[at]]),
);

/** The inside of a double-quoted string. */
export function escapeString(text: string): string {
  // After a leading byte-order mark, Go escapes every character.
  return text.replace(text.startsWith('\ufeff') ? /./gsu : NEEDS_ESCAPE, (character) => {
    const named = NAMED_ESCAPES.get(character);
    if (named) return `\\${named}`;
    const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
    if (hex.length <= 2) return `\\x${hex.padStart(2, '0')}`;
    return hex.length <= 4 ? `\\u${hex.padStart(4, '0')}` : `\\U${hex.padStart(8, '0')}`;
  });
}
