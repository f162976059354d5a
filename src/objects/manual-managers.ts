// The field managers through which people edit objects. A name that ends in `*` stands for all that begin so.
import type { PathStep } from '../core/data/field-path.js';

/** All that a state without a list of its own was written with. */
export const KUBECTL = 'kubectl*';

/** The server takes a manager's name from the start of the client's User-Agent, unless the client gives one. */
export const MANUAL_MANAGERS = [
  KUBECTL,
  'k9s',
  // Lens.
  'node-fetch',
  'Headlamp*',
  // A browser, whose requests Headlamp and other consoles pass on.
  'Mozilla',
  'dashboard',
  'dashboard-api',
  'rancher',
];

/** Rancher's program in the clusters that it manages. Elsewhere the name could be anybody's. */
export const RANCHER_AGENT = 'agent';

export function isAmong(manager: string, names: readonly string[]): boolean {
  return names.some((name) => (name.endsWith('*') ? manager.startsWith(name.slice(0, -1)) : manager === name));
}

export function isRanchersGroup(apiVersion: string): boolean {
  return /(?:^|\.)cattle\.io\//.test(apiVersion);
}

/** Rancher's controllers write under the same names as its page does, but only to keys and kinds of their own. */
export function isRanchersOwn(manager: string | undefined, apiVersion: string, path: readonly PathStep[]): boolean {
  const isOwn = isRanchersGroup(apiVersion) || (path[0] === 'metadata' && isRanchersGroup(String(path.at(-1))));
  return isOwn && (manager === 'rancher' || manager === RANCHER_AGENT);
}
