import { KeelsonError } from '../core/errors.js';
import type { Kubeconfig } from './access.js';

/** These variables make Helm use another cluster or user than the kubeconfig names. */
const UNSUPPORTED = ['HELM_KUBEAPISERVER', 'HELM_KUBETOKEN', 'HELM_KUBEASUSER'];

/** Follows Helm's environment variables, so that a script that sets them deploys to the same place with keelson. */
export function withHelmVariables(kubeconfig: Kubeconfig, env: Record<string, string | undefined>): Kubeconfig {
  const unsupported = UNSUPPORTED.find((name) => env[name]);
  if (unsupported) {
    throw new KeelsonError('unsupported', `keelson does not support ${unsupported}`, {
      hint: 'put it in a kubeconfig, and unset the variable',
    });
  }
  const currentContext = env.HELM_KUBECONTEXT || kubeconfig.currentContext;
  return {
    ...kubeconfig,
    currentContext,
    resolve(context) {
      const access = kubeconfig.resolve(context || currentContext);
      return env.HELM_NAMESPACE ? { ...access, namespace: env.HELM_NAMESPACE } : access;
    },
  };
}
