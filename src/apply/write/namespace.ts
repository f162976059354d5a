import { KeelsonError } from '../../core/errors.js';
import type { KubeObject } from '../../core/model/object.js';
import { isApiError } from '../../kube/api-error.js';
import type { ClusterClient } from '../../kube/client.js';
import { createOnce } from '../../kube/create-once.js';
import { plainNamespace } from '../../plan/context/context.js';

interface NamespaceOptions {
  /** Create it when it is missing. */
  create: boolean;
  /** What to create, where the plan has it. Default: a plain Namespace, as Helm makes it. */
  body?: KubeObject;
  /** More labels for the plain Namespace. */
  labels?: Record<string, string>;
}

/** Makes sure that a release's namespace exists and can hold its lock and records. */
export async function ensureNamespace(client: ClusterClient, name: string, options: NamespaceOptions): Promise<void> {
  let live: KubeObject | undefined;
  try {
    live = await client.get({ apiVersion: 'v1', kind: 'Namespace', name }, { metadataOnly: true });
  } catch (error) {
    // A user with rights in only one namespace may not read even that Namespace.
    if (isApiError(error, 403)) return;
    throw error;
  }
  if (live?.metadata.deletionTimestamp) {
    throw new KeelsonError('namespace-terminating', `the namespace ${name} is being deleted`, {
      hint: 'wait until it is gone, and run the command again',
    });
  }
  if (live) return;
  if (options.create) return createNamespace(client, options.body ?? plainNamespace(name, options.labels));
  throw new KeelsonError('namespace-missing', `the namespace ${name} does not exist`, {
    hint: 'create it, or turn createNamespace on for the release',
  });
}

export async function createNamespace(client: ClusterClient, body: KubeObject): Promise<void> {
  await createOnce(client, body, { isOurs: () => true }).catch((error) => {
    // Another release or run was quicker.
    if (!isApiError(error, 409)) throw error;
  });
}
