import { startSandbox } from '../../src/sandbox/sandbox.js';
import { type Access, cluster, kubeconfigFor, readAccess } from './cluster.js';
import { sandboxOptions } from './kube-version.js';

export interface SecondCluster extends Access {
  /** A kubeconfig with the shared sandbox's context and this one's. */
  bothKubeconfig: string;
  stop(): Promise<void>;
}

/** Another sandbox, with the context `second`. It costs seconds: start it once per file, and stop it. */
export async function startSecondCluster(): Promise<SecondCluster> {
  const { kubeconfig, stop } = await startSandbox({ ...sandboxOptions, context: 'second' });
  const access = readAccess(kubeconfig);
  return { ...access, bothKubeconfig: kubeconfigFor(cluster, access), stop };
}
