// A namespace that is being deleted keeps its objects for a while, so a release in it looks unchanged.
import type { KubeObject } from '../core/object.js';
import type { Problem } from '../core/problem.js';
import { formatRelease } from '../core/release.js';
import { isApiError } from '../kube/api-error.js';
import type { ClusterReader } from '../kube/client.js';
import type { ReleaseWork } from './work.js';

const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' };

/** An error for each release that is to be in such a namespace. `works` are the releases of one cluster. */
export async function inTerminatingNamespaces(
  works: readonly ReleaseWork[],
  reader: ClusterReader,
): Promise<Problem[]> {
  const staying = works.filter(({ content }) => content);
  const terminating = await findTerminating([...new Set(staying.map(({ release }) => release.namespace))], reader);
  return staying
    .filter(({ release }) => terminating.some(({ metadata }) => metadata.name === release.namespace))
    .map(({ release, context }) => ({
      severity: 'error',
      code: 'namespace-terminating',
      message: `the namespace ${release.namespace} is being deleted`,
      hint: 'wait until it is gone, and run the command again',
      release: formatRelease(release),
      context,
    }));
}

async function findTerminating(names: string[], reader: ClusterReader): Promise<KubeObject[]> {
  const unlessForbidden = (error: unknown) => (isApiError(error, 403) ? undefined : Promise.reject(error));
  const query = { ...NAMESPACE, fields: { 'status.phase': 'Terminating' } };
  const listed = names.length > 1 ? await reader.list(query, { metadataOnly: true }).catch(unlessForbidden) : undefined;
  const read = (name: string) => reader.get({ ...NAMESPACE, name }, { metadataOnly: true }).catch(unlessForbidden);
  const found = listed?.items ?? (await Promise.all(names.map(read)));
  return found.flatMap((namespace) => (namespace?.metadata.deletionTimestamp ? namespace : []));
}
