/** The API versions whose lists kustomize merges. In all others, custom resources included, a list is replaced. */
const MERGED_API_VERSIONS =
  /^(v1|(apps|batch|policy|extensions)\/.*|autoscaling\/v(1|2beta\d)|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|networking|node|rbac\.authorization|scheduling|storage)\.k8s\.io\/.*)$/;

/** By the name of the list, or by `parent.list` where the name alone is ambiguous. No keys means a set of strings. */
const MERGE_KEYS = new Map<string, string[]>([
  ['containers', ['name']],
  ['initContainers', ['name']],
  ['ephemeralContainers', ['name']],
  ['env', ['name']],
  ['volumes', ['name']],
  ['volumeMounts', ['mountPath']],
  ['volumeDevices', ['devicePath']],
  ['hostAliases', ['ip']],
  ['topologySpreadConstraints', ['topologyKey', 'whenUnsatisfiable']],
  ['containers.ports', ['containerPort', 'protocol']],
  ['initContainers.ports', ['containerPort', 'protocol']],
  ['spec.imagePullSecrets', ['name']],
  ['metadata.ownerReferences', ['uid']],
  ['metadata.finalizers', []],
  ['status.conditions', ['type']],
  ['Service.spec.ports', ['port', 'protocol']],
  ['ServiceAccount.secrets', ['name']],
  ['MutatingWebhookConfiguration.webhooks', ['name']],
  ['ValidatingWebhookConfiguration.webhooks', ['name']],
]);

/** The keys by which a list's items are matched, if it is merged. `path` is the kind, then the map keys to the list. */
export function mergeKeysOf(apiVersion: string, path: readonly string[]): string[] | undefined {
  if (!MERGED_API_VERSIONS.test(apiVersion)) return undefined;
  return [3, 2, 1].map((length) => MERGE_KEYS.get(path.slice(-length).join('.'))).find(Boolean);
}
