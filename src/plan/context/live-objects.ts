import { groupOf, type KubeObject, type ObjectRef, objectKey, refOf } from '../../core/model/object.js';
import { isApiError } from '../../kube/api-error.js';
import type { ClusterReader, ObjectList } from '../../kube/client.js';
import { isValidLabel, labelSelector } from '../../kube/selector.js';
import { MANAGED_BY_LABEL } from '../../objects/ownership.js';

/** From this many objects of one kind in one namespace, a list is cheaper than reading each. */
const LIST_FROM = 3;
/** A list stops at this many objects for each one wanted, so that other people's objects cost little. */
export const LISTED_PER_WANTED = 3;
const NAMES_PER_WANTED = 25;

type Read = Promise<KubeObject | undefined>;

/** Live objects that were read for many releases at once, by `readKey`. */
export type BatchListed = ReadonlyMap<string, KubeObject>;

/** The live objects of one release, each read once. */
export class LiveObjects {
  readonly #reader: ClusterReader;
  readonly #reads = new Map<string, Read>();
  readonly #missingNamespaces = new Set<string | undefined>();
  #batchListed: BatchListed = new Map();
  #started: Promise<unknown> = Promise.resolve();

  constructor(reader: ClusterReader) {
    this.#reader = reader;
  }

  /** In the version asked for or, where that is not served, in the one that is. */
  async get(ref: ObjectRef): Read {
    await this.#started;
    if (this.#missingNamespaces.has(ref.namespace)) return undefined;
    return this.#known(ref) ?? this.#remember(ref, this.#readOne(ref));
  }

  /** Reads a namespace before anything else. If it is missing, no object in it has to be read. */
  startWithNamespace(name: string): void {
    this.#started = this.get({ apiVersion: 'v1', kind: 'Namespace', name }).then(
      (namespace) => namespace ?? this.#missingNamespaces.add(name),
      // Without the right to see it, its objects are read one by one.
      () => {},
    );
  }

  /** Waits for a list that is shared with other releases, and then reads only the objects that it missed. */
  startWithBatch(listing: Promise<BatchListed>): void {
    this.#started = listing.then((batchListed) => {
      this.#batchListed = batchListed;
    });
  }

  /**
   * Starts to read many objects, with lists where that is cheaper. `expected` says whether they most likely exist. A
   * namespaced object that names no namespace is looked for in `namespace`.
   */
  prefetch(objects: readonly KubeObject[], options: { namespace: string; expected: boolean }): void {
    // Whatever fails here fails again, and is reported, when the object is asked for.
    this.#started = this.#started.then(() => this.#start(objects, options)).catch(() => {});
  }

  async #start(objects: readonly KubeObject[], { namespace, expected }: { namespace: string; expected: boolean }) {
    const discovery = await this.#reader.discover();
    const groups = new Map<string, Map<string, KubeObject>>();
    for (const object of objects) {
      const type = discovery.broken.includes(object.apiVersion)
        ? undefined
        : discovery.find(object.apiVersion, object.kind);
      const home = type?.namespaced ? object.metadata.namespace || namespace : undefined;
      const placed = { ...object, metadata: { ...object.metadata, namespace: home } };
      if (!type || this.#missingNamespaces.has(home) || this.#known(refOf(placed))) continue;
      const group = `${object.apiVersion}/${object.kind}/${home}`;
      groups.set(group, (groups.get(group) ?? new Map()).set(object.metadata.name, placed));
    }
    for (const group of groups.values()) this.#readGroup([...group.values()], expected);
  }

  #readGroup(objects: KubeObject[], expected: boolean): void {
    const listed = objects.length < LIST_FROM ? undefined : this.#list(objects, expected);
    const found = listed?.then((list) => list && new Map(list.items.map((item) => [item.metadata.name, item])));
    const read = async (ref: ObjectRef): Read => {
      const item = (await found)?.get(ref.name);
      if (expected && item) return item;
      // Only a whole list without a selector proves that an object is absent.
      return !expected && !item && (await listed)?.truncated === false ? undefined : this.#readOne(ref);
    };
    for (const ref of objects.map(refOf)) void this.#remember(ref, read(ref));
  }

  async #list(objects: KubeObject[], expected: boolean): Promise<ObjectList | undefined> {
    const [first] = objects;
    if (!first) return undefined;
    const query = { apiVersion: first.apiVersion, kind: first.kind, namespace: first.metadata.namespace };
    try {
      if (!expected)
        return await this.#reader.list(query, { metadataOnly: true, limit: objects.length * NAMES_PER_WANTED });
      const selector = labelSelector({ ...sharedLabels(objects), [MANAGED_BY_LABEL]: 'Helm' });
      return await this.#reader.list(
        { ...query, labelSelector: selector },
        { limit: objects.length * LISTED_PER_WANTED },
      );
    } catch (error) {
      if (isApiError(error, 403, 405)) return undefined;
      throw error;
    }
  }

  async #readOne(ref: ObjectRef): Read {
    const discovery = await this.#reader.discover();
    const type = discovery.find(ref.apiVersion, ref.kind) ?? discovery.findInGroup(groupOf(ref.apiVersion), ref.kind);
    return type && this.#reader.get({ ...ref, apiVersion: type.apiVersion });
  }

  #known(ref: ObjectRef): KubeObject | Read | undefined {
    const key = readKey(ref);
    return this.#batchListed.get(key) ?? this.#reads.get(key);
  }

  #remember(ref: ObjectRef, read: Read): Read {
    // A failed read that nobody awaits must not end the process.
    read.catch(() => {});
    this.#reads.set(readKey(ref), read);
    return read;
  }
}

export function readKey(ref: ObjectRef): string {
  return `${ref.apiVersion} ${objectKey(ref)}`;
}

function sharedLabels(objects: KubeObject[]): Record<string, string> {
  const labels = Object.entries(objects[0]?.metadata.labels ?? {}).filter(
    ([key, value]) =>
      typeof value === 'string' &&
      isValidLabel(key, value) &&
      objects.every(({ metadata }) => metadata.labels?.[key] === value),
  );
  return Object.fromEntries(labels);
}
