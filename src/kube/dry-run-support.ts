// An aggregated API is a server of its own, which may ignore `dryRun` and store the object.
import { getAt, type JsonObject, objectAt, objectsAt } from '../core/data/json.js';
import { Memo } from '../core/memo.js';
import { groupOf } from '../core/model/object.js';
import { isApiError } from './api-error.js';
import type { ClusterReader, ResourceType } from './client.js';

type Source = Pick<ClusterReader, 'get' | 'openApi'>;

/** Finds out, once for each API, where a dry run is safe. */
export class DryRunSupport {
  readonly #documents = new Memo<Promise<JsonObject | 'local' | undefined>>();

  async covers(type: ResourceType, source: Source): Promise<boolean> {
    const { apiVersion } = type;
    const document = await this.#documents.get(apiVersion, async () =>
      (await isLocal(apiVersion, source)) ? 'local' : source.openApi(apiVersion),
    );
    return document === 'local' || offersDryRun(document, type);
  }
}

/**
 * Whether the API server itself is known to serve this API. Then the OpenAPI document, which may be large, is not
 * needed.
 */
async function isLocal(apiVersion: string, source: Source): Promise<boolean> {
  const name = `${apiVersion.split('/')[1]}.${groupOf(apiVersion)}`;
  try {
    const service = await source.get({ apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService', name });
    return service !== undefined && !getAt(service, 'spec', 'service');
  } catch (error) {
    if (isApiError(error, 403)) return false;
    throw error;
  }
}

function offersDryRun(document: JsonObject | undefined, { plural }: ResourceType): boolean {
  const writes = Object.entries(objectAt(document, 'paths') ?? {})
    .filter(([path]) => path.endsWith(`/${plural}`) || path.endsWith(`/${plural}/{name}`))
    .flatMap(([, item]) =>
      ['post', 'patch']
        .filter((method) => objectAt(item, method))
        .map((method) => [...objectsAt(item, 'parameters'), ...objectsAt(item, method, 'parameters')]),
    );
  const isDryRun = ({ name, $ref }: JsonObject) => name === 'dryRun' || /\/dryRun(?:-\w+)?$/.test(String($ref));
  return writes.length > 0 && writes.every((parameters) => parameters.some(isDryRun));
}
