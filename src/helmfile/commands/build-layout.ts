// Which keys `helmfile build` prints, and in what order. helmfile prints its Go structs, so this follows their types.

import type { YamlValue } from '../../yaml/index.js';

export interface Layout {
  /** In order. A key that is missing here comes last. */
  keys: string[];
  /** The keys that are printed whenever they are set. Others are left out if they are false, 0 or empty. */
  whenSet: string[];
  /** The keys that are always printed, with the value that they have if they are not set. */
  always: Record<string, YamlValue>;
}

/** In `keys`, a `?` marks those of `whenSet`. */
function layout(keys: string, always: Layout['always'] = {}): Layout {
  const words = keys.trim().split(/\s+/);
  const nameOf = (word: string) => word.replace('?', '');
  return { keys: words.map(nameOf), whenSet: words.filter((word) => word.endsWith('?')).map(nameOf), always };
}

export const STATE = layout(
  `filepath helmBinary kustomizeBinary values environments bases helmDefaults helmfiles kubeContext namespace chart
  repositories commonLabels releases llm apiVersions kubeVersion hooks templates defaultInherit missingFileHandler?
  missingFileHandlerConfig? lockFilePath renderedvalues`,
  { helmBinary: 'helm', kustomizeBinary: 'kustomize', templates: {}, renderedvalues: {} },
);

/** helmfile 1.7 always prints `rollbackOnFailure` too. We do so only if it is set, since older versions refuse it. */
const DEFAULTS = layout(
  `kubeContext args diffArgs syncArgs templateArgs verify keyring enableDNS skipSchemaValidation? devel wait waitRetries
  waitForJobs timeout recreatePods force atomic rollbackOnFailure? cleanupOnFail forceConflicts historyMax?
  createNamespace? skipCRDs skipDeps skipRefresh reuseValues postRenderer? postRendererArgs cascade?
  suppressOutputLineRegex disableAutoDetectedKubeVersionForDiff? disableValidation? disableOpenAPIValidation?
  insecureSkipTLSVerify plainHttp deleteWait deleteTimeout syncReleaseLabels? takeOwnership? serverSide? trackMode
  helmStuckGrace`,
  {
    verify: false,
    enableDNS: false,
    devel: false,
    wait: false,
    waitRetries: 0,
    waitForJobs: false,
    timeout: 0,
    recreatePods: false,
    force: false,
    atomic: false,
    forceConflicts: false,
    skipDeps: false,
    skipRefresh: false,
    reuseValues: false,
  },
);

const RELEASE = layout(
  `chart chartPath directory version verify? keyring enableDNS? devel? wait? waitRetries? waitForJobs? timeout?
  recreatePods? force? installed? updateStrategy atomic? rollbackOnFailure? cleanupOnFail? forceConflicts? historyMax?
  condition createNamespace? reuseValues? disableOpenAPIValidation? disableValidation? disableValidationOnInstall?
  missingFileHandler? missingFileHandlerConfig? needs hooks unitTests name description namespace labels values secrets
  set setString valuesTemplate setTemplate apiVersions kubeVersion env valuesPathPrefix kubeContext
  insecureSkipTLSVerify plainHttp verifyTemplate? waitTemplate? installedTemplate? conditionTemplate? dependencies
  jsonPatches strategicMergePatches transformers adopt forceGoGetter forceNamespace skipDeps? skipRefresh? postRenderer?
  skipSchemaValidation? postRendererArgs cascade? suppressOutputLineRegex disableAutoDetectedKubeVersionForDiff? inherit
  suppressDiff? deleteWait? deleteTimeout? syncReleaseLabels? takeOwnership? serverSide? trackMode trackTimeout?
  trackLogs? trackFailedLogs? helmStuckGrace? trackKinds skipKinds trackResources kubedogQPS? kubedogBurst?
  trackFailOnError?`,
);

const SET_VALUE = layout('name value file values');

/** By the key that holds the struct, or a list or map of them. */
export const LAYOUTS: Readonly<Record<string, Layout>> = {
  helmDefaults: DEFAULTS,
  releases: RELEASE,
  templates: RELEASE,
  environments: layout('values secrets kubeContext missingFileHandler? missingFileHandlerConfig? mergeStrategy'),
  helmfiles: layout('path selectors selectorsInherited inherits values'),
  repositories: layout(
    `name url caFile certFile keyFile username password registryConfig managed oci verify keyring passCredentials
    skipTLSVerify plainHttp`,
  ),
  hooks: layout('name events command kubectlApply args showlogs', {
    name: '',
    events: [],
    command: '',
    args: [],
    showlogs: false,
  }),
  dependencies: layout('chart version alias', { chart: '', version: '', alias: '' }),
  inherit: layout('template except'),
  trackResources: layout('kind name namespace'),
  set: SET_VALUE,
  setString: SET_VALUE,
  setTemplate: SET_VALUE,
  env: SET_VALUE,
};

export const AS_WRITTEN: Layout = { keys: [], whenSet: [], always: {} };
