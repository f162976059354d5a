// What one object uses of a ResourceQuota, counted as the server counts it.
import { getAt, getOwn, type JsonObject, objectsAt, stringAt } from '../core/data/json.js';
import { groupOf, type KubeObject } from '../core/model/object.js';
import { isKind } from './kinds.js';
import { amountOf, largest, ONE } from './quantity.js';
import { sizeOf } from './storage.js';

/** The core kinds that a quota may count under their bare plural. */
const COUNTED: Record<string, string> = {
  configmaps: 'ConfigMap',
  persistentvolumeclaims: 'PersistentVolumeClaim',
  pods: 'Pod',
  replicationcontrollers: 'ReplicationController',
  resourcequotas: 'ResourceQuota',
  secrets: 'Secret',
  services: 'Service',
};

/** `plural` is the resource name of the object's kind. The result has the same scale as that of `amountOf`. */
export function usageOf(object: KubeObject, resource: string, plural: string): bigint {
  const group = groupOf(object.apiVersion);
  if (resource === `count/${plural}${group && `.${group}`}`) return ONE;
  const hasEnded = isKind(object, 'Pod') && /^(?:Succeeded|Failed)$/.test(stringAt(object, 'status', 'phase') ?? '');
  if (hasEnded) return 0n;
  if (isKind(object, getOwn(COUNTED, resource) ?? '')) return ONE;
  if (isKind(object, 'PersistentVolumeClaim')) return pvcUsage(object, resource);
  if (isKind(object, 'Service')) return serviceUsage(object, resource);
  return isKind(object, 'Pod') ? podUsage(object, resource) : 0n;
}

export function storageClassOf(pvc: KubeObject): string | undefined {
  const annotated = pvc.metadata.annotations?.['volume.beta.kubernetes.io/storage-class'];
  return annotated ?? stringAt(pvc, 'spec', 'storageClassName');
}

function pvcUsage(pvc: KubeObject, resource: string): bigint {
  const own = resource.replace(`${storageClassOf(pvc)}.storageclass.storage.k8s.io/`, '');
  if (own === 'persistentvolumeclaims') return ONE;
  if (own !== 'requests.storage') return 0n;
  const sizes = [sizeOf(pvc), getAt(pvc, 'status', 'allocatedResources', 'storage')];
  return largest(sizes.map((size) => amountOf(size) ?? 0n));
}

function serviceUsage(service: KubeObject, resource: string): bigint {
  const type = stringAt(service, 'spec', 'type');
  if (resource === 'services.loadbalancers') return type === 'LoadBalancer' ? ONE : 0n;
  if (resource !== 'services.nodeports' || (type !== 'NodePort' && type !== 'LoadBalancer')) return 0n;
  const allocates = getAt(service, 'spec', 'allocateLoadBalancerNodePorts') !== false;
  return ONE * BigInt(objectsAt(service, 'spec', 'ports').filter(({ nodePort }) => allocates || nodePort).length);
}

function podUsage(pod: KubeObject, resource: string): bigint {
  const [, side = 'requests', name = ''] = /^(?:(requests|limits)\.)?(.*)$/.exec(resource) ?? [];
  const own = (holder: JsonObject) => {
    const requested = amountOf(getAt(holder, 'resources', side, name));
    // A request that is left out equals the limit.
    return requested ?? amountOf(getAt(holder, 'resources', 'limits', name)) ?? 0n;
  };
  const sum = (containers: JsonObject[]) => containers.reduce((total, container) => total + own(container), 0n);
  const inits = objectsAt(pod, 'spec', 'initContainers');
  const isSidecar = ({ restartPolicy }: JsonObject) => restartPolicy === 'Always';
  const starting = inits.map((container, at) => own(container) + sum(inits.slice(0, at).filter(isSidecar)));
  const running = sum([...objectsAt(pod, 'spec', 'containers'), ...inits.filter(isSidecar)]);
  return largest([running, ...starting]) + (amountOf(getAt(pod, 'spec', 'overhead', name)) ?? 0n);
}
