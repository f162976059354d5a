import { KeelsonError } from '../../core/errors.js';
import { switchForbidding } from '../../core/system/variables.js';
import { displayAddress, isGitAddress, isRemote, reportCredentials, resolveAddress } from '../../stack/addresses.js';
import { matchPaths } from '../data/glob.js';
import type { Place } from '../format/place.js';
import type { MissingFileSpec } from '../format/spec.js';
import type { LoadContext } from './context.js';
import { downloadFile, downloadFromBucket } from './downloads.js';

export interface FileRequest extends MissingFileSpec {
  /** What the file is for, as in `values file`. */
  what: string;
  folder: string;
  place: Place;
}

/**
 * The files that a path, a pattern or an address names. Finding none is an error, unless `missingFileHandler` allows
 * it.
 */
export async function locateFiles(name: string, request: FileRequest, context: LoadContext): Promise<string[]> {
  const { what, folder, place, missingFileHandler = 'Error' } = request;
  const files =
    isRemote(name) || /^\w+::/.test(name) ? await fetchRemote(name, request, context) : matchPaths(name, folder);
  if (files.length > 0 || missingFileHandler === 'Debug') return files;

  const missing = `${what} ${displayAddress(resolveAddress(name, folder))} does not exist`;
  if (missingFileHandler === 'Error') {
    throw place.error('file-not-found', missing, 'check the path, or allow it to be absent with missingFileHandler');
  }
  const severity = missingFileHandler === 'Warn' ? 'warning' : 'notice';
  context.report({ severity, code: 'file-skipped', message: `${missing} and is skipped`, ...place.location });
  return files;
}

async function fetchRemote(address: string, request: FileRequest, context: LoadContext): Promise<string[]> {
  const { what, place, missingFileHandlerConfig } = request;
  const { fetcher, secrets } = context.options;
  reportCredentials(address, secrets);
  const forbiddenBy = switchForbidding('remote files');
  if (forbiddenBy) {
    const message = `${forbiddenBy} forbids fetching the ${what} ${displayAddress(address)}`;
    throw place.error('remote-forbidden', message, 'unset it, or keep a copy of the file in the project');
  }
  if (/^https?:\/\//.test(address) && URL.canParse(address)) return [await downloadFile(address, fetcher)];
  if (/^s3:(?::|\/\/)/.test(address)) return downloadFromBucket(address, fetcher);
  if (!isGitAddress(address)) {
    const hint = 'use a git::, s3:: or https:// address, or download the file before you run keelson';
    throw place.error('unsupported', `keelson cannot fetch the ${what} ${displayAddress(address)}`, hint);
  }
  try {
    return [await fetcher.gitPath(address)];
  } catch (error) {
    const code = error instanceof KeelsonError ? error.code : undefined;
    if (code === 'file-not-found') return [];
    if (code === 'git-ref-not-found' && missingFileHandlerConfig?.ignoreMissingGitBranch) return [];
    throw error;
  }
}
