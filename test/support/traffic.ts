import { setImmediate } from 'node:timers/promises';
import { vi } from 'vitest';
import { type ApiRequest, Requester } from '../../src/kube/requester.js';

interface Traffic {
  reads: number;
  dryRuns: number;
  writes: number;
  /** The longest chain of requests in which each waits for the answer to the one before. */
  roundTrips: number;
}

/** More turns of the event loop than any code takes to send what it can. */
const QUIET_TURNS = 50;

/**
 * Counts what `work` sends to the real server. Answers are held back until it has nothing more to send, and then
 * given all at once, so the number of such rounds does not depend on how fast the machine is.
 */
export async function trafficOf(changeSet: () => Promise<unknown>): Promise<Traffic> {
  const traffic = { reads: 0, dryRuns: 0, writes: 0, watches: 0, roundTrips: 0 };
  const { json } = Requester.prototype;
  let round: { answers: Promise<unknown>[]; ended: Promise<void> } | undefined;

  async function endWhenQuiet(answers: Promise<unknown>[]): Promise<void> {
    for (let seen = -1; seen < answers.length; ) {
      seen = answers.length;
      await Promise.allSettled(answers);
      for (let turn = 0; turn < QUIET_TURNS; turn++) await setImmediate();
    }
    traffic.roundTrips++;
    round = undefined;
  }

  const spy = vi.spyOn(Requester.prototype, 'json').mockImplementation(function (this: Requester, request: ApiRequest) {
    const answer = json.call(this, request);
    // The clock decides how often a lock is renewed.
    if (request.method === 'PATCH' && request.path.includes('/leases/')) return answer;
    traffic[request.counter]++;
    if (round) round.answers.push(answer);
    else {
      const answers = [answer];
      round = { answers, ended: endWhenQuiet(answers) };
    }
    answer.catch(() => {});
    return round.ended.then(() => answer);
  });
  try {
    await changeSet();
  } finally {
    spy.mockRestore();
  }
  const { watches, ...counted } = traffic;
  return counted;
}
