import type { JsonObject } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';

export type Readiness =
  | { state: 'ready' }
  /** `stuck` may still recover, and fails a wait only after the release's `failAfter`. `failed` is final. */
  | { state: 'progressing' | 'stuck' | 'failed'; reason: string };

export const READY: Readiness = { state: 'ready' };
export const progressing = (reason: string): Readiness => ({ state: 'progressing', reason });
export const NOT_SEEN = progressing('its controller has not seen the change yet');

export function describeCondition({ type, status, reason, message }: JsonObject): string {
  return [reason, message].filter(Boolean).join(': ') || `${type} is ${status}`;
}

/** Whether a status or a condition says that it is about an earlier spec. Argo Rollouts gives the number as text. */
export function isOutdated(report: JsonObject | undefined, { metadata: { generation } }: KubeObject): boolean {
  return generation !== undefined && Number(report?.observedGeneration ?? generation) < generation;
}
