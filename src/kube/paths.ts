import { KeelsonError } from '../core/errors.js';
import type { ResourceType } from './client.js';

export type QueryParameters = Record<string, string | number | boolean | undefined>;

/** Builds a URL path. Each segment is encoded or refused, so that a name cannot change the rest of the path. */
export function buildPath(segments: readonly string[], parameters: QueryParameters = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value !== undefined) query.set(name, String(value));
  return `/${segments.map(encodeSegment).join('/')}${query.size > 0 ? `?${query}` : ''}`;
}

function encodeSegment(segment: string): string {
  // Servers and proxies decode a path before they route it, so encoding does not make these segments safe.
  if (!/^\.{0,2}$|[/%]|\p{Surrogate}/u.test(segment)) return encodeURIComponent(segment);
  throw new KeelsonError('invalid-name', `${JSON.stringify(segment)} cannot be a name in Kubernetes`, {
    hint: 'a name may not be empty, "." or "..", or contain "/" or "%"',
  });
}

export function versionSegments(apiVersion: string): string[] {
  return [apiVersion.includes('/') ? 'apis' : 'api', ...apiVersion.split('/')];
}

/** Where the objects of a kind are, in one namespace or, without one, in all. */
export function collectionSegments(type: ResourceType, namespace: string | undefined): string[] {
  const scope = type.namespaced && namespace ? ['namespaces', namespace] : [];
  return [...versionSegments(type.apiVersion), ...scope, type.plural];
}
