import { onTestFinished } from 'vitest';
import { connect } from '../../src/kube/connect.js';
import { loadKubeconfig } from '../../src/kube/kubeconfig.js';
import type { ConnectOptions } from '../../src/kube/requester.js';
import { type Access, cluster } from '../support/cluster.js';
import { type Interceptor, startProxy } from '../support/proxy.js';

/** A client that is closed when the test ends. */
export function clientFor({ kubeconfig }: { kubeconfig: string } = cluster, options?: ConnectOptions) {
  const client = connect(loadKubeconfig({ kubeconfig }).resolve(), options);
  onTestFinished(() => client.close());
  return client;
}

/** A client behind a proxy of its own; both are closed when the test ends. */
export async function proxiedClient(intercept?: Interceptor, options?: ConnectOptions, target?: Access) {
  const proxy = await startProxy(intercept, target);
  onTestFinished(() => proxy.close());
  return { proxy, client: clientFor(proxy, options) };
}

export function configMap(namespace: string | undefined, name: string, data: Record<string, string> = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name }, data };
}
