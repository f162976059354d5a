// Every environment variable of Helm and helmfile, and what becomes of it. The code that obeys one reads it itself.
import type { Problem } from '../../core/problem.js';
import { integerOf, switchOf } from '../../core/system/variables.js';
import type { Stack } from '../../stack/model.js';

interface Treatment {
  /** `no effect` is for those that change no result, and so need no notice. */
  effect: 'obeyed' | 'notice' | 'no effect';
  /** Why it does nothing with this value or for this stack, if so. */
  unless?(value: string, stack: Stack): string | undefined;
  severity?: Problem['severity'];
  onlyForHelmfiles?: true;
}

const notice = (reason: string): Treatment => ({ effect: 'notice', unless: () => reason });

const OBEYED: Treatment = { effect: 'obeyed' };
const NO_EFFECT: Treatment = { effect: 'no effect' };
const SWITCH: Treatment = {
  effect: 'obeyed',
  unless: (value) => (switchOf(value) === undefined ? 'its value is neither true nor false' : undefined),
};
const SAFETY_SWITCH: Treatment = { ...SWITCH, severity: 'warning' };
const ONLY_TRUE: Treatment = {
  effect: 'obeyed',
  unless: (value) => (value === 'true' || switchOf(value) === false ? undefined : 'only the value "true" enables it'),
};
const NO_RATE_LIMIT = notice(
  'keelson does not limit its rate of requests, but waits when the server asks it to; see --concurrency',
);
const OUTDATED = notice('only older versions of helmfile read it');

