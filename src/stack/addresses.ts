import path from 'node:path';
import { pathExists } from '../core/system/folders.js';
import { displayUrl, reportCredentials } from '../fetch/address.js';
import { isGitAddress } from '../fetch/git-address.js';
import type { Fetcher } from '../fetch/types.js';

export { isGitAddress, reportCredentials };

/** Whether an address is a URL, a `git::` or an `s3::` address, and not a local path. */
export function isRemote(address: string): boolean {
  return /^(git::|s3::|[a-z][a-z0-9+.-]+:\/\/)/i.test(address);
}

/** Makes a path absolute, and leaves a remote address as it is. */
export function resolveAddress(address: string, folder: string): string {
  return isRemote(address) ? address : path.resolve(folder, address);
}

/** As in Helm, `charts/app` is a folder if there is one, and otherwise the chart `app` of the repository `charts`. */
export function resolveChart(chart: string, repo: string | undefined, folder: string): string {
  if (isRemote(chart)) return chart;
  const local = path.resolve(folder, chart);
  const isPath = chart.startsWith('.') || path.isAbsolute(chart) || (repo === undefined && pathExists(local));
  return isPath ? local : chart;
}

/** The path on this machine, for a path or a `git::` address. */
export async function localPathOf(address: string, fetcher: Fetcher): Promise<string> {
  return isGitAddress(address) ? fetcher.gitPath(address) : address;
}

/** An address as a message may show it: without credentials or a query. */
export function displayAddress(address: string): string {
  return isRemote(address) ? displayUrl(address) : address;
}
