import { type ByteString, runeAt, runeWidth } from './bytes.js';
import { checkBytes } from './limits.js';

/**
 * Rewrites single characters. An invalid byte is passed to `replacement` as a negative number. If `replacement` returns
 * `undefined`, the character is kept.
 */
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

/**
 * Collects many small pieces within the size limit. It joins them from time to time, since each separate piece takes
 * extra memory.
 */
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
