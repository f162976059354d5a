import { type ByteString, encodeRune } from './bytes.js';
import { replaceRunes } from './output.js';
import { isPrintable } from './unicode.js';

const NEEDS_NO_ESCAPE = /^[ !#-[\]-~]*$/;

export function hex(value: number, digits: number): string {
  return value.toString(16).padStart(digits, '0');
}

/** A Go string literal, as `%q` writes it. */
export function quote(bytes: ByteString, asciiOnly = false): ByteString {
  return NEEDS_NO_ESCAPE.test(bytes) ? `"${bytes}"` : enclose(bytes, '"', asciiOnly);
}

export function quoteRune(rune: number, asciiOnly: boolean): ByteString {
  return enclose(encodeRune(rune), "'", asciiOnly);
}

function enclose(bytes: ByteString, mark: string, asciiOnly: boolean): ByteString {
  const escaped = replaceRunes(bytes, (rune) => {
    if (rune === 0x5c || rune === mark.charCodeAt(0)) return `\\${String.fromCharCode(rune)}`;
    if (rune >= 0x07 && rune <= 0x0d) return `\\${'abtnvfr'.charAt(rune - 0x07)}`;
    if (rune < 0x20 || rune === 0x7f) return `\\x${hex(Math.abs(rune), 2)}`;
    if (rune < 0x80 || (!asciiOnly && isPrintable(rune))) return undefined;
    return rune < 0x10000 ? `\\u${hex(rune, 4)}` : `\\U${hex(rune, 8)}`;
  });
  return mark + escaped + mark;
}
