import { KeelsonError } from '../core/errors.js';

/** Helm's global flags that keelson does not have, each with the variable that does the same. */
const VARIABLES = new Map([
  ['kube-apiserver', 'HELM_KUBEAPISERVER'],
  ['kube-token', 'HELM_KUBETOKEN'],
  ['kube-ca-file', 'HELM_KUBECAFILE'],
  ['kube-insecure-skip-tls-verify', 'HELM_KUBEINSECURE_SKIP_TLS_VERIFY'],
  ['kube-tls-server-name', 'HELM_KUBETLS_SERVER_NAME'],
  ['registry-config', 'HELM_REGISTRY_CONFIG'],
  ['repository-config', 'HELM_REPOSITORY_CONFIG'],
  ['colour', 'HELM_COLOR'],
]);

export function refuseLeftOutFlag(name: string): void {
  const variable = VARIABLES.get(name);
  if (!variable) return;
  throw new KeelsonError('bad-flag', `--${name} is a flag of Helm that keelson leaves out`, {
    hint: `set the variable ${variable} in its place`,
  });
}
