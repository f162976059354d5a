// Reads the objects of many releases together, by one list for each kind.
import { groupBy } from '../../core/collections.js';
import { type KubeObject, refOf } from '../../core/model/object.js';
import type { ClusterReader } from '../../kube/client.js';
import { isValidLabel, labelSelector } from '../../kube/selector.js';
import { isKind } from '../../objects/kinds.js';
import { MANAGED_BY_LABEL } from '../../objects/ownership.js';
import { type BatchListed, LISTED_PER_WANTED, readKey } from './live-objects.js';

/** The server goes through all objects of the kind for such a list, so it must serve at least this many releases. */
const BATCH_LIST_FROM = 8;
/** Keeps the URL within what gateways allow. */
const INSTANCES_PER_LIST = 100;
/** Most charts put the release's name here, which keeps other people's objects out of the answer. */
const INSTANCE_LABEL = 'app.kubernetes.io/instance';
/** A cluster may hold very many of these, or large ones. */
const BULKY_KINDS = ['Secret', 'ConfigMap', 'Pod', 'Job', 'CustomResourceDefinition'];

type Wanted = Promise<KubeObject[]>;

/**
 * Lists one release's objects together with those of all releases that ask in the same tick. The lists may miss any
 * object, so they never prove that one is absent. An object that is missed is read by name, which reports any error.
 */
export function batchList(reader: ClusterReader, wanted: Wanted): Promise<BatchListed> {
  return reader.batches.join({
    key: 'objects',
    member: wanted.catch(() => []),
    async send(members) {
      const all = members.length < BATCH_LIST_FROM ? [] : (await Promise.all(members)).flat();
      const lists = await Promise.all(splitIntoLists(all).map((objects) => list(objects, reader)));
      return new Map(lists.flat().map((object) => [readKey(refOf(object)), object]));
    },
  });
}

function splitIntoLists(wanted: KubeObject[]): KubeObject[][] {
  const findable = wanted.filter((object) => instanceOf(object) !== undefined && !isKind(object, ...BULKY_KINDS));
  const kinds = groupBy(findable, ({ apiVersion, kind }) => `${apiVersion}/${kind}`);
  return [...kinds.values()].flatMap((objects) => {
    const instances = [...groupBy(objects, instanceOf).values()];
    const parts = instances.length < BATCH_LIST_FROM ? 0 : Math.ceil(instances.length / INSTANCES_PER_LIST);
    return Array.from({ length: parts }, (_, part) => instances.filter((_, index) => index % parts === part).flat());
  });
}

async function list(objects: KubeObject[], reader: ClusterReader): Promise<KubeObject[]> {
  const [first] = objects;
  if (!first) return [];
  const { apiVersion, kind, namespace } = refOf(first);
  const instances = new Set(objects.flatMap((object) => instanceOf(object) ?? []));
  const query = {
    apiVersion,
    kind,
    namespace: objects.every(({ metadata }) => metadata.namespace === namespace) ? namespace : undefined,
    labelSelector: labelSelector({ [MANAGED_BY_LABEL]: 'Helm', [INSTANCE_LABEL]: [...instances] }),
  };
  try {
    return (await reader.list(query, { limit: objects.length * LISTED_PER_WANTED })).items;
  } catch {
    // As for a user with rights in some namespaces only, or a version that is no longer served.
    return [];
  }
}

function instanceOf({ metadata }: KubeObject): string | undefined {
  const value = metadata.labels?.[INSTANCE_LABEL];
  return typeof value === 'string' && isValidLabel(INSTANCE_LABEL, value) ? value : undefined;
}
