// A plain client with an administrator's rights. All that the soak knows of the cluster comes through it.
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { cluster, KEEP_ALIVE } from '../../../test/support/cluster.js';
import { type Data, parse, stringify } from '../data.js';

export interface Answer {
  ok: boolean;
  status: number;
  body: Data;
}

const agent = new https.Agent({ ...KEEP_ALIVE, ca: cluster.ca });

export const MERGE_PATCH = 'application/merge-patch+json';

export function send(method: string, urlPath: string, body?: Data, type = 'application/json'): Promise<Answer> {
  const headers = { authorization: `Bearer ${cluster.token}`, 'content-type': type, 'user-agent': 'soak' };
  return new Promise((resolve, reject) => {
    const request = https.request(cluster.server + urlPath, { method, headers, agent }, (response) => {
      const status = response.statusCode ?? 0;
      const read = (answer: string) => (answer.startsWith('{') ? parse(answer) : { message: answer });
      text(response).then((answer) => resolve({ ok: status < 300, status, body: read(answer) }), reject);
    });
    request.on('error', reject).end(body === undefined ? undefined : stringify(body));
  });
}

export function resourceOf(kind: string): string {
  const name = kind.toLowerCase();
  if (name === 'endpoints') return name;
  return name.endsWith('s') ? `${name}es` : `${name.replace(/y$/, 'ie')}s`;
}

export function collectionOf({ apiVersion, kind, metadata: { namespace } }: Data): string {
  const root = apiVersion.includes('/') ? 'apis' : 'api';
  return `/${root}/${apiVersion}/${namespace ? `namespaces/${namespace}/` : ''}${resourceOf(kind)}`;
}

export const urlOf = (object: Data): string => `${collectionOf(object)}/${object.metadata.name}`;

/** The body of an answer that must be a success. */
export async function must(answer: Promise<Answer>): Promise<Data> {
  const { ok, status, body } = await answer;
  if (!ok) throw new Error(`the API server answered the soak with ${status}: ${body.message}`);
  return body;
}

/** The live form of an object, if it exists. */
export async function get(object: Data): Promise<Data> {
  const answer = send('GET', urlOf(object));
  return (await answer).status === 404 ? undefined : must(answer);
}

export const list = async (urlPath: string): Promise<Data[]> => (await must(send('GET', urlPath))).items;

export const create = (object: Data, query = '') => send('POST', `${collectionOf(object)}?${query}`, object);

export const destroy = (object: Data) => send('DELETE', `${urlOf(object)}?propagationPolicy=Background`);

const PATIENCE_MS = 120_000;

export async function until(what: string, holds: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let pause = 20; !(await holds()); pause = Math.min(pause * 2, 1000)) {
    if (Date.now() > deadline) throw new Error(`the soak gave up waiting until ${what}`);
    await sleep(pause);
  }
}
