import { fstatSync, writeFileSync } from 'node:fs';

const STANDARD_OUTPUT = 1;

/** Writes to standard output. A failure is that stream's `error` event. */
export function writeOutput(text: string): void {
  try {
    // For a file, Node's stream makes one write call, and does not notice if the disk took only a part.
    if (fstatSync(STANDARD_OUTPUT).isFile()) writeFileSync(STANDARD_OUTPUT, text);
    else process.stdout.write(text);
  } catch (error) {
    process.stdout.emit('error', error);
  }
}
