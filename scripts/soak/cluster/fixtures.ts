// Cluster-wide things that sequences share: each is set up on first use, and all go when the run ends.
import { uniqueName } from '../../../test/support/cluster.js';
import type { Data } from '../data.js';
import { create, destroy, must } from './client.js';

export class Fixtures {
  /** Part of every name, so that runs can share a cluster. */
  readonly run = uniqueName('soak');
  readonly #made = new Map<string, Promise<Data>>();
  readonly #cleanUps: (() => unknown)[] = [];

  once<T>(key: string, make: () => Promise<T>): Promise<T> {
    if (!this.#made.has(key)) this.#made.set(key, make());
    return this.#made.get(key) as Promise<T>;
  }

  async install(...objects: Data[]): Promise<void> {
    for (const object of objects) {
      await must(create(object));
      this.atEnd(() => destroy(object));
    }
  }

  atEnd(cleanUp: () => unknown): void {
    this.#cleanUps.unshift(cleanUp);
  }

  async close(): Promise<void> {
    for (const cleanUp of this.#cleanUps.splice(0)) await cleanUp();
  }
}
