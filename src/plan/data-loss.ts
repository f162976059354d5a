import { numberAt, objectsAt, stringAt } from '../core/json.js';
import { formatRef, type KubeObject, objectKey, refOf } from '../core/object.js';
import { isApiError } from '../kube/api-error.js';
import type { ClusterReader } from '../kube/client.js';
import { droppedFieldsInUse, instancesOf } from './crd-safety.js';
import { isBuiltIn, isCrd, isKind } from './kinds.js';
import { hasKeepPolicy } from './ownership.js';
import type { Scene } from './scene.js';
import { keysWrittenByHand } from './secret-keys.js';
import type { ObjectStep } from './work.js';

/** The loss of an object that holds no data that we know of, but asks not to be deleted. */
export const MARKED_KEEP = 'an object that is marked helm.sh/resource-policy: keep';

/** The claims of the namespaces in which something is deleted, each namespace listed once. */
export class Claims {
  readonly #reader: ClusterReader;
  readonly #lists = new Map<string, Promise<KubeObject[]>>();

  constructor(reader: ClusterReader) {
    this.#reader = reader;
  }

  /** The claims that the garbage collector deletes with an object, directly or through a StatefulSet. */
  async ownedBy({ metadata: { namespace, uid } }: KubeObject): Promise<KubeObject[]> {
    const ownersOf = (object: KubeObject) => objectsAt(object, 'metadata', 'ownerReferences');
    const claims = (await this.#list('v1', 'PersistentVolumeClaim', namespace)).filter((one) => ownersOf(one).length);
    const throughSets = claims.some((claim) => ownersOf(claim).some(({ kind }) => kind === 'StatefulSet'));
    const sets = throughSets ? await this.#list('apps/v1', 'StatefulSet', namespace) : [];
    const ownedSets = sets.filter((set) => ownersOf(set).some((owner) => owner.uid === uid));
    const doomed = new Set<unknown>([uid, ...ownedSets.map(({ metadata }) => metadata.uid)]);
    return claims.filter((claim) => ownersOf(claim).some((owner) => doomed.has(owner.uid)));
  }

  /** The claims that a StatefulSet made from its templates. */
  async madeBy(set: KubeObject): Promise<KubeObject[]> {
    const templates = objectsAt(set, 'spec', 'volumeClaimTemplates');
    if (templates.length === 0) return [];
    const stems = new Set(
      templates.map((template) => `${stringAt(template, 'metadata', 'name')}-${set.metadata.name}`),
    );
    const claims = await this.#list('v1', 'PersistentVolumeClaim', set.metadata.namespace);
    return claims.filter(({ metadata }) => stems.has(/^(.*)-\d+$/.exec(metadata.name)?.[1] ?? ''));
  }

  #list(apiVersion: string, kind: string, namespace: string | undefined): Promise<KubeObject[]> {
    const key = `${kind}/${namespace}`;
    const list =
      this.#lists.get(key) ??
      this.#reader.list({ apiVersion, kind, namespace }, { metadataOnly: true }).then(
        ({ items }) => items,
        (error) => (isApiError(error, 403) ? [] : Promise.reject(error)),
      );
    this.#lists.set(key, list);
    return list;
  }
}

/** Marks the steps that destroy data, and the CRD changes that would cut it out of other objects. */
export function markLosses(steps: ObjectStep[], claims: Claims, scene: Scene): Promise<ObjectStep[]> {
  const changing = steps.filter(({ action }) => action !== 'none');
  const rewritten = new Map(changing.map((step) => [objectKey(step.ref), step.predicted]));
  return Promise.all(
    steps.map(async (step) => {
      const { action, live, desired } = step;
      const dataLoss = await dataLostBy(step, claims, scene);
      // A step that is reused from an earlier plan has been through here before.
      const problems = step.problems.filter(({ code }) => code !== 'crd-unchecked');
      if (live && desired && isCrd(desired) && (action === 'update' || action === 'adopt')) {
        problems.push(...(await droppedFieldsInUse({ live, desired }, rewritten, scene.reader)));
      }
      return { ...step, dataLoss, problems };
    }),
  );
}

/** What data a step destroys, in words that follow "loses". */
async function dataLostBy(step: ObjectStep, claims: Claims, scene: Scene): Promise<string | undefined> {
  const { action, live, desired, predicted, cascade } = step;
  if (!live || action === 'none' || action === 'create') return undefined;
  if (predicted && deletesClaims(predicted, 'whenScaled') && dropsOrdinals(live, predicted)) {
    return 'the claims of the pods that go';
  }
  if (action !== 'delete' && action !== 'replace') return undefined;
  if (isKind(live, 'PersistentVolumeClaim', 'PersistentVolume')) return 'the data in its volume';
  if (isKind(live, 'Namespace')) return 'everything in it';
  if (isCrd(live)) {
    const instances = await instancesOf(live, scene.reader, { metadataOnly: true, limit: 1 });
    if (!instances) return 'any instances that it has';
    return instances[0] && `its instances, such as ${formatRef(refOf(instances[0]))}`;
  }
  const keys = keysWrittenByHand(live, desired, scene).join(', ');
  // A replace carries added keys over, but between its delete and its create they are nowhere in the cluster.
  if (keys)
    return `what was written into it by hand (${keys})${action === 'replace' ? ', at least if the run is cut' : ''}`;
  if (hasKeepPolicy(live)) return MARKED_KEEP;
  if (cascade === 'orphan') return undefined;
  if (deletesClaims(live, 'whenDeleted')) return 'its claims, by its persistentVolumeClaimRetentionPolicy';
  // Listing the claims of every namespace is worth it only for an operator's object.
  if (live.metadata.namespace === undefined && isBuiltIn(live)) return undefined;
  const owned = await claims.ownedBy(live);
  return owned.length > 0
    ? `the claims that it owns: ${owned.map(({ metadata }) => metadata.name).join(', ')}`
    : undefined;
}

/** Whether a StatefulSet no longer has a pod that it has now. */
function dropsOrdinals(live: KubeObject, predicted: KubeObject): boolean {
  const [count = 0, newCount = count] = [live, predicted].map((set) => numberAt(set, 'spec', 'replicas'));
  const [start = 0, newStart = 0] = [live, predicted].map((set) => numberAt(set, 'spec', 'ordinals', 'start'));
  return count > 0 && (newStart > start || newStart + newCount < start + count);
}

function deletesClaims(object: KubeObject, when: 'whenDeleted' | 'whenScaled'): boolean {
  const policy = stringAt(object, 'spec', 'persistentVolumeClaimRetentionPolicy', when);
  return policy === 'Delete' && objectsAt(object, 'spec', 'volumeClaimTemplates').length > 0;
}
