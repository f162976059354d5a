import { KeelsonError } from '../core/errors.js';
import { groupOf } from '../core/model/object.js';
import type { Discovery, KubeVersion, ResourceType } from './client.js';
import { fetchDiscovery, fixedType } from './discovery.js';
import { buildPath } from './paths.js';
import type { Requester } from './requester.js';

/** Fetches a cluster's version and API discovery once for all callers. A failure is not cached. */
export class DiscoveryCache {
  readonly #requester: Requester;
  #version?: Promise<KubeVersion>;
  #known?: Discovery;
  #fetching?: Promise<Discovery>;

  constructor(requester: Requester) {
    this.#requester = requester;
  }

  version(): Promise<KubeVersion> {
    this.#version ??= this.#read<KubeVersion>(['version']).then(
      ({ gitVersion, major, minor }) => ({ gitVersion, major, minor }),
      (error) => {
        this.#version = undefined;
        throw error;
      },
    );
    return this.#version;
  }

  async discover(refresh = false): Promise<Discovery> {
    if (this.#known && !refresh) return this.#known;
    // A fetch that is already running may have been answered before the change that the caller wants to see.
    if (refresh) await this.#fetching?.catch(() => {});
    this.#fetching ??= this.#fetch();
    return this.#fetching;
  }

  async typeOf(apiVersion: string, kind: string): Promise<ResourceType> {
    const known = fixedType(apiVersion, kind) ?? (await this.#findKnown(apiVersion, kind));
    if (known) return known;
    const discovery = await this.discover(true);
    const type = discovery.find(apiVersion, kind);
    if (type) return type;
    const other = discovery.findInGroup(groupOf(apiVersion), kind);
    throw new KeelsonError('unknown-kind', `the cluster does not serve ${kind} in ${apiVersion}`, {
      hint: other ? `use ${other.apiVersion}` : 'check the spelling, or install its CustomResourceDefinition first',
    });
  }

  async #findKnown(apiVersion: string, kind: string): Promise<ResourceType | undefined> {
    const discovery = await this.discover();
    return discovery.broken.includes(apiVersion) ? undefined : discovery.find(apiVersion, kind);
  }

  async #fetch(): Promise<Discovery> {
    try {
      this.#known = await fetchDiscovery((segments, accept) => this.#read(segments, accept));
      return this.#known;
    } finally {
      this.#fetching = undefined;
    }
  }

  #read<T>(segments: string[], accept?: string): Promise<T> {
    const subject = 'cannot ask the cluster what it serves';
    return this.#requester.json({ subject, counter: 'reads', method: 'GET', path: buildPath(segments), accept });
  }
}
