import { KeelsonError } from '../core/errors.js';
import type { SecretSink } from '../core/model/secrets.js';

const SECRET_PARAMETER = /token|secret|password|signature|credential|^(sig|key|api[-_]?key|sshkey)$/i;

/** The passwords and tokens in an address, as written and decoded. */
export function credentialsIn(address: string): string[] {
  const [, scheme, user, password] = /([a-z0-9]+):\/\/([^/:?#]*)(?::([^/?#]*))?@/i.exec(address) ?? [];
  // A user name that stands alone in an HTTP address is a token; in an SSH address it is just `git`.
  const found = [password || (scheme?.toLowerCase().startsWith('http') ? user : undefined)];
  for (const [, name = '', value] of address.matchAll(/[?&]([^=&?#]+)=([^&#]*)/g)) {
    if (SECRET_PARAMETER.test(name)) found.push(value);
  }
  return found.flatMap((text) => (text ? [text, percentDecoded(text)] : []));
}

export function reportCredentials(address: string | undefined, secrets: SecretSink): void {
  const found = credentialsIn(address ?? '');
  if (found.length > 0) secrets.add(found);
}

/** Whether it is an address of the plugin helm-secrets, which answers with what it has decrypted. */
export function isDecrypted(address: string): boolean {
  return /^secrets(?:\+[\w+.-]+)?:\/\//i.test(address);
}

export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** An address as a message may show it: without credentials or a query. */
export function displayUrl(address: string | URL): string {
  return String(address)
    .replace(/(?<=:\/\/)[^/?#]*@/, '')
    .replace(/\?.*/s, '');
}

export function parseHttpUrl(address: string, base?: URL): URL {
  // An invalid address may hold a password with a `/` or a `#` in it, so everything before the last `@` is left out.
  const shown = displayUrl(address.replace(/(?<=:\/\/).*@/s, ''));
  if (!URL.canParse(address, base?.href)) {
    throw badAddress(shown, 'it is not a valid URL', 'write it as https://host/path, and percent-encode any password');
  }
  const url = new URL(address, base);
  if (url.protocol === 'https:' || url.protocol === 'http:') return url;
  throw badAddress(shown, `${url.protocol} is not supported`, 'use an https://, http://, oci:// or git:: address');
}

export function badAddress(shown: string, fault: string, hint: string): KeelsonError {
  return new KeelsonError('bad-address', `cannot fetch ${shown}: ${fault}`, { hint });
}
