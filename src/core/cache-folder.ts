import { homedir } from 'node:os';
import path from 'node:path';

/** The folder for all that keelson downloads, or one inside it. */
export function cacheFolder(...inside: string[]): string {
  return path.resolve(process.env.KEELSON_CACHE_HOME || path.join(userCacheFolder(), 'keelson'), ...inside);
}

function userCacheFolder(): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (XDG_CACHE_HOME) return XDG_CACHE_HOME;
  if (process.platform === 'win32' && LOCALAPPDATA) return LOCALAPPDATA;
  return path.join(homedir(), process.platform === 'darwin' ? 'Library/Caches' : '.cache');
}
