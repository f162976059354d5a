import { hasCode } from '../../core/errors.js';
import { Memo } from '../../core/memo.js';
import type { KubeObject } from '../../core/model/object.js';
import { isApiError } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import type { Typed } from '../../objects/kinds.js';

/** Lists the metadata of objects by kind and namespace. Each list is requested only once. */
export class MetadataLists {
  readonly #reader: ClusterReader;
  readonly #lists = new Memo<Promise<KubeObject[] | undefined>>();

  constructor(reader: ClusterReader) {
    this.#reader = reader;
  }

  /** `undefined` if the kind cannot be listed. Without a namespace, it lists all namespaces. */
  list(type: Typed, namespace: string | undefined): Promise<KubeObject[] | undefined> {
    return this.#lists.get(`${type.apiVersion}/${type.kind}/${namespace}`, async () => {
      try {
        return (await this.#reader.list({ ...type, namespace }, { metadataOnly: true })).items;
      } catch (error) {
        // A kind that has left the cluster has no objects.
        if (hasCode(error, 'unknown-kind')) return [];
        // A conversion webhook that is down gives a 500.
        if (isApiError(error, 403, 500)) return undefined;
        throw error;
      }
    });
  }
}
