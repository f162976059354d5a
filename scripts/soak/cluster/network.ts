// What goes wrong between keelson and the API server, at one of the writes of an apply.
import { setTimeout as sleep } from 'node:timers/promises';
import { startProxy, type Verdict } from '../../../test/support/proxy.js';
import { all, pick } from '../draw.js';

const failure = (status: number, reason: string, message: string, details?: object): Verdict => ({
  status,
  body: { kind: 'Status', apiVersion: 'v1', status: 'Failure', code: status, reason, message, details },
});

/** Each happens once, and an apply must get over it. */
const GLITCHES: Record<string, Verdict> = {
  unavailable: failure(503, 'ServiceUnavailable', 'the server is currently unable to handle the request'),
  'leader changed': failure(500, '', 'etcdserver: leader changed'),
  'quota conflict': failure(
    409,
    'Conflict',
    'Operation cannot be fulfilled on resourcequotas "company": the object has been modified; please apply your changes to the latest version and try again',
    { name: 'company', kind: 'resourcequotas' },
  ),
  'too many requests': { status: 429, headers: { 'retry-after': '0' } },
};

/** `interrupt` is Ctrl-C. After `kill`, nothing more reaches the server. */
const CUTS = ['interrupt', 'kill'];

export interface Trouble {
  what: string;
  /** Counted from 0. */
  atWrite: number;
}

const atWrite = pick(0, 1, 2, 3, 3, 4, 4, 5, 6, 7, 9);
export const cuts = all({ what: pick(...CUTS), atWrite });
export const glitches = all({ what: pick(...Object.keys(GLITCHES)), atWrite });

/** A way to the cluster on which the trouble happens. */
export async function troubledNetwork({ what, atWrite }: Trouble) {
  const controller = new AbortController();
  let writes = 0;
  const proxy = await startProxy(({ isWrite, method }) => {
    if (what === 'kill' && controller.signal.aborted) return failure(403, 'Forbidden', 'this process is dead');
    // Quotas are not asked about deletes.
    if (!isWrite || (what === 'quota conflict' && method === 'DELETE') || writes++ !== atWrite) return undefined;
    if (CUTS.includes(what)) controller.abort();
    return GLITCHES[what];
  });
  return {
    kubeconfig: proxy.kubeconfig,
    signal: controller.signal,
    async close() {
      // The write that was under way still lands.
      if (controller.signal.aborted) await sleep(300);
      await proxy.close();
    },
  };
}
