import { readFileSync, statSync } from 'node:fs';
import { KeelsonError, messageOf, systemCodeOf } from './errors.js';

export const MAX_FILE_BYTES = 64 * 1024 * 1024;

/** Decodes a file as people save it: UTF-8 or UTF-16, with or without a byte-order mark. */
export function decodeText(bytes: Uint8Array, file: string): string {
  const [first, second] = bytes;
  let encoding = 'utf-8';
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) encoding = 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) encoding = 'utf-16be';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new KeelsonError('bad-encoding', `the file is not valid ${encoding.toUpperCase()} text`, {
      file,
      hint: 'save it as UTF-8',
      cause,
    });
  }
}

/** Reads a user's file. `what` says what it is for, as in `values file`. */
export function readBytes(file: string, what: string): Buffer {
  try {
    if (statSync(file).size <= MAX_FILE_BYTES) return readFileSync(file);
  } catch (cause) {
    if (systemCodeOf(cause) === 'ENOENT') {
      throw new KeelsonError('file-not-found', `${what} ${file} does not exist`, { hint: 'check the path', cause });
    }
    throw new KeelsonError('file-unreadable', `cannot read ${what} ${file}: ${messageOf(cause)}`, { cause });
  }
  throw new KeelsonError('file-too-large', `${what} ${file} is larger than ${MAX_FILE_BYTES / 1024 / 1024} MiB`, {
    hint: 'split it into several files',
  });
}

export function readTextFile(file: string, what: string): string {
  return decodeText(readBytes(file, what), file);
}
