import { setImmediate } from 'node:timers/promises';

interface Batch {
  members: unknown[];
  result: Promise<unknown>;
}

export interface BatchRequest<Member, Result> {
  /** Calls with the same key share a batch, so they must pass the same kind of member and an equivalent `send`. */
  key: string;
  member: Member;
  /** Default: no limit. */
  maxMembers?: number;
  send(members: Member[]): Promise<Result>;
}

/** Joins the reads that many releases start in the same tick of the event loop, so that they share one request. */
export class Batches {
  readonly #open = new Map<string, Batch>();

  /** Gives the result of the whole batch. */
  join<Member, Result>({ key, member, maxMembers, send }: BatchRequest<Member, Result>): Promise<Result> {
    let batch = this.#open.get(key);
    if (!batch || batch.members.length === maxMembers) {
      const members: Member[] = [];
      const result = setImmediate().then(() => {
        this.#open.delete(key);
        return send(members);
      });
      batch = { members, result };
      this.#open.set(key, batch);
    }
    batch.members.push(member);
    return batch.result as Promise<Result>;
  }
}
