import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { KeelsonError } from '../core/errors.js';
import { startFailure } from '../core/system/program.js';

const LOG_LINES_SHOWN = 8;

export interface ServerProcess {
  pid: number | undefined;
  /** Resolves when the process has ended. The error is to be reported unless it was killed on purpose. */
  ended: Promise<KeelsonError>;
  kill(): void;
}

/** Starts a long-running program in `folder`, with its output in a log file there. */
export function startServerProcess(program: string, args: string[], folder: string): ServerProcess {
  const name = path.basename(program);
  const logFile = path.join(folder, `${name}.log`);
  const log = openSync(logFile, 'a');
  const child = spawn(program, args, {
    // The command line then contains the folder, which is how `sandbox down` recognises the process.
    argv0: path.join(folder, name),
    cwd: folder,
    // The user's ETCD_* and proxy variables must not affect it. GOGC trades memory for fewer garbage collections.
    env: { GOGC: '200' },
    stdio: ['ignore', log, log],
  });
  closeSync(log);
  const ended = new Promise<KeelsonError>((resolve) => {
    child.once('error', (cause) => resolve(startFailure(program, cause)));
    child.once('exit', (code, signal) => {
      const message = `the sandbox's ${name} ended (${signal ?? `exit code ${code}`}):\n${lastLines(logFile)}`;
      resolve(new KeelsonError('sandbox-failed', message, { hint: `check that ${program} runs on this machine` }));
    });
  });
  // Nothing in a sandbox is worth a graceful shutdown, which takes the API server up to a minute.
  return { pid: child.pid, ended, kill: () => void child.kill('SIGKILL') };
}

function lastLines(logFile: string): string {
  try {
    return readFileSync(logFile, 'utf8').trimEnd().split('\n').slice(-LOG_LINES_SHOWN).join('\n');
  } catch {
    return '(its log is gone)';
  }
}
