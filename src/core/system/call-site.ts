import path from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Location } from '../problem.js';

const FRAME = /^\s+at (?:async )?(?:.*? \()?(.+?):(\d+):\d+\)?$/;

/** Where `callee`, which must be running, was called from. */
export function callSiteOf(callee: (...args: never[]) => unknown): Location {
  const holder: { stack?: string } = {};
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 1;
  Error.captureStackTrace(holder, callee);
  Error.stackTraceLimit = limit;
  return framesOf(holder.stack)[0] ?? {};
}

/**
 * The innermost stack frame of an error that is in the user's code: below the folder of `userFile`, and not in
 * node_modules.
 */
export function locateError(error: unknown, userFile: string | undefined): Location | undefined {
  if (!(error instanceof Error) || userFile === undefined) return undefined;
  const folder = path.join(path.dirname(userFile), path.sep);
  return framesOf(error.stack).find(
    ({ file }) => file.startsWith(folder) && !file.slice(folder.length).split(path.sep).includes('node_modules'),
  );
}

/** Columns are left out: compiling a stack file keeps its lines but not its columns. */
function framesOf(stack: unknown): { file: string; line: number }[] {
  return String(stack)
    .split('\n')
    .flatMap((text) => {
      const [, place = '', line] = FRAME.exec(text) ?? [];
      const file = place.startsWith('file://') ? fileURLToPath(place) : place;
      return path.isAbsolute(file) ? { file: path.normalize(file), line: Number(line) } : [];
    });
}
