import type { Cache } from './cache.js';

/** Checks that a download is a valid archive, puts it into the cache and returns its digest. */
export async function storeChart(bytes: Uint8Array, name: string, cache: Cache): Promise<string> {
  const { readArchive } = await import('./archive.js');
  readArchive(bytes, name);
  return cache.writeBlob(bytes);
}
