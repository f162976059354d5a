import { badAddress, displayUrl } from './address.js';
import { DIGEST } from './digest.js';

export interface OciAddress {
  /** Includes the port. */
  host: string;
  /** The repository within the registry. */
  path: string;
  /** With `+` where the registry has `_`. */
  tag?: string;
  /** The digest of the manifest. */
  digest?: string;
}

const ADDRESS = /^oci:\/\/([^/]*)\/([^:@]*)(?::([^@]*))?(?:@(.*))?$/s;
const HOST = /^(?:[a-z\d][a-z\d.-]*|\[[\da-f:]+\])(?::\d{1,5})?$/i;
const PATH_STEP = /^[a-z\d](?:[a-z\d._-]*[a-z\d])?$/;
export const TAG = /^\w[\w.+-]{0,127}$/;

/** Every part ends up in a URL, so each is checked against the form that the OCI specification requires. */
export function parseOciAddress(address: string): OciAddress {
  const [, host = '', path = '', tag, digest] = ADDRESS.exec(address) ?? [];
  const invalid = (fault: string, hint = 'write it as oci://host/path/chart[:tag][@sha256:…]') =>
    badAddress(displayUrl(address), fault, hint);
  if (host.includes('@')) throw invalid('it holds credentials', "give them as the repository's username and password");
  if (!HOST.test(host) || !URL.canParse(`https://${host}`)) throw invalid('it has no valid host and path');
  if (!path.split('/').every((step) => PATH_STEP.test(step))) throw invalid('its path is not valid in a registry');
  if (tag !== undefined && !TAG.test(tag)) throw invalid('its tag is not valid');
  if (digest !== undefined && !DIGEST.test(digest)) throw invalid('its digest is not valid');
  return { host: host.toLowerCase(), path, tag: tag === undefined ? undefined : versionOfTag(tag), digest };
}

/** A tag cannot hold `+`, so Helm pushes `1.0.0+a` as `1.0.0_a`. */
export function tagOfVersion(version: string): string {
  return version.replaceAll('+', '_');
}

export function versionOfTag(tag: string): string {
  return tag.replaceAll('_', '+');
}

export function isDockerHub(host: string): boolean {
  return /^(?:index\.|registry-1\.)?docker\.io$/.test(host);
}
