import https from 'node:https';
import { objectsAt, stringAt } from '../../core/data/json.js';
import { messageOf } from '../../core/errors.js';
import type { KubeObject } from '../../core/model/object.js';
import type { ClusterClient } from '../../kube/client.js';
import { issueCertificate, type KeyPair } from '../certificates.js';
import { NODE_NAME } from './agent.js';
import { ANNOTATIONS, simulationOf } from './behaviour.js';

const LOG_PATH = /^\/containerLogs\/([^/]+)\/([^/]+)\/([^/]+)$/;

type Answer = [status: number, text: string];

/** The part of a kubelet's API that the API server calls for a pod's log. */
export function createLogServer(client: ClusterClient, authority: KeyPair): https.Server {
  const tls = { ...issueCertificate(authority, NODE_NAME), ca: authority.cert, requestCert: true };
  return https.createServer(tls, async (request, response) => {
    const [status, text] = await answer(client, request.url ?? '').catch((error): Answer => [500, messageOf(error)]);
    response.writeHead(status, { 'content-type': 'text/plain' }).end(text);
  });
}

async function answer(client: ClusterClient, url: string): Promise<Answer> {
  const { pathname, searchParams } = new URL(url, 'https://localhost');
  const [, namespace, name, container] = LOG_PATH.exec(pathname) ?? [];
  if (!name || !container) return [400, 'no container runs in the sandbox: its node serves logs and nothing else'];
  const pod = await client.get({ apiVersion: 'v1', kind: 'Pod', namespace, name });
  if (!pod) return [404, `pod "${name}" does not exist`];
  if (stringAt(pod, 'status', 'phase') === 'Pending') {
    return [400, `container "${container}" in pod "${name}" is waiting to start`];
  }
  const hasRestarted = objectsAt(pod, 'status', 'containerStatuses').some(({ restartCount }) => restartCount !== 0);
  if (searchParams.get('previous') === 'true' && !hasRestarted) {
    return [400, `previous terminated container "${container}" in pod "${name}" not found`];
  }
  const lines = logOf(pod, container).replace(/\n$/, '').split('\n');
  const tail = lines.slice(Math.max(lines.length - Number(searchParams.get('tailLines') ?? lines.length), 0));
  return [200, tail.map((line) => `${line}\n`).join('')];
}

function logOf(pod: KubeObject, container: string): string {
  const fails = ['fail', 'crash-loop'].includes(simulationOf(pod).behaviour);
  const standard = `${container}: simulated; no container runs in the sandbox${fails ? '\nsimulated failure' : ''}`;
  return pod.metadata.annotations?.[ANNOTATIONS.log] ?? standard;
}
