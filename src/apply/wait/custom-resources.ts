// What the status of a custom resource says, by the names that operators commonly use.
import { type Json, objectAt, objectsAt, stringAt } from '../../core/json.js';
import type { KubeObject } from '../../core/object.js';
import { describeCondition, isOutdated, NOT_SEEN, progressing, READY, type Readiness } from './conditions.js';

/** Conditions that are true once all is well, the most telling first. */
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

export const PHASE_FIELDS = ['phase', 'state', 'status'];
const UNDER_WAY = /^(pending|progressing|in ?progress|creating|initiali[sz]ing|provisioning|updating|upgrading)$/i;
const IN_TROUBLE = /^(failed|error|degraded)$/i;

export function customReadiness(object: KubeObject): Readiness {
  // A route of the Gateway API has conditions for each gateway that it attaches to.
  const holders = [objectAt(object, 'status'), ...objectsAt(object, 'status', 'parents')];
  const all = holders.flatMap((holder) => objectsAt(holder, 'conditions'));
  const conditions = READY_CONDITIONS.flatMap((wanted) => all.filter(({ type }) => type === wanted));
  const [first] = conditions;
  // Some controllers leave the generation of a lesser condition as it is until that condition changes.
  if (isOutdated(first, object)) return NOT_SEEN;
  const unmet = conditions.find(({ status }) => status !== 'True');
  if (unmet) return progressing(describeCondition(unmet));
  return first?.type === 'Ready' ? READY : byPhase(object);
}

function byPhase(object: KubeObject): Readiness {
  for (const field of PHASE_FIELDS) {
    const phase = stringAt(object, 'status', field) ?? '';
    const reason = [`its ${field} is ${phase}`, stringAt(object, 'status', 'message')].filter(Boolean).join(': ');
    if (UNDER_WAY.test(phase)) return progressing(reason);
    if (IN_TROUBLE.test(phase)) return { state: 'stuck', reason };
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
