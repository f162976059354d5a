import {
  anything,
  entry,
  type Fields,
  fields,
  flag,
  listOf,
  mapOf,
  number,
  oneOf,
  oneOrListOf,
  type Reader,
  text,
  textOrData,
} from './readers.js';

// The keys of a state file, as helmfile 1.7 has them. docs/helmfile-keys.md describes each.

const texts = listOf(text);
const entries = listOf(entry);
const labels = mapOf(text, '');

const missingFileKeys = {
  missingFileHandler: oneOf('Error', 'Warn', 'Info', 'Debug'),
  missingFileHandlerConfig: fields({ ignoreMissingGitBranch: flag }),
};

export const hookKeys = {
  name: text,
  events: texts,
  command: text,
  kubectlApply: fields({ filename: text, kustomize: text }),
  args: texts,
  showlogs: flag,
};

const setValueKeys = { name: text, value: text, file: text, values: listOf(textOrData) };
const setValues = listOf(fields(setValueKeys));

/** The keys that a release can set for itself, and that `helmDefaults` can set for all releases. */
export const sharedKeys = {
  kubeContext: text,
  verify: flag,
  keyring: text,
  enableDNS: flag,
  devel: flag,
  wait: flag,
  waitRetries: number,
  waitForJobs: flag,
  timeout: number,
  recreatePods: flag,
  force: flag,
  atomic: flag,
  rollbackOnFailure: flag,
  cleanupOnFail: flag,
  forceConflicts: flag,
  serverSide: oneOf('true', 'false', 'auto'),
  historyMax: number,
  createNamespace: flag,
  skipDeps: flag,
  skipRefresh: flag,
  reuseValues: flag,
  skipSchemaValidation: flag,
  postRenderer: text,
  postRendererArgs: texts,
  cascade: oneOf('background', 'foreground', 'orphan'),
  suppressOutputLineRegex: texts,
  disableAutoDetectedKubeVersionForDiff: flag,
  disableValidation: flag,
  disableOpenAPIValidation: flag,
  insecureSkipTLSVerify: flag,
  plainHttp: flag,
  deleteWait: flag,
  deleteTimeout: number,
  syncReleaseLabels: flag,
  takeOwnership: flag,
  trackMode: oneOf('helm', 'helm-legacy', 'kubedog'),
  helmStuckGrace: number,
};

export const defaultsKeys = {
  args: texts,
  diffArgs: texts,
  syncArgs: texts,
  templateArgs: texts,
  skipCRDs: flag,
  ...sharedKeys,
};

const inheritKeys = {
  template: text,
  except: listOf(oneOf('labels', 'values', 'valuesTemplate', 'set', 'setTemplate', 'setString', 'secrets')),
};

export const releaseKeys = {
  name: text,
  namespace: text,
  chart: text,
  chartPath: text,
  directory: text,
  version: text,
  description: text,
  labels,
  installed: flag,
  installedTemplate: text,
  condition: text,
  conditionTemplate: text,
  needs: texts,
  inherit: oneOrListOf(fields(inheritKeys)),
  values: entries,
  valuesTemplate: entries,
  valuesPathPrefix: text,
  secrets: entries,
  set: setValues,
  setString: setValues,
  setTemplate: setValues,
  env: setValues,
  ...missingFileKeys,
  apiVersions: texts,
  kubeVersion: text,
  dependencies: listOf(fields({ chart: text, version: text, alias: text })),
  jsonPatches: entries,
  strategicMergePatches: entries,
  transformers: entries,
  adopt: texts,
  forceNamespace: text,
  forceGoGetter: flag,
  hooks: listOf(fields(hookKeys)),
  unitTests: texts,
  updateStrategy: oneOf('reinstallIfForbidden'),
  suppressDiff: flag,
  disableValidationOnInstall: flag,
  waitTemplate: text,
  verifyTemplate: text,
  trackTimeout: number,
  trackLogs: flag,
  trackFailedLogs: flag,
  trackKinds: texts,
  skipKinds: texts,
  trackResources: listOf(fields({ kind: text, name: text, namespace: text })),
  trackFailOnError: flag,
  kubedogQPS: number,
  kubedogBurst: number,
  ...sharedKeys,
};

export const repositoryKeys = {
  name: text,
  url: text,
  oci: flag,
  username: text,
  password: text,
  caFile: text,
  certFile: text,
  keyFile: text,
  registryConfig: text,
  passCredentials: flag,
  skipTLSVerify: flag,
  plainHttp: flag,
  managed: text,
  verify: flag,
  keyring: text,
};

export const environmentKeys = {
  values: entries,
  secrets: entries,
  kubeContext: text,
  mergeStrategy: oneOf('override', 'fallback'),
  ...missingFileKeys,
};

export const subHelmfileKeys = {
  path: text,
  selectors: texts,
  selectorsInherited: flag,
  inherits: listOf(
    oneOf('repositories', 'helmDefaults', 'commonLabels', 'apiVersions', 'kubeVersion', 'templates', 'environments'),
  ),
  values: entries,
};

const subHelmfile: Reader<SubHelmfileSpec> = (node, ...rest) =>
  fields(subHelmfileKeys)(typeof node === 'string' ? { path: node } : node, ...rest);

export const stateKeys = {
  filepath: text,
  helmBinary: text,
  kustomizeBinary: text,
  values: entries,
  environments: mapOf(fields(environmentKeys), {}),
  bases: entries,
  helmDefaults: fields(defaultsKeys),
  helmfiles: listOf(subHelmfile),
  kubeContext: text,
  namespace: text,
  chart: text,
  repositories: listOf(fields(repositoryKeys)),
  commonLabels: labels,
  releases: listOf(fields(releaseKeys)),
  llm: fields({ baseURL: text, apiKey: text, model: text, timeout: text, maxTokens: number, temperature: number }),
  apiVersions: texts,
  kubeVersion: text,
  hooks: listOf(fields(hookKeys)),
  templates: mapOf(fields(releaseKeys), {}),
  defaultInherit: oneOrListOf(text),
  ...missingFileKeys,
  lockFilePath: text,
  renderedvalues: anything,
};

export type StateSpec = Fields<typeof stateKeys>;
export type ReleaseSpec = Fields<typeof releaseKeys>;
export type RepositorySpec = Fields<typeof repositoryKeys>;
export type EnvironmentSpec = Fields<typeof environmentKeys>;
export type SubHelmfileSpec = Fields<typeof subHelmfileKeys>;
export type HookSpec = Fields<typeof hookKeys>;
export type SetValueSpec = Fields<typeof setValueKeys>;
export type MissingFileSpec = Omit<Fields<typeof missingFileKeys>, 'place'>;
