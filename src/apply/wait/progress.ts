import { formatRef, type KubeObject, type ObjectRef, objectKey, refOf } from '../../core/model/object.js';
import { progressing, type Readiness } from './conditions.js';
import type { Unready } from './explain.js';
import { cannotRun, hasPods, lacksPods, type PodTrouble } from './pods.js';

/** Gives the readiness of an object from its live state, if it exists, and from the state in which it was last seen. */
export type Judge = (live: KubeObject | undefined, last: KubeObject) => Readiness;

interface Followed {
  latest: KubeObject;
  isGone: boolean;
  readiness: Readiness;
  stuckSince?: number;
  troubles: PodTrouble[];
  /** When each pod was first seen unable to run, by UID. A crashing pod looks well between its crashes. */
  troubledSince: Map<string | undefined, number>;
}

/** Tracks which objects are not ready yet, why, and whether they can still become ready. Times are in milliseconds. */
export class Progress {
  readonly total: number;
  /** Whether any object was ever seen not to be ready. */
  hadToWait = false;
  readonly #followed = new Map<string, Followed>();
  readonly #judge: Judge;
  readonly #together: boolean;

  /** With `together`, an object that is ready is still followed, and is awaited again if that changes. */
  constructor(objects: KubeObject[], judge: Judge, now: number, { together = false }: { together?: boolean } = {}) {
    this.total = objects.length;
    this.#judge = judge;
    this.#together = together;
    for (const latest of objects) {
      const key = objectKey(refOf(latest));
      this.#followed.set(key, {
        latest,
        isGone: false,
        readiness: progressing(''),
        troubles: [],
        troubledSince: new Map(),
      });
      this.see(key, latest, now);
    }
  }

  get isDone(): boolean {
    return this.#awaited.length === 0;
  }

  /** Those that are followed, as last seen. */
  get all(): KubeObject[] {
    return [...this.#followed.values()].map(({ latest }) => latest);
  }

  /** The workloads whose pods may be in trouble. */
  get workloads(): KubeObject[] {
    const isSuspect = ({ latest, readiness }: Followed) => (readiness.state === 'ready' ? lacksPods : hasPods)(latest);
    return [...this.#followed.values()].filter(isSuspect).map(({ latest }) => latest);
  }

  get unready(): Unready[] {
    return this.#awaited.map(toUnready);
  }

  /** For a progress view: each object with the best reason known. */
  get summary(): { object: ObjectRef; reason: string }[] {
    return this.#awaited.map((followed) => {
      const { object, reason } = toUnready(followed);
      const trouble = followed.troubles.find(({ type }) => type !== 'starting');
      return { object: refOf(object), reason: trouble ? `${reason}; ${describeTrouble(trouble)}` : reason };
    });
  }

  see(key: string, live: KubeObject | undefined, now: number): void {
    const followed = this.#followed.get(key);
    if (!followed || followed.readiness.state === 'failed') return;
    const readiness = this.#judge(live, followed.latest);
    Object.assign(followed, { latest: live ?? followed.latest, isGone: !live, readiness });
    followed.stuckSince = readiness.state === 'stuck' ? (followed.stuckSince ?? now) : undefined;
    if (readiness.state !== 'ready') this.hadToWait = true;
    else if (!this.#together) this.#followed.delete(key);
    // `troubledSince` stays, since a crashing pod may be ready for a moment.
    else if (!lacksPods(followed.latest)) followed.troubles = [];
  }

  /** Checks the awaited objects again, since some become ready only because time has passed. */
  tick(now: number): void {
    for (const { latest, isGone } of this.#awaited)
      this.see(objectKey(refOf(latest)), isGone ? undefined : latest, now);
  }

  seePods(workload: KubeObject, troubles: PodTrouble[], now: number): void {
    const followed = this.#followed.get(objectKey(refOf(workload)));
    if (!followed || (followed.readiness.state === 'ready' && !lacksPods(followed.latest))) return;
    followed.troubles = troubles;
    const since = new Map<string | undefined, number>();
    for (const { pod, type } of troubles) {
      const counts = type === 'image' || (type === 'crash' && this.#crashCounts(followed));
      const first = followed.troubledSince.get(pod.metadata.uid) ?? (counts ? now : undefined);
      if (first !== undefined) since.set(pod.metadata.uid, first);
    }
    followed.troubledSince = since;
  }

  /** The objects that have failed, or have been stuck since before `moment`. */
  hopeless(moment: number): Unready[] {
    const isOld = (since: number | undefined) => since !== undefined && since <= moment;
    const isHopeless = ({ readiness, stuckSince, troubles, troubledSince }: Followed) =>
      readiness.state === 'failed' ||
      isOld(stuckSince) ||
      troubles.filter(cannotRun).some(({ pod }) => isOld(troubledSince.get(pod.metadata.uid)));
    return this.#awaited.filter(isHopeless).map(toUnready);
  }

  get #awaited(): Followed[] {
    return [...this.#followed.values()].filter(
      ({ readiness, troubles }) => readiness.state !== 'ready' || troubles.some(cannotRun),
    );
  }

  /**
   * Whether crashes may fail the wait early. They may not for a Job, which has its own limit on retries, nor while
   * other objects are starting: a server often crashes only until its database is up.
   */
  #crashCounts({ latest }: Followed): boolean {
    const isLooping = ({ troubles, troubledSince }: Followed) =>
      troubledSince.size > 0 || troubles[0]?.type === 'crash';
    return latest.kind !== 'Job' && this.#awaited.every(isLooping);
  }
}

function toUnready({ latest, readiness }: Followed): Unready {
  return { object: latest, reason: readiness.state === 'ready' ? 'a pod cannot run' : readiness.reason };
}

export function describeTrouble({ pod, reason }: PodTrouble): string {
  return `${formatRef({ kind: pod.kind, name: pod.metadata.name })}: ${reason}`;
}
