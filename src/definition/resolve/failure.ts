import path from 'node:path';
import { KeelsonError, messageOf } from '../../core/errors.js';
import type { Location } from '../../core/problem.js';
import { locateError } from '../../core/system/call-site.js';
import { nearest } from '../../core/text/suggest.js';
import * as authoring from '../authoring.js';

/** Turns what a user's code threw into an error with the line that threw it. */
export function userCodeFailure(cause: unknown, heading: string, near: Location): KeelsonError {
  const known = isKeelsonError(cause) ? cause : undefined;
  if (known?.file && cause instanceof KeelsonError) return cause;
  const { file, line } = known?.file ? known : (locateError(cause, near.file) ?? near);
  return new KeelsonError(known?.code ?? 'stack-failed', known ? known.message : `${heading}: ${messageOf(cause)}`, {
    hint: known?.hint ?? (known?.problems.length ? undefined : 'correct the code there; `tsc --noEmit` may say more'),
    problems: known?.problems,
    file,
    line,
    cause,
  });
}

/** Compares the name, since the error may come from another copy of keelson. */
function isKeelsonError(error: unknown): error is KeelsonError {
  return error instanceof Error && error.name === 'KeelsonError';
}

/** The error for a stack file that failed to compile or run. Names that the compiler made up are removed from it. */
export function stackCodeFailure(cause: unknown, stackFile: string | undefined): KeelsonError {
  const message = messageOf(cause);
  const [, syntax, file, line, column] =
    /^(?:ParseError|BABEL_\w+): (.*?)\s*\n\s*(.+):(\d+):(\d+)$/s.exec(message) ?? [];
  if (syntax !== undefined && file !== undefined) {
    return new KeelsonError('stack-syntax', `syntax error: ${syntax}`, {
      file: path.normalize(file),
      line: Number(line) || undefined,
      column: Number(column) + 1,
      hint: 'correct the code there',
      cause,
    });
  }
  return userCodeFailure(reworded(cause, message), 'the stack file failed', { file: stackFile });
}

function reworded(cause: unknown, message: string): unknown {
  const withMessage = (text: string, hint: string) =>
    Object.assign(new KeelsonError('stack-failed', text, { hint }), {
      stack: cause instanceof Error ? cause.stack : '',
    });

  const missingModule = /^Cannot find (?:module|package) '([^']+)'/.exec(message)?.[1];
  if (missingModule !== undefined) {
    const isPath = missingModule.startsWith('.') || path.isAbsolute(missingModule);
    return withMessage(
      `cannot find the module "${missingModule}"`,
      isPath ? 'check the path' : 'install it in the project',
    );
  }
  const name = /^\(0 ?, _keelson\d*\.(\w+)\) is not a function/.exec(message)?.[1];
  if (name === undefined) return cause;
  const match = nearest(name, Object.keys(authoring));
  const hint = match ? `did you mean "${match}"?` : 'check the import, and the version of keelson';
  return withMessage(`keelson gives a stack file no function "${name}"`, hint);
}
