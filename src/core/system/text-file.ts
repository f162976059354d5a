import { isUtf8 } from 'node:buffer';
import { closeSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { KeelsonError, messageOf, systemCodeOf } from '../errors.js';
import { formatMebibytes } from '../text/units.js';
import { noteContent, notePipe } from './inputs.js';

export const MAX_FILE_BYTES = 64 * 1024 * 1024;

/** Reads a user's text file. `what` says what it is for, as in `values file`. */
export function readTextFile(file: string, what: string): string {
  return decodeText(readBytes(file, what), file);
}

/**
 * Decodes as the WHATWG Encoding standard does: a byte-order mark selects UTF-8 or UTF-16, and all other bytes must be
 * UTF-8. `subject` is what an error calls the bytes.
 */
export function decodeText(bytes: Uint8Array, file: string | undefined, subject = 'the file'): string {
  const text = legacyHookDecode(bytes);
  const fault = findEncodingFault(bytes, text);
  if (!fault) return text;
  throw new KeelsonError('bad-encoding', `${subject} is not valid UTF-8 text: ${fault.cause}`, {
    file,
    line: fault.line,
    hint: 'save it as UTF-8, or as UTF-16 with a byte-order mark',
  });
}

/** For text of which only a part is read, such as a first line or all but the comments. It puts U+FFFD for bad bytes. */
export function decodeLeniently(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** Why and where `text` is not a true reading of `bytes`. */
export function findEncodingFault(bytes: Uint8Array, text: string): { cause: string; line: number } | undefined {
  const faultAt = (index: number, cause: string) => ({ cause, line: text.slice(0, index).split('\n').length });
  const nul = text.indexOf('\0');
  if (nul >= 0) return faultAt(nul, 'it has NUL bytes, as UTF-16 and binary data do');
  // A decoder puts U+FFFD in place of what it cannot read, but valid UTF-8 may have that character too.
  const replaced = text.indexOf('\ufffd');
  if (replaced < 0 || isUtf8(bytes)) return undefined;
  return faultAt(replaced, 'it has bytes of another encoding, such as Latin-1 or Windows-1252');
}

/** Reads a user's file, which may be a pipe such as `<(command)`. `what` says what it is for, as in `values file`. */
export function readBytes(file: string, what: string): Buffer {
  noteContent(file);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, 'r');
    const stats = fstatSync(descriptor);
    if (stats.isFIFO() || stats.isSocket()) notePipe();
    if (stats.size <= MAX_FILE_BYTES) {
      const bytes = stats.isFile() ? readFileSync(descriptor) : readPipe(descriptor);
      if (bytes.length <= MAX_FILE_BYTES) return bytes;
    }
  } catch (cause) {
    throw readFailure(`${what} ${file}`, cause);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
  throw fileTooLarge(`${what} ${file}`);
}

/** Stops one byte past the limit. A pipe may never end, and `readFileSync` would then use up all memory. */
function readPipe(descriptor: number): Buffer {
  const buffer = Buffer.allocUnsafe(MAX_FILE_BYTES + 1);
  for (let offset = 0; ; ) {
    const count = readSync(descriptor, buffer.subarray(offset));
    if (count === 0) return Buffer.from(buffer.subarray(0, offset));
    offset += count;
  }
}

export function fileTooLarge(subject: string): KeelsonError {
  return new KeelsonError('file-too-large', `${subject} is larger than ${formatMebibytes(MAX_FILE_BYTES)}`, {
    hint: 'split it into several files',
  });
}

export function readFailure(subject: string, cause: unknown): KeelsonError {
  switch (systemCodeOf(cause)) {
    case 'ENOENT':
    case 'ENOTDIR':
      return new KeelsonError('file-not-found', `${subject} does not exist`, { hint: 'check the path', cause });
    case 'EISDIR':
      return new KeelsonError('file-unreadable', `${subject} is a folder`, { hint: 'name a file', cause });
    default:
      return new KeelsonError('file-unreadable', `cannot read ${subject}: ${messageOf(cause)}`, {
        hint: 'check the path, and that you may read it',
        cause,
      });
  }
}
