import { type JsonObject, objectsAt, stringAt } from '../../core/data/json.js';
import { hasCode } from '../../core/errors.js';
import { Memo } from '../../core/memo.js';
import type { KubeObject } from '../../core/model/object.js';
import { isApiError } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import type { Typed } from '../../objects/kinds.js';
import { ownerOf } from '../../objects/ownership.js';

const PVC = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };

interface OwnedPvcs {
  claims: KubeObject[];
  /** A kind that could not be listed, so that there may be more. */
  unlisted?: string;
}

/** The claims of the namespaces in which something is deleted, and their owners. Each list is asked for once. */
export class PvcIndex {
  readonly #reader: ClusterReader;
  readonly #lists = new Memo<Promise<KubeObject[] | undefined>>();

  constructor(reader: ClusterReader) {
    this.#reader = reader;
  }

  /** The metadata of a namespace's claims. `undefined` without the right to list them. */
  inNamespace(namespace: string | undefined): Promise<KubeObject[] | undefined> {
    return this.#list(PVC, namespace);
  }

  /** The claims that the garbage collector deletes with an object, directly or through other objects. */
  async ownedBy({ metadata: { namespace, uid } }: KubeObject): Promise<OwnedPvcs> {
    const all = await this.inNamespace(namespace);
    if (!all) return { claims: [], unlisted: PVC.kind };
    let unlisted: string | undefined;
    const goesWithIt = async (object: KubeObject, visited: Set<unknown>): Promise<boolean> => {
      for (const reference of objectsAt(object, 'metadata', 'ownerReferences')) {
        if (reference.uid === uid) return true;
        if (visited.has(reference.uid)) continue;
        visited.add(reference.uid);
        const [apiVersion = '', kind = ''] = ['apiVersion', 'kind'].map((key) => stringAt(reference, key));
        const candidates = await this.#list({ apiVersion, kind }, namespace);
        if (!candidates) unlisted = kind;
        const owner = candidates?.find(({ metadata }) => metadata.uid === reference.uid);
        if (owner && (await goesWithIt(owner, visited))) return true;
      }
      return false;
    };
    const found = await Promise.all(all.map(async (pvc) => ((await goesWithIt(pvc, new Set())) ? [pvc] : [])));
    return { claims: found.flat(), unlisted };
  }

  /** The Secrets that go with an object, less those that its controller has made and would make again. */
  async secretsTiedTo({ metadata: { namespace, uid } }: KubeObject): Promise<KubeObject[]> {
    const all = namespace === undefined ? [] : await this.#list({ apiVersion: 'v1', kind: 'Secret' }, namespace);
    const isTied = (reference: JsonObject) =>
      reference.uid === uid && !reference.controller && reference.kind !== 'ServiceAccount';
    return (all ?? []).filter(
      (secret) => !ownerOf(secret) && objectsAt(secret, 'metadata', 'ownerReferences').some(isTied),
    );
  }

  /** The claims that a StatefulSet made from its templates, as far as they can be listed. */
  async madeBy(set: KubeObject): Promise<KubeObject[]> {
    const templates = objectsAt(set, 'spec', 'volumeClaimTemplates');
    if (templates.length === 0) return [];
    const stems = new Set(
      templates.map((template) => `${stringAt(template, 'metadata', 'name')}-${set.metadata.name}`),
    );
    const pvcs = (await this.inNamespace(set.metadata.namespace)) ?? [];
    return pvcs.filter(({ metadata }) => stems.has(/^(.*)-\d+$/.exec(metadata.name)?.[1] ?? ''));
  }

  #list(type: Typed, namespace: string | undefined): Promise<KubeObject[] | undefined> {
    return this.#lists.get(`${type.apiVersion}/${type.kind}/${namespace}`, async () => {
      try {
        return (await this.#reader.list({ ...type, namespace }, { metadataOnly: true })).items;
      } catch (error) {
        // An owner whose kind has left the cluster is gone itself.
        if (hasCode(error, 'unknown-kind')) return [];
        // A conversion webhook that is down gives a 500.
        if (isApiError(error, 403, 500)) return undefined;
        throw error;
      }
    });
  }
}
