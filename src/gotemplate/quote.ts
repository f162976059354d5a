import { type ByteString, encodeRune, runeAt, runeWidth } from './bytes.js';
import { checkBytes } from './limits.js';
import { isPrintable } from './unicode.js';

const NEEDS_NO_ESCAPE = /^[ !#-[\]-~]*$/;

export function hex(value: number, digits: number): string {
  return value.toString(16).padStart(digits, '0');
}

/** Rewrites single characters. `replacement` gets an invalid byte as its negative, and returns nothing to keep one. */
export function replaceRunes(bytes: ByteString, replacement: (rune: number) => ByteString | undefined): ByteString {
  const output = new Output();
  let kept = 0;
  for (let index = 0; index < bytes.length; ) {
    const lead = bytes.charCodeAt(index);
    const width = lead < 0x80 ? 1 : runeWidth(bytes, index);
    const replaced = replacement(width > 1 ? runeAt(bytes, index, width) : lead < 0x80 ? lead : -lead);
    if (replaced !== undefined) {
      output.write(bytes.slice(kept, index) + replaced);
      kept = index + width;
    }
    index += width;
  }
  output.write(bytes.slice(kept));
  return output.text();
}

/** Gathers many small pieces within the size limit. Joining as it goes keeps their overhead from piling up. */
export class Output {
  private joined = '';
  private readonly pieces: ByteString[] = [];
  private size = 0;

  write(piece: ByteString): void {
    this.size += piece.length;
    checkBytes(this.size);
    if (this.pieces.push(piece) === 4096) this.joined += this.pieces.splice(0).join('');
  }

  text(): ByteString {
    return this.joined + this.pieces.join('');
  }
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
