// A namespace that is being deleted keeps its objects for a while, so a release in it looks unchanged.

import { groupBy } from '../../core/collections.js';
import type { KubeObject } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { unlessForbidden } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import type { Run } from '../runtime/run.js';
import { allEnded } from '../runtime/schedule.js';
import { aboutRelease, type Target } from '../runtime/targets.js';

const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' };

/** An error for each of these releases whose namespace is being deleted. */
export async function inTerminatingNamespaces(targets: readonly Target[], { clusters }: Run): Promise<Problem[]> {
  const found = [...groupBy(targets, ({ context }) => context)].map(async ([context, here]) => {
    const names = [...new Set(here.map(({ namespace }) => namespace))];
    const terminating = await findTerminating(names, clusters.client(context).reader);
    return here
      .filter(({ namespace }) => terminating.some(({ metadata }) => metadata.name === namespace))
      .flatMap((target) => {
        const message = `the namespace ${target.namespace} is being deleted`;
        const hint = 'wait until it is gone, and run the command again';
        return aboutRelease(target, [{ severity: 'error', code: 'namespace-terminating', message, hint }]);
      });
  });
  return (await allEnded(found)).flat();
}

async function findTerminating(names: string[], reader: ClusterReader): Promise<KubeObject[]> {
  const query = { ...NAMESPACE, fields: { 'status.phase': 'Terminating' } };
  const listed = names.length > 1 ? await reader.list(query, { metadataOnly: true }).catch(unlessForbidden) : undefined;
  const read = (name: string) => reader.get({ ...NAMESPACE, name }, { metadataOnly: true }).catch(unlessForbidden);
  const found = listed?.items ?? (await Promise.all(names.map(read)));
  return found.flatMap((namespace) => (namespace?.metadata.deletionTimestamp ? namespace : []));
}
