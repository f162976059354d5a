import type { KubeObject } from '../../core/model/object.js';
import { connect } from '../../kube/connect.js';
import { loadKubeconfig } from '../../kube/kubeconfig.js';
import type { KeyPair } from '../certificates.js';
import { listenOnLoopback } from '../control-plane.js';
import { type Agent, AS_NODE, follow, NODE_NAME, timestamp, writeStatus } from './agent.js';
import { loadBalancerReconciler } from './load-balancers.js';
import { createLogServer } from './log-server.js';
import { podReconciler } from './pods.js';
import { DEFAULT_STORAGE_CLASS, pvcReconciler, volumeReconciler } from './volumes.js';

const NODE: KubeObject = {
  apiVersion: 'v1',
  kind: 'Node',
  metadata: {
    name: NODE_NAME,
    labels: { 'kubernetes.io/hostname': NODE_NAME, 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' },
  },
};

interface NodeOptions {
  kubeconfig: string;
  authority: KeyPair;
  /** Called for each request that fails. The request is tried again. */
  onError(error: unknown): void;
}

/** Joins a cluster as a node that runs nothing, but reports what a real one would. Gives the function that stops it. */
export async function startNode({ kubeconfig, authority, onError }: NodeOptions): Promise<() => Promise<void>> {
  const stopping = new AbortController();
  const { signal } = stopping;
  const client = connect(loadKubeconfig({ kubeconfig, env: {} }).resolve(), { signal });
  const agent = { client, signal, onError };
  const logServer = createLogServer(client, authority);
  let loops: Promise<void>[] = [];
  const stop = async () => {
    stopping.abort();
    logServer.close().closeAllConnections();
    await Promise.all(loops);
    client.close();
  };

  try {
    await register(agent, await listenOnLoopback(logServer));
  } catch (error) {
    await stop();
    throw error;
  }
  loops = Object.entries({
    Pod: podReconciler(agent),
    PersistentVolumeClaim: pvcReconciler(agent),
    PersistentVolume: volumeReconciler(agent),
    Service: loadBalancerReconciler(agent),
  }).map(([kind, reconciler]) => follow(agent, { apiVersion: 'v1', kind }, reconciler));
  return stop;
}

async function register(agent: Agent, port: number): Promise<void> {
  const { client } = agent;
  const [node, { gitVersion }] = await Promise.all([
    client.apply(NODE, AS_NODE),
    client.version(),
    client.apply(DEFAULT_STORAGE_CLASS, AS_NODE),
  ]);
  const capacity = { cpu: '1000', memory: '4Ti', pods: '10000' };
  await writeStatus(agent, node, {
    capacity,
    allocatable: capacity,
    addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
    daemonEndpoints: { kubeletEndpoint: { Port: port } },
    nodeInfo: { kubeletVersion: gitVersion, operatingSystem: 'linux', containerRuntimeVersion: 'simulated' },
    conditions: [{ type: 'Ready', status: 'True', reason: 'Simulated', lastTransitionTime: timestamp() }],
  });
}
