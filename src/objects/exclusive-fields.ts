import type { PathStep } from '../core/data/field-path.js';
import { getAt, type Json, type JsonObject } from '../core/data/json.js';

const HANDLERS = ['exec', 'httpGet', 'tcpSocket', 'grpc', 'sleep'];
/** Fields that exclude each other in a built-in structure, by the name of the structure or of its list. */
const ONE_OF = new Map<PathStep | undefined, string[]>([
  ['env', ['value', 'valueFrom']],
  ['valueFrom', ['fieldRef', 'resourceFieldRef', 'configMapKeyRef', 'secretKeyRef']],
  ['livenessProbe', HANDLERS],
  ['readinessProbe', HANDLERS],
  ['startupProbe', HANDLERS],
  ['postStart', HANDLERS],
  ['preStop', HANDLERS],
  ['spec', ['minAvailable', 'maxUnavailable']],
]);

/** Whether the server refuses a live field together with the desired ones. It must then be removed, whoever owns it. */
export function isDisplacedKey(key: string, desired: JsonObject, path: readonly PathStep[]): boolean {
  const name = path.findLast((step) => typeof step === 'string');
  if (name === 'volumes') return Object.keys(desired).length > 1;
  if (key === 'rollingUpdate') return desired.type !== undefined && desired.type !== 'RollingUpdate';
  const group = ONE_OF.get(name);
  return group?.includes(key) === true && group.some((other) => desired[other] !== undefined);
}

/**
 * The same for list items. To the server a port with an edited number is another item, and two ports must not have the
 * same name.
 */
export function displacedItems(desired: readonly Json[], path: readonly PathStep[]): (item: Json) => boolean {
  if (path.at(-1) !== 'ports') return () => false;
  const names = new Set(desired.map((port) => getAt(port, 'name')));
  const mustBeNamed = (port: Json) => getAt(port, 'port') !== undefined;
  return (port) => {
    const name = getAt(port, 'name');
    return names.has(name) && (name !== undefined || mustBeNamed(port));
  };
}
