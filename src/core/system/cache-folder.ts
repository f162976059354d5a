import path from 'node:path';
import { KeelsonError, messageOf } from '../errors.js';
import { userFolder } from './user-folders.js';

/** The folder for all that keelson downloads, or one inside it. */
export function cacheFolder(...inside: string[]): string {
  return path.resolve(process.env.KEELSON_CACHE_HOME || path.join(userFolder('cache'), 'keelson'), ...inside);
}

export function cacheUnwritable(folder: string, cause: unknown): KeelsonError {
  return new KeelsonError('cache-unwritable', `cannot write to the cache in ${folder}: ${messageOf(cause)}`, {
    hint: 'set KEELSON_CACHE_HOME to a folder that you can write to',
    cause,
  });
}
