import { startSandbox } from '../../src/sandbox/sandbox.js';
import { type Access, cluster, kubeconfigFor, readAccess } from './cluster.js';
import { pathWithPrograms } from './programs.js';

export interface SecondCluster extends Access {
  /** A kubeconfig with the shared sandbox's context and this one's. */
  bothKubeconfig: string;
  stop(): Promise<void>;
}

/** Another sandbox, with the context `second`. It costs seconds: start it once per file, and stop it. */
export async function startSecondCluster(): Promise<SecondCluster> {
  const { kubeconfig, stop } = await startSandbox({ context: 'second', env: { PATH: pathWithPrograms() } });
  const access = readAccess(kubeconfig);
  return { ...access, bothKubeconfig: kubeconfigFor(cluster, access), stop };
}
