import { homedir } from 'node:os';
import path from 'node:path';
import { KeelsonError, messageOf } from '../errors.js';

/** The folder for all that keelson downloads, or one inside it. */
export function cacheFolder(...inside: string[]): string {
  return path.resolve(process.env.KEELSON_CACHE_HOME || path.join(userCacheFolder(), 'keelson'), ...inside);
}

export function cacheUnwritable(folder: string, cause: unknown): KeelsonError {
  return new KeelsonError('cache-unwritable', `cannot write to the cache in ${folder}: ${messageOf(cause)}`, {
    hint: 'set KEELSON_CACHE_HOME to a folder that you can write to',
    cause,
  });
}

function userCacheFolder(): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (XDG_CACHE_HOME) return XDG_CACHE_HOME;
  if (process.platform === 'win32' && LOCALAPPDATA) return LOCALAPPDATA;
  return path.join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
}
