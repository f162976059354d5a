// Reads the status of a custom resource, using the names that operators commonly use.
import { getAt, type Json, numberAt, objectAt, objectsAt, stringAt } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import { describeCondition, isOutdated, NOT_SEEN, progressing, READY, type Readiness } from './conditions.js';

/** Conditions that are true when all is well, the most significant first. */
export const READY_CONDITIONS = [
  'Ready',
  'Available',
  'AllReplicasReady',
  'Programmed',
  'Accepted',
  'Synced',
  'Reconciled',
  'ReconcileSuccess',
  'Healthy',
  'Valid',
];
/** Conditions that are true while something is wrong. */
const TROUBLE_CONDITIONS = ['Failed', 'Error', 'Degraded', 'NotReady'];

export const PHASE_FIELDS = ['phase', 'state', 'status'];
const UNDER_WAY =
  /^(pending|progressing|in ?progress|creating|initiali[sz]ing|provisioning|updating|upgrading|not[ _-]?ready)$/i;
const IN_TROUBLE = /(failed|failure|error|degraded|backoff)$/i;

export function customReadiness(object: KubeObject): Readiness {
  // A route of the Gateway API has conditions for each gateway that it attaches to.
  const holders = [objectAt(object, 'status'), ...objectsAt(object, 'status', 'parents')];
  const all = holders.flatMap((holder) => objectsAt(holder, 'conditions'));
  const conditions = READY_CONDITIONS.flatMap((wanted) => all.filter(({ type }) => type === wanted));
  const [first] = conditions;
  // Only the first is checked: some controllers update the generation of another condition only when that condition
  // changes.
  if (isOutdated(first, object)) return NOT_SEEN;
  const unmet = conditions.find(({ status }) => status !== 'True');
  if (unmet) return progressing(describeCondition(unmet));
  if (first?.type === 'Ready') return READY;
  const trouble = all.find(({ type, status }) =>
    type === 'ResolvedRefs' ? status === 'False' : TROUBLE_CONDITIONS.includes(String(type)) && status === 'True',
  );
  if (trouble && !isOutdated(trouble, object)) return progressing(describeCondition(trouble));
  if (getAt(object, 'status', 'ready') === false) return progressing('its status says that it is not ready');
  const [ready, wanted] = ['readyReplicas', 'replicas'].map((field) => numberAt(object, 'status', field));
  if (!first && ready !== undefined && ready < (wanted ?? 0))
    return progressing(`${ready} of ${wanted} replicas ready`);
  return byPhase(object);
}

function byPhase(object: KubeObject): Readiness {
  for (const field of PHASE_FIELDS) {
    const phase = stringAt(object, 'status', field) ?? '';
    const reason = [`its ${field} is ${phase}`, stringAt(object, 'status', 'message')].filter(Boolean).join(': ');
    if (UNDER_WAY.test(phase)) return progressing(reason);
    if (IN_TROUBLE.test(phase) && !/\s|^no/i.test(phase)) return { state: 'stuck', reason };
  }
  return READY;
}

/** Whether its controller has reported anything. A generation alone only says that it has begun. */
export function hasStatus(object: KubeObject): boolean {
  const { observedGeneration: _generation, ...status } = objectAt(object, 'status') ?? {};
  return !isEmpty(status);
}

function isEmpty(value: Json | undefined): boolean {
  return typeof value === 'object' ? Object.values(value ?? {}).every(isEmpty) : value === undefined || value === '';
}
