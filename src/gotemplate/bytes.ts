/**
 * A Go string, in which each UTF-16 code unit holds one byte. So lengths, slices and ordering are the same as in Go,
 * invalid UTF-8 is preserved, and ASCII text needs no conversion.
 */
export type ByteString = string;

const REPLACEMENT_RUNE = 0xfffd;

const NON_ASCII = /[\u0080-\uffff]/;

export function isAscii(text: string): boolean {
  // Node counts UTF-8 bytes natively, which beats a pattern on all but short strings.
  return text.length > 64 ? Buffer.byteLength(text) === text.length : !NON_ASCII.test(text);
}

export function fromText(text: string): ByteString {
  return isAscii(text) ? text : Buffer.from(text).toString('latin1');
}

/** Invalid UTF-8 becomes U+FFFD. */
export function toText(bytes: ByteString): string {
  return isAscii(bytes) ? bytes : toBuffer(bytes).toString();
}

export function fromBuffer(buffer: Uint8Array): ByteString {
  return Buffer.from(buffer.buffer, buffer.byteOffset, buffer.byteLength).toString('latin1');
}

export function toBuffer(bytes: ByteString): Buffer {
  return Buffer.from(bytes, 'latin1');
}

/** How many bytes the character at `index` takes. An invalid byte counts as one character. */
export function runeWidth(bytes: ByteString, index: number): number {
  const lead = bytes.charCodeAt(index);
  if (!(lead >= 0xc2 && lead <= 0xf4)) return 1;
  const second = bytes.charCodeAt(index + 1);
  const lowest = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80;
  const highest = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf;
  if (!(second >= lowest && second <= highest)) return 1;
  const width = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  for (let i = 2; i < width; i++) if ((bytes.charCodeAt(index + i) & 0xc0) !== 0x80) return 1;
  return width;
}

export function runeAt(bytes: ByteString, index: number, width = runeWidth(bytes, index)): number {
  const lead = bytes.charCodeAt(index);
  if (width === 1) return lead < 0x80 ? lead : REPLACEMENT_RUNE;
  let rune = lead & (0xff >> (width + 1));
  for (let i = 1; i < width; i++) rune = (rune << 6) | (bytes.charCodeAt(index + i) & 0x3f);
  return rune;
}

export function isValidRune(rune: number): boolean {
  return rune >= 0 && rune <= 0x10ffff && (rune < 0xd800 || rune > 0xdfff);
}

export function encodeRune(rune: number): ByteString {
  return fromText(String.fromCodePoint(isValidRune(rune) ? rune : REPLACEMENT_RUNE));
}

/** The bytes of each character. */
export function splitRunes(bytes: ByteString): ByteString[] {
  const characters: ByteString[] = [];
  for (let index = 0; index < bytes.length; ) {
    const end = index + runeWidth(bytes, index);
    characters.push(bytes.slice(index, end));
    index = end;
  }
  return characters;
}

export function countRunes(bytes: ByteString): number {
  let count = 0;
  for (let index = 0; index < bytes.length; index += runeWidth(bytes, index)) count++;
  return count;
}

/** Text as Go's `range` sees it: unlike `toText`, every single invalid byte becomes one U+FFFD. */
export function decodeRunes(bytes: ByteString): string {
  const text = toText(bytes);
  if (text === bytes || !text.includes('\ufffd')) return text;
  const repaired = Buffer.alloc(bytes.length * 3);
  let size = 0;
  for (let index = 0; index < bytes.length; ) {
    const width = runeWidth(bytes, index);
    if (width === 1 && bytes.charCodeAt(index) >= 0x80) size = repaired.writeUIntBE(0xefbfbd, size, 3);
    else for (let i = 0; i < width; i++) repaired[size++] = bytes.charCodeAt(index + i);
    index += width;
  }
  return repaired.toString('utf8', 0, size);
}
