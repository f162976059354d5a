// What a detached sandbox leaves in its state folder, so that later commands find it.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { KeelsonError } from '../core/errors.js';
import { writeAtomically } from '../core/system/atomic-file.js';
import { tryProgram } from '../core/system/program.js';

const STATE_VERSION = 1;

const stateSchema = v.object({
  version: v.literal(STATE_VERSION),
  /** The name of the folder, beside the state file, that holds the sandbox's files. It is random. */
  run: v.pipe(v.string(), v.regex(/^run-[0-9a-f]{16}$/)),
  /** The daemon first, then its programs. */
  pids: v.array(v.pipe(v.number(), v.integer(), v.minValue(2))),
  /** Present once it is up. */
  access: v.optional(v.object({ context: v.string(), server: v.string(), auditLog: v.optional(v.string()) })),
});

export type SandboxState = Omit<v.InferOutput<typeof stateSchema>, 'version'>;

export function stateFile(folder: string): string {
  return path.join(folder, 'sandbox.json');
}

export function readState(folder: string): SandboxState | undefined {
  const file = stateFile(folder);
  if (!existsSync(file)) return undefined;
  try {
    return v.parse(stateSchema, JSON.parse(readFileSync(file, 'utf8')));
  } catch (cause) {
    throw new KeelsonError('sandbox-state', `${file} is damaged, or was written by a newer keelson`, {
      hint: "run `sandbox down` with the keelson that started it, or end the sandbox's processes and delete the file",
      cause,
    });
  }
}

/** Returns false if the state file exists already. So if two commands start at once, only one of them continues. */
export function createState(folder: string, state: SandboxState): boolean {
  try {
    writeFileSync(stateFile(folder), JSON.stringify({ version: STATE_VERSION, ...state }), { flag: 'wx' });
    return true;
  } catch (error) {
    if (existsSync(stateFile(folder))) return false;
    throw error;
  }
}

export function writeState(folder: string, state: SandboxState): void {
  writeAtomically(stateFile(folder), JSON.stringify({ version: STATE_VERSION, ...state }));
}

/** Process ids get reused, so one counts as the sandbox's only while its command line holds the run's random name. */
export async function ownProcesses({ run, pids }: SandboxState): Promise<number[]> {
  const commandLines = await Promise.all(pids.map(commandLineOf));
  return pids.filter((_, index) => commandLines[index]?.includes(run));
}

async function commandLineOf(pid: number): Promise<string> {
  // Slim Linux images have no `ps`, and macOS has no /proc.
  if (process.platform !== 'linux')
    return (await tryProgram('ps', ['-ww', '-o', 'command=', '-p', String(pid)])).stdout;
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}
