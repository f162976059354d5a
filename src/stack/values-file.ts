import { KeelsonError } from '../core/errors.js';
import { decodeText, readTextFile } from '../core/system/text-file.js';
import { isDecrypted } from '../fetch/address.js';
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
  return {
    type: 'yaml',
    text: refuseTemplate(text, file),
    origin: { file },
    ...(isDecrypted(address) && { secret: true }),
  };
}

/** Only a helmfile renders the `.gotmpl` files that it names. Elsewhere, their actions would be deployed as text. */
export function refuseTemplate(text: string, file: string): string {
  if (!/\.gotmpl(?:$|[?#])/i.test(file) || !text.includes('{{')) return text;
  throw new KeelsonError('unrendered-template', `${file} is a template, which only a helmfile renders`, {
    file,
    hint: 'list it in a helmfile, or compute its content in the stack file; if its {{ }} are meant as text, rename it',
  });
}
