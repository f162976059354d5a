import { createReadStream, statSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { eventually, request, sandboxFolder, uniqueName } from './cluster.js';
import type { User } from './users.js';

interface AuditEntry {
  verb: string;
  requestURI: string;
  userAgent: string;
  objectRef?: { resource: string; namespace?: string; name?: string; subresource?: string };
  responseStatus?: { code: number };
}

const logFile = path.join(sandboxFolder, 'audit.log');

/** What the API server logged of `user`'s requests while `work` ran. */
export async function audited(user: User, changeSet: () => Promise<unknown>): Promise<AuditEntry[]> {
  const start = statSync(logFile).size;
  await flush(start);
  const afterEarlier = statSync(logFile).size;
  await changeSet();
  const lines = (await flush(afterEarlier)).split('\n').slice(0, -1);
  return lines
    .filter((line) => line.startsWith('{"kind":"Event"') && line.includes(`"username":"${user.username}"`))
    .map((line) => JSON.parse(line))
    .filter(({ verb, stage }) => stage === (verb === 'watch' ? 'ResponseStarted' : 'ResponseComplete'));
}

/** Whether a request could change the cluster. Dry runs cannot, nor can asking about one's own rights. */
export function isWrite({ verb, requestURI, objectRef }: AuditEntry): boolean {
  const isRead = ['get', 'list', 'watch'].includes(verb) || objectRef?.resource.startsWith('selfsubject');
  return !isRead && !/[?&]dryRun=All\b/.test(requestURI);
}

/** A request is logged after it is answered, so this reads from `start` until a later request of its own shows up. */
async function flush(start: number): Promise<string> {
  const marker = uniqueName('marker');
  await request('GET', `/api/v1/namespaces/${marker}`);
  let log = '';
  await eventually(async () => {
    log = await text(createReadStream(logFile, { start }));
    return log.includes(marker);
  }).toBe(true);
  return log;
}
