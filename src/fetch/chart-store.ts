import type { Cache } from './cache.js';

/** Puts a downloaded chart into the cache and gives its digest. Only a sound archive gets in. */
export async function storeChart(bytes: Uint8Array, name: string, cache: Cache): Promise<string> {
  const { readArchive } = await import('./archive.js');
  readArchive(bytes, name);
  return cache.writeBlob(bytes);
}
