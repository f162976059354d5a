import { parseHttpUrl } from './address.js';
import { downloadWithPlugin } from './downloader-plugins.js';
import { downloadFromS3, isS3Address } from './s3.js';
import type { Services } from './services.js';
import type { Repository } from './types.js';

/** Whether another program downloads this address. Helm asks no plugin about the schemes that it knows itself. */
export function needsProgram(address: string | URL): boolean {
  return /^(?:s3::|(?!https?:|oci:)[a-z][a-z\d+.-]*:\/\/)/i.test(String(address));
}

/** As `parseHttpUrl`, but it also takes the addresses that another program downloads. */
export function parseDownloadUrl(address: string, base?: URL): URL {
  const url = URL.canParse(address, base?.href) ? new URL(address, base) : undefined;
  return url && needsProgram(url) ? url : parseHttpUrl(address, base);
}

/** An index may name any host, so credentials go only to the repository's own host, unless `passCredentials` is set. */
export function downloadWithProgram(address: string, access: Repository | undefined, services: Services) {
  if (isS3Address(address)) return downloadFromS3(address, services);
  const hostOf = (url: string) => /^[^/]*\/\/(?:[^/?#]*@)?([^/?#]*)/.exec(url)?.[1];
  const isTrusted = access && (access.passCredentials || hostOf(access.url) === hostOf(address));
  return downloadWithPlugin(address, isTrusted ? access : { caFile: access?.caFile }, services);
}
