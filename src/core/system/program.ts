import { spawn, spawnSync } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import { KeelsonError, messageOf, systemCodeOf } from '../errors.js';
import { sha256 } from '../sha256.js';
import { formatMebibytes } from '../text/units.js';
import { isFolder } from './folders.js';
import { MAX_FILE_BYTES } from './text-file.js';
import { waitFor } from './without-blocking.js';

export interface ProgramOptions {
  cwd?: string;
  /** Added to this process's environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  input?: string | Uint8Array;
  signal?: AbortSignal;
  /** How to get the program, for when it is missing. */
  installHint?: string;
}

export interface ProgramResult<Output = string> {
  exitCode: number;
  stdout: Output;
  stderr: string;
}

/** Runs a program to its end, never through a shell. It fails only when the program cannot be started. */
export async function tryProgram(
  command: string,
  args: string[],
  options: ProgramOptions = {},
): Promise<ProgramResult> {
  const result = await spawnProgram(command, args, options);
  return { ...result, stdout: result.stdout.toString() };
}

/** The programs of templates run one after another, since they may ask for a password or share a login's cache. */
const oneAtATime = pLimit(1);

/**
 * As `tryProgram`, for synchronous callers such as template functions. The output may be binary. It blocks the event
 * loop, unless the caller runs in `withoutBlocking`.
 */
export function tryProgramSync(command: string, args: string[], options: ProgramOptions = {}): ProgramResult<Buffer> {
  const { cwd, env, input } = options;
  return waitFor(JSON.stringify([command, args, cwd, env, sha256(input ?? '')]), {
    // No signal, since the templates of `cleanup` hooks must still work after an interrupt.
    wait: () => oneAtATime(() => spawnProgram(command, args, { ...options, signal: undefined }, MAX_FILE_BYTES)),
    block: () => spawnProgramSync(command, args, options),
  });
}

function spawnProgram(
  command: string,
  args: string[],
  options: ProgramOptions,
  maxOutputBytes = Number.POSITIVE_INFINITY,
): Promise<ProgramResult<Buffer>> {
  const { cwd, env, input, signal } = options;
  return new Promise((resolve, reject) => {
    checkStartable(command, args, options);
    const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, signal });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    let outputBytes = 0;
    const collect = (chunks: Buffer[]) => (chunk: Buffer) => {
      chunks.push(chunk);
      outputBytes += chunk.length;
      if (outputBytes <= maxOutputBytes) return;
      reject(tooMuchOutput(command));
      // Closing the pipes also stops the programs that it has started.
      child.stdout.destroy();
      child.stderr.destroy();
      child.kill();
    };
    child.stdout.on('data', collect(stdout));
    child.stderr.on('data', collect(stderr));
    // A program may exit without reading its input; its exit code tells the rest.
    child.stdin.on('error', () => {});
    child.stdin.end(input);
    child.on('error', (cause) => reject(signal?.aborted ? signal.reason : startFailure(command, cause, options)));
    child.on('close', (exitCode) =>
      resolve({ exitCode: exitCode ?? 1, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() }),
    );
  });
}

function spawnProgramSync(command: string, args: string[], options: ProgramOptions): ProgramResult<Buffer> {
  const { cwd, env, input } = options;
  checkStartable(command, args, options);
  const { error, status, stdout, stderr } = spawnSync(command, args, {
    cwd,
    env: { ...process.env, ...env },
    input,
    maxBuffer: MAX_FILE_BYTES,
  });
  if (systemCodeOf(error) === 'ENOBUFS') throw tooMuchOutput(command);
  if (error && systemCodeOf(error) !== 'EPIPE') throw startFailure(command, error, options);
  return { exitCode: status ?? 1, stdout, stderr: stderr.toString() };
}

function tooMuchOutput(command: string): KeelsonError {
  return new KeelsonError('program-failed', `${command} printed more than ${formatMebibytes(MAX_FILE_BYTES)}`, {
    hint: 'have it print less',
  });
}

/** Reports the cases for which Node would throw a TypeError. */
function checkStartable(command: string, args: string[], { cwd, env = {} }: ProgramOptions): void {
  const hasNul = [command, ...args, cwd, ...Object.entries(env).flat()].some((text) => text?.includes('\0'));
  if (command !== '' && !hasNul) return;
  const fault = hasNul ? 'its name, an argument or a variable holds a NUL character' : 'it has no name';
  throw new KeelsonError('program-failed', `cannot run ${JSON.stringify(command)}: ${fault}`, {
    hint: 'correct the command',
  });
}

/** Runs a program that must succeed, and gives what it printed. */
export async function runProgram(command: string, args: string[], options: ProgramOptions = {}): Promise<string> {
  return outputOf(command, await tryProgram(command, args, options));
}

/** What a program printed. If the program failed, it throws an error that quotes its standard error. */
export function outputOf<Output>(command: string, { exitCode, stdout, stderr }: ProgramResult<Output>): Output {
  if (exitCode === 0) return stdout;
  throw new KeelsonError('program-failed', `${command} failed with exit code ${exitCode}: ${stderr.trim()}`);
}

export function startFailure(command: string, cause: unknown, { cwd, installHint }: ProgramOptions = {}): KeelsonError {
  // Node reports a missing working folder with the same code as a missing program.
  if (cwd !== undefined && !isFolder(cwd)) {
    return new KeelsonError('program-failed', `cannot run ${command}: the folder ${cwd} does not exist`, {
      hint: 'check the path',
      cause,
    });
  }
  if (systemCodeOf(cause) !== 'ENOENT') {
    return new KeelsonError('program-failed', `cannot run ${command}: ${messageOf(cause)}`, { cause });
  }
  const hint = installHint ?? 'install it, or add its folder to PATH';
  return new KeelsonError('program-not-found', `the program ${command} was not found`, { hint, cause });
}

/** The full path of a program in `folders`, which are those of PATH by default. */
export function findProgram(name: string, folders = process.env.PATH?.split(path.delimiter) ?? []): string | undefined {
  const fileName = process.platform === 'win32' ? `${name}.exe` : name;
  return folders.map((folder) => path.resolve(folder, fileName)).find(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
