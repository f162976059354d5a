import { formatRef, type KubeObject, type ObjectRef, objectKey, refOf } from '../../core/object.js';
import type { Unready } from './explain.js';
import type { PodTrouble } from './pods.js';
import type { Readiness } from './readiness.js';

/** Says how far an object is, given its live state, if it exists, and the state it was first seen in. */
export type Judge = (live: KubeObject | undefined, first: KubeObject) => Readiness;

interface Awaited {
  first: KubeObject;
  latest: KubeObject;
  readiness: Exclude<Readiness, { state: 'ready' }>;
  stuckSince?: number;
  troubles: PodTrouble[];
  /** When each pod was first seen unable to run, by UID. A crashing pod looks well between its crashes. */
  troubledSince: Map<string | undefined, number>;
}

/** Which of some objects are still awaited, why, and whether there is hope. Times are in milliseconds. */
export class Progress {
  readonly total: number;
  readonly #awaited = new Map<string, Awaited>();
  readonly #judge: Judge;

  constructor(objects: KubeObject[], judge: Judge, now: number) {
    this.total = objects.length;
    this.#judge = judge;
    for (const first of objects) {
      const readiness = judge(first, first);
      if (readiness.state === 'ready') continue;
      const stuckSince = readiness.state === 'stuck' ? now : undefined;
      const awaited = { first, latest: first, readiness, stuckSince, troubles: [], troubledSince: new Map() };
      this.#awaited.set(objectKey(refOf(first)), awaited);
    }
  }

  get isDone(): boolean {
    return this.#awaited.size === 0;
  }

  get objects(): KubeObject[] {
    return [...this.#awaited.values()].map(({ latest }) => latest);
  }

  get unready(): Unready[] {
    return [...this.#awaited.values()].map(toUnready);
  }

  /** For a progress view: each object with the best reason known. */
  get summary(): { object: ObjectRef; reason: string }[] {
    return [...this.#awaited.values()].map(({ latest, readiness, troubles: [trouble] }) => ({
      object: refOf(latest),
      reason:
        trouble && trouble.type !== 'starting' ? `${readiness.reason}; ${describeTrouble(trouble)}` : readiness.reason,
    }));
  }

  see(key: string, live: KubeObject | undefined, now: number): void {
    const awaited = this.#awaited.get(key);
    if (!awaited || awaited.readiness.state === 'failed') return;
    const readiness = this.#judge(live, awaited.first);
    if (readiness.state === 'ready') {
      this.#awaited.delete(key);
      return;
    }
    awaited.latest = live ?? awaited.latest;
    awaited.readiness = readiness;
    awaited.stuckSince = readiness.state === 'stuck' ? (awaited.stuckSince ?? now) : undefined;
  }

  seePods(workload: KubeObject, troubles: PodTrouble[], now: number): void {
    const awaited = this.#awaited.get(objectKey(refOf(workload)));
    if (!awaited) return;
    awaited.troubles = troubles;
    const since = new Map<string | undefined, number>();
    for (const { pod, type } of troubles) {
      const counts = type === 'image' || (type === 'crash' && this.#crashCounts(awaited));
      const first = awaited.troubledSince.get(pod.metadata.uid) ?? (counts ? now : undefined);
      if (first !== undefined) since.set(pod.metadata.uid, first);
    }
    awaited.troubledSince = since;
  }

  /** The objects that have failed, or have been stuck since before `moment`. */
  hopeless(moment: number): Unready[] {
    const isOld = (since: number | undefined) => since !== undefined && since <= moment;
    const isHopeless = ({ readiness, stuckSince, troubles, troubledSince }: Awaited) =>
      readiness.state === 'failed' ||
      isOld(stuckSince) ||
      troubles.some(
        ({ pod, type }) => (type === 'image' || type === 'crash') && isOld(troubledSince.get(pod.metadata.uid)),
      );
    return [...this.#awaited.values()].filter(isHopeless).map(toUnready);
  }

  /** A Job has its own limit on retries, and a server often crashes only until its database has come up. */
  #crashCounts({ latest }: Awaited): boolean {
    const isLooping = ({ troubles, troubledSince }: Awaited) => troubledSince.size > 0 || troubles[0]?.type === 'crash';
    return latest.kind !== 'Job' && [...this.#awaited.values()].every(isLooping);
  }
}

function toUnready({ latest, readiness }: Awaited): Unready {
  return { object: latest, reason: readiness.reason };
}

export function describeTrouble({ pod, reason }: PodTrouble): string {
  return `${formatRef({ kind: pod.kind, name: pod.metadata.name })}: ${reason}`;
}
