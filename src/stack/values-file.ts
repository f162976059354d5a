import { decodeText, readTextFile } from '../core/text-file.js';
import type { Fetcher } from '../fetch/types.js';
import { displayAddress, isGitAddress, isRemote, localPathOf } from './addresses.js';
import type { ValueLayer } from './model.js';

/** The layer for a values file at an absolute path, a URL or a `git::` address. */
export async function readValuesFile(address: string, fetcher: Fetcher): Promise<ValueLayer> {
  const file = displayAddress(address);
  const text =
    isRemote(address) && !isGitAddress(address)
      ? decodeText(await fetcher.file(address), file)
      : readTextFile(await localPathOf(address, fetcher), 'values file');
  return { type: 'yaml', text, origin: { file } };
}
