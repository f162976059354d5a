import type { ByteString } from './bytes.js';
import { Output } from './output.js';
import { hex } from './quote.js';

/** Escapes every byte but letters, digits, `-_.~` and those in `allowed`. */
export function percentEncode(text: ByteString, allowed: string, space = '%20'): ByteString {
  const output = new Output();
  for (const byte of text) {
    if (/[\w.~-]/.test(byte) || allowed.includes(byte)) output.write(byte);
    else output.write(byte === ' ' ? space : `%${hex(byte.charCodeAt(0), 2).toUpperCase()}`);
  }
  return output.text();
}
