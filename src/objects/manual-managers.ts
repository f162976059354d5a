// The field managers through which people edit objects. A name that ends in `*` is a prefix.
import type { PathStep } from '../core/data/field-path.js';

/** A release state that lists no manual managers was written when this was the only one. */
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

/** The manager of Rancher's agent. In a cluster that Rancher does not manage, any program could have this name. */
export const RANCHER_AGENT = 'agent';

export function isAmong(manager: string, names: readonly string[]): boolean {
  return names.some((name) => (name.endsWith('*') ? manager.startsWith(name.slice(0, -1)) : manager === name));
}

export function isRanchersGroup(apiVersion: string): boolean {
  return /(?:^|\.)cattle\.io\//.test(apiVersion);
}

/** Rancher's controllers use the same managers as its dashboard, but they write only Rancher's own keys and kinds. */
export function isRanchersOwn(manager: string | undefined, apiVersion: string, path: readonly PathStep[]): boolean {
  const isOwn = isRanchersGroup(apiVersion) || (path[0] === 'metadata' && isRanchersGroup(String(path.at(-1))));
  return isOwn && (manager === 'rancher' || manager === RANCHER_AGENT);
}
