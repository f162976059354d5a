import { createReadStream, existsSync, fstatSync } from 'node:fs';
import path from 'node:path';
import type { Readable } from 'node:stream';
import tty from 'node:tty';
import { notePipe } from '../core/system/inputs.js';
import { decodeText, fileTooLarge, MAX_FILE_BYTES, readFailure } from '../core/system/text-file.js';

export const STANDARD_INPUT = 'standard input';

/** Whether a resolved path came from `-f -`. Relative paths in the piped file then start at the working folder. */
export function namesStandardInput(file: string): boolean {
  return path.basename(file) === '-' && !existsSync(file);
}

export async function readStandardInput(): Promise<string> {
  notePipe();
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of openStandardInput()) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_FILE_BYTES) break;
    }
  } catch (cause) {
    throw readFailure(STANDARD_INPUT, cause);
  }
  if (size > MAX_FILE_BYTES) throw fileTooLarge(STANDARD_INPUT);
  return decodeText(Buffer.concat(chunks), STANDARD_INPUT);
}

function openStandardInput(): Readable {
  // A terminal gets its own stream, so that `process.stdin` stays open for the answer to a later question.
  if (tty.isatty(0)) return new tty.ReadStream(0);
  // For a folder, `process.stdin` is an empty stream and reports no error.
  return fstatSync(0).isDirectory() ? createReadStream('', { fd: 0, autoClose: false }) : process.stdin;
}
