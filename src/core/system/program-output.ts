// A program may leave another one running, such as an agent or a port forward, that holds its pipes open for hours.
import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';

/** What a program wrote before it ended is in the pipe already. This is for a filter behind it, such as `tee`. */
const SHORT_WAIT_MS = 250;
const LONG_WAIT_MS = 5000;

/**
 * Waits for the rest of the output of a program that has ended, and says whether its standard output is complete. With
 * `needsAll`, it waits longer for that.
 */
export async function afterOutput(
  { stdout, stderr }: ChildProcess,
  { needsAll }: { needsAll: boolean },
): Promise<boolean> {
  const [isComplete] = await Promise.all([
    closesWithin(stdout, needsAll ? LONG_WAIT_MS : SHORT_WAIT_MS),
    closesWithin(stderr, SHORT_WAIT_MS),
  ]);
  return isComplete;
}

function closesWithin(pipe: Readable | null, milliseconds: number): Promise<boolean> {
  if (!pipe || pipe.closed) return Promise.resolve(true);
  return new Promise((resolve) => {
    const letGo = () => {
      // The pipe stays open and is emptied, since a write to a closed pipe would kill the program that holds it.
      (pipe as Socket).removeAllListeners('data').resume().unref();
      resolve(pipe.readableEnded);
    };
    // If this process was busy, the timer fires before the pipe is read. The immediate comes after that.
    const timer = setTimeout(() => setImmediate(letGo), milliseconds);
    pipe.once('close', () => {
      clearTimeout(timer);
      resolve(true);
    });
  });
}
