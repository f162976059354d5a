import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { KeelsonError, messageOf, systemCodeOf } from '../errors.js';
import { formatMebibytes } from '../text/units.js';

export const MAX_FILE_BYTES = 64 * 1024 * 1024;
/** Small enough to come from Node's pool of buffers. */
const CHUNK_BYTES = 4000;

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
      line: new TextDecoder(encoding).decode(bytes).split('\ufffd', 1)[0]?.split('\n').length,
      hint: 'save it as UTF-8',
      cause,
    });
  }
}

/** Reads a user's file. `what` says what it is for, as in `values file`. */
export function readBytes(file: string, what: string): Buffer {
  let descriptor: number;
  try {
    descriptor = openSync(file, 'r');
  } catch (cause) {
    throw readFailure(`${what} ${file}`, cause);
  }
  try {
    return readToEnd(descriptor, `${what} ${file}`);
  } finally {
    closeSync(descriptor);
  }
}

/** A pipe tells no size beforehand, so the limit is kept while reading. */
export function readToEnd(descriptor: number, subject: string): Buffer {
  const chunks: Buffer[] = [];
  try {
    const { size } = fstatSync(descriptor);
    for (let total = 0; Math.max(size, total) <= MAX_FILE_BYTES; ) {
      const chunk = Buffer.allocUnsafe(total < size ? size - total : CHUNK_BYTES);
      const length = readWhenReady(descriptor, chunk);
      if (length === 0) return Buffer.concat(chunks);
      chunks.push(chunk.subarray(0, length));
      total += length;
    }
  } catch (cause) {
    throw readFailure(subject, cause);
  }
  throw new KeelsonError('file-too-large', `${subject} is larger than ${formatMebibytes(MAX_FILE_BYTES)}`, {
    hint: 'split it into several files',
  });
}

/** Node makes standard input non-blocking, so a read fails while the writer has nothing ready. */
function readWhenReady(descriptor: number, chunk: Buffer): number {
  for (;;) {
    try {
      return readSync(descriptor, chunk);
    } catch (error) {
      if (systemCodeOf(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

function readFailure(subject: string, cause: unknown): KeelsonError {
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

export function readTextFile(file: string, what: string): string {
  return decodeText(readBytes(file, what), file);
}