/** A name that ends in `*` stands for all with that prefix that have no row of their own. */
export const PEER_VARIABLES: Record<string, Treatment> = {
  HELM_KUBECONTEXT: OBEYED,
  HELM_NAMESPACE: OBEYED,
  HELM_KUBEAPISERVER: OBEYED,
  HELM_KUBETOKEN: OBEYED,
  HELM_KUBECAFILE: OBEYED,
  HELM_KUBEINSECURE_SKIP_TLS_VERIFY: SWITCH,
  HELM_KUBETLS_SERVER_NAME: OBEYED,
  HELM_KUBEASUSER: OBEYED,
  HELM_KUBEASGROUPS: OBEYED,
  KUBECONFIG: OBEYED,
  HELM_DRIVER: OBEYED,
  HELM_MAX_HISTORY: { effect: 'obeyed', unless: whyNoHistoryLimit },
  HELM_CONFIG_HOME: OBEYED,
  HELM_REPOSITORY_CONFIG: OBEYED,
  HELM_REGISTRY_CONFIG: OBEYED,
  DOCKER_CONFIG: OBEYED,
  HELM_DATA_HOME: OBEYED,
  HELM_PLUGINS: OBEYED,
  XDG_CONFIG_HOME: OBEYED,
  XDG_DATA_HOME: OBEYED,
  XDG_CACHE_HOME: OBEYED,
  GNUPGHOME: OBEYED,
  HELM_DEBUG: SWITCH,
  HELM_COLOR: OBEYED,
  NO_COLOR: OBEYED,
  HELMFILE_FILE_PATH: OBEYED,
  HELMFILE_ENVIRONMENT: OBEYED,
  HELMFILE_NAMESPACE: OBEYED,
  HELMFILE_KUBE_CONTEXT: OBEYED,
  HELMFILE_KUSTOMIZE_BINARY: OBEYED,
  HELMFILE_INTERACTIVE: ONLY_TRUE,
  HELMFILE_QUIET: ONLY_TRUE,
  HELMFILE_DEBUG: ONLY_TRUE,
  HELMFILE_NO_COLOR: ONLY_TRUE,
  HELMFILE_LOG_LEVEL: OBEYED,
  HELMFILE_DISABLE_HOOKS: SAFETY_SWITCH,
  HELMFILE_DISABLE_INSECURE_TEMPLATE_FUNCTIONS: SAFETY_SWITCH,
  HELMFILE_DISABLE_INSECURE_FEATURES: SAFETY_SWITCH,
  HELMFILE_RENDER_YAML: ONLY_TRUE,
  HELMFILE_EXPERIMENTAL: OBEYED,
  HELMFILE_VALS_FAIL_ON_MISSING_KEY_IN_MAP: SWITCH,
  HELMFILE_GO_YAML_V3: OBEYED,
  HELM_QPS: NO_RATE_LIMIT,
  HELM_BURST_LIMIT: NO_RATE_LIMIT,
  HELM_NO_PLUGINS: notice('it hides the commands of plugins; downloaders and post-renderers still run, as in Helm'),
  HELM_EXPERIMENTAL_CHART_V3: notice('keelson does not read charts of apiVersion v3'),
  HELMFILE_HELM_BINARY: notice('keelson runs no helm program, but for the one on PATH under --renderer helm'),
  HELMFILE_REPO_RETRIES: notice('keelson retries downloads by itself'),
  HELMFILE_SKIP_INSECURE_TEMPLATE_FUNCTIONS: notice('helmfile 1 replaced it with HELMFILE_DISABLE_INSECURE_FEATURES'),
  HELMFILE_V1MODE: OUTDATED,
  HELMFILE_GOCCY_GOYAML: OUTDATED,
  'HELM_DIFF_*': { ...notice('it tunes helm-diff, and keelson makes its own plan'), onlyForHelmfiles: true },
  'HELM_SECRETS_*': {
    ...notice("keelson decrypts a helmfile's secrets with the sops on PATH, and not with helm-secrets"),
    onlyForHelmfiles: true,
  },
  HELM_DIFF_VERSION: NO_EFFECT,
  HELM_SECRETS_VERSION: NO_EFFECT,
  HELM_CACHE_HOME: NO_EFFECT,
  HELM_REPOSITORY_CACHE: NO_EFFECT,
  HELM_CONTENT_CACHE: NO_EFFECT,
  HELMFILE_CACHE_HOME: NO_EFFECT,
  HELMFILE_TEMPDIR: NO_EFFECT,
  HELM_DRIVER_SQL_CONNECTION_STRING: NO_EFFECT,
  HELM_MEMORY_DRIVER_DATA: NO_EFFECT,
  HELM_PPROF_CPU_PROFILE: NO_EFFECT,
  HELM_PPROF_MEM_PROFILE: NO_EFFECT,
  HELMFILE_AWS_SDK_LOG_LEVEL: NO_EFFECT,
  HELMFILE_DISABLE_RUNNER_UNIQUE_ID: NO_EFFECT,
  HELMFILE_UPGRADE_NOTICE_DISABLED: NO_EFFECT,
  HELMFILE_HELM4: NO_EFFECT,
  HELMFILE_USE_HELM_STATUS_TO_CHECK_RELEASE_EXISTENCE: NO_EFFECT,
  SOURCE_DATE_EPOCH: NO_EFFECT,
  'HELMFILE_LLM_*': NO_EFFECT,
};

function whyNoHistoryLimit(value: string, { helmfiles }: Stack): string | undefined {
  if (integerOf(value) === undefined) return 'its value is not a whole number';
  return helmfiles.length > 0 ? "as under helmfile, a helmfile's releases follow historyMax" : undefined;
}

/** A problem for each variable that is set and does not do what it does for its own program. */
export function ignoredVariables(stack: Stack): Problem[] {
  const rows = Object.entries(PEER_VARIABLES);
  const prefixed = rows.filter(([pattern]) => pattern.endsWith('*'));
  return Object.entries(process.env).flatMap(([name, value]): Problem[] => {
    const [, treatment] =
      rows.find(([known]) => known === name) ??
      prefixed.find(([pattern]) => name.startsWith(pattern.slice(0, -1))) ??
      [];
    if (!value || !treatment || (treatment.onlyForHelmfiles && stack.helmfiles.length === 0)) return [];
    const { severity = 'notice' } = treatment;
    const reason = treatment.unless?.(value, stack);
    return reason ? [{ severity, code: 'ignored-variable', message: `${name} has no effect: ${reason}` }] : [];
  });
}
