import { existsSync } from 'node:fs';
import path from 'node:path';
import { decodeText, readToEnd } from '../core/system/text-file.js';

export const STANDARD_INPUT = 'standard input';

/** `-f -`, once it is resolved against the working folder, which the piped file's paths then start from. */
export function namesStandardInput(file: string): boolean {
  return path.basename(file) === '-' && !existsSync(file);
}

export function readStandardInput(): string {
  return decodeText(readToEnd(0, STANDARD_INPUT), STANDARD_INPUT);
}
