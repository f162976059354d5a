import net from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { acquireLease } from '../../src/records/lease.js';
import { listenOnLoopback } from '../../src/sandbox/control-plane.js';
import { api, cluster, eventually, freshNamespace, kubeconfigFor } from '../support/cluster.js';
import { clientFor } from './clients.js';

/** Passes bytes on to the API server. `forget` silences the open connections, as a NAT does that has dropped them. */
async function forgetfulGateway() {
  const sockets: net.Socket[] = [];
  const server = net.createServer((near) => {
    const far = net.connect(Number(new URL(cluster.server).port), '127.0.0.1');
    for (const socket of [near, far]) sockets.push(socket.on('error', () => {}));
    near.pipe(far).pipe(near);
  });
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const kubeconfig = kubeconfigFor({ ...cluster, server: `https://127.0.0.1:${await listenOnLoopback(server)}` });
  return { kubeconfig, forget: () => sockets.map((socket) => socket.unpipe()) };
}

test('a lock outlives a connection that goes silent', async () => {
  const [gateway, namespace] = [await forgetfulGateway(), await freshNamespace()];
  const lease = await acquireLease(clientFor(gateway), { namespace, name: 'web' });
  const path = `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases/keelson.web`;
  const renewTime = async () => (await api('GET', path)).spec.renewTime;
  const before = await renewTime();
  gateway.forget();
  await eventually(renewTime).not.toBe(before);
  expect(lease.signal.aborted).toBe(false);
  await lease.release();
});
