import { KeelsonError } from '../core/errors.js';
import { type ProgramOptions, tryProgramForBytes } from '../core/system/program.js';
import { displayUrl } from './address.js';
import { MAX_DOWNLOAD_BYTES } from './http-errors.js';
import type { Services } from './services.js';

/** A program that prints the content of an address. */
interface Downloader extends Pick<ProgramOptions, 'env' | 'installHint'> {
  description: string;
  command: string;
  args: string[];
  failureHint: string;
}

export async function downloadWith(downloader: Downloader, address: string, services: Services): Promise<Buffer> {
  const { description, command, args, env, installHint, failureHint } = downloader;
  const options = { env, installHint, signal: services.signal, maxBytes: MAX_DOWNLOAD_BYTES };
  const { exitCode, stdout, stderr } = await tryProgramForBytes(command, args, options);
  if (exitCode === 0) {
    if (stderr !== '') services.onEvent?.({ type: 'command-output', source: description, text: stderr });
    return stdout;
  }
  const failure = [`${description} failed with exit code ${exitCode}`, stderr.trim()].filter(Boolean).join(': ');
  throw new KeelsonError('download-failed', `cannot download ${displayUrl(address)}: ${failure}`, {
    hint: failureHint,
  });
}
