// The cluster addresses and node ports that a Service asks for by number. Only one Service can hold each.

import { cloneJson, getAt, objectAt, objectsAt } from '../../core/data/json.js';
import { formatRef, type KubeObject, refOf } from '../../core/model/object.js';
import type { Problem } from '../../core/problem.js';
import { isApiError } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import type { FieldError } from '../../objects/field-error.js';
import { isKind } from '../../objects/kinds.js';

export function nodePortsOf(service: KubeObject | undefined): number[] {
  const ports = objectsAt(service, 'spec', 'ports').map(({ nodePort }) => nodePort);
  return [...ports, getAt(service, 'spec', 'healthCheckNodePort')].flatMap((port) =>
    typeof port === 'number' && port > 0 ? port : [],
  );
}

/** The node port that the server has refused, since another Service has it. */
export function takenPortIn({ message }: Problem): number | undefined {
  const port = /Invalid value: (\d+): provided port is already allocated/.exec(message)?.[1];
  return port === undefined ? undefined : Number(port);
}

export function addressesOf(service: KubeObject | undefined): string[] {
  const all = [getAt(service, 'spec', 'clusterIP'), getAt(service, 'spec', 'clusterIPs')].flat();
  return [...new Set(all)].flatMap((one) => (typeof one === 'string' && one !== '' && one !== 'None' ? one : []));
}

/** A Service without the addresses and ports that `holders` have, so that a dry run can check the rest of it. */
export function withoutNumbersOf(service: KubeObject, holders: readonly KubeObject[]): KubeObject {
  if (!isKind(service, 'Service')) return service;
  const copy = cloneJson(service);
  const spec = objectAt(copy, 'spec') ?? {};
  const taken = new Set<unknown>(holders.flatMap((holder) => [...nodePortsOf(holder), ...addressesOf(holder)]));
  for (const port of objectsAt(spec, 'ports')) if (taken.has(port.nodePort)) delete port.nodePort;
  if (taken.has(spec.healthCheckNodePort)) delete spec.healthCheckNodePort;
  if (addressesOf(service).some((address) => taken.has(address))) {
    delete spec.clusterIP;
    delete spec.clusterIPs;
  }
  return copy;
}

/**
 * A dry run accepts an address that is taken. So this looks for a Service that has it, as far as the user's rights
 * allow.
 */
export async function takenAddressErrors(service: KubeObject, reader: ClusterReader): Promise<FieldError[]> {
  const [address] = isKind(service, 'Service') ? addressesOf(service) : [];
  if (address === undefined) return [];
  const { namespace, name } = service.metadata;
  const search = (scope: { namespace?: string; fields?: Record<string, string> }) =>
    reader.list({ apiVersion: 'v1', kind: 'Service', ...scope }).then(
      ({ items }) => items,
      (error) => (isApiError(error, 400, 403) ? undefined : Promise.reject(error)),
    );
  const found =
    (await search({ fields: { 'spec.clusterIP': address } })) ??
    // Servers before 1.31 cannot select by address.
    (await search({})) ??
    (await search({ namespace })) ??
    [];
  return found
    .filter((other) => addressesOf(other).includes(address))
    .filter(({ metadata }) => metadata.name !== name || metadata.namespace !== namespace)
    .map((other) => {
      const message = `${address} is already allocated to ${formatRef(refOf(other))}`;
      return { code: 'invalid-object', field: 'spec.clusterIP', message };
    });
}
