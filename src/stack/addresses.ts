import { existsSync } from 'node:fs';
import path from 'node:path';
import type { SecretSink } from '../core/secrets.js';
import type { Fetcher } from '../fetch/types.js';

/** Whether an address is a URL or a `git::` address, and so no path on this machine. */
export function isRemote(address: string): boolean {
  return /^(git::|[a-z][a-z0-9+.-]+:\/\/)/i.test(address);
}

export function isGitAddress(address: string): boolean {
  return address.startsWith('git::');
}

/** Makes a path absolute, and leaves a remote address as it is. */
export function resolveAddress(address: string, folder: string): string {
  return isRemote(address) ? address : path.resolve(folder, address);
}

/** As in Helm, `charts/app` is a folder if there is one, and otherwise the chart `app` of the repository `charts`. */
export function resolveChart(chart: string, repo: string | undefined, folder: string): string {
  if (isRemote(chart)) return chart;
  const local = path.resolve(folder, chart);
  const isPath = chart.startsWith('.') || path.isAbsolute(chart) || (repo === undefined && existsSync(local));
  return isPath ? local : chart;
}

/** The path on this machine, for a path or a `git::` address. */
export async function localPathOf(address: string, fetcher: Fetcher): Promise<string> {
  return isGitAddress(address) ? fetcher.gitPath(address) : address;
}

const SECRET_PARAMETER = /token|secret|password|signature|credential|^(sig|key|api[-_]?key|sshkey)$/i;

/** Reports the password or token in a URL, as written and decoded. */
export function reportCredentials(address: string | undefined, secrets: SecretSink): void {
  const [, scheme, user, password] = /([a-z0-9]+):\/\/([^/:?#]*)(?::([^/?#]*))?@/i.exec(address ?? '') ?? [];
  // A user name that stands alone in an HTTP address is a token; in an SSH address it is just `git`.
  const found = [password || (scheme?.toLowerCase().startsWith('http') ? user : undefined)];
  for (const [, name = '', value] of (address ?? '').matchAll(/[?&]([^=&?#]+)=([^&#]*)/g)) {
    if (SECRET_PARAMETER.test(name)) found.push(value);
  }
  for (const text of found) if (text) secrets.add([text, percentDecoded(text)]);
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** An address as a message may show it: without credentials or a query. */
export function displayAddress(address: string): string {
  return isRemote(address) ? address.replace(/\/\/[^/?#]*@/, '//').replace(/\?.*/s, '') : address;
}
