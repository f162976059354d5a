export type { FieldValues, ReadinessRule } from '../core/readiness-rule.js';
// All that a stack file imports from `keelson`.

export { KeelsonError } from '../core/errors.js';
export type { Json, JsonObject } from '../core/json.js';
export type { KubeObject, ObjectMetadata } from '../core/object.js';
export type { DriftMode, IgnoreRule, ReleaseSettings } from '../core/settings.js';
export type { SilenceRule } from '../core/silence.js';
export type { Repository } from '../fetch/types.js';
export type * as k8s from '../generated/kubernetes.js';
export type { PatchTarget } from '../transforms/target.js';
export {
  chart,
  defineStack,
  helmfile,
  jsonnet,
  kustomize,
  manifests,
  type ReleaseDeclaration,
  type StackDefinition,
} from './definition/declare.js';
export type { CustomKinds, KindName, ManifestObject, ObjectOfKind } from './definition/kinds.js';
export type {
  ChartFiles,
  ChartOptions,
  HelmfileOptions,
  HelmfileRelease,
  JsonnetOptions,
  KustomizeOptions,
  ManifestsOptions,
  ReleaseOptions,
  Transforms,
} from './definition/release-options.js';
export { requiredEnv, secret } from './definition/secret.js';
export type { EnvironmentOptions, Releases, StackContext, StackOptions } from './definition/stack-options.js';
export {
  append,
  type ChartValues,
  type ListChange,
  mergeBy,
  prepend,
  type SopsFile,
  sops,
  type Values,
  type ValuesContext,
  type ValuesOf,
} from './definition/values.js';
export { restartOnConfigChange } from './mixins/checksum.js';
export { addEnv, type ContainerTarget, forContainers, setResources } from './mixins/containers.js';
export { forKind, isKind } from './mixins/for-kind.js';
export { type ImageChange, rewriteImages, rewriteRegistry, setImage } from './mixins/images.js';
export { addAnnotations, addLabels, type MetadataTarget } from './mixins/metadata.js';
export { type JsonPatchOperation, jsonPatch, removeObjects, strategicMergePatch } from './mixins/patches.js';
export { addImagePullSecrets, addNodeSelector, addTolerations, forPods } from './mixins/pods.js';
export type { ObjectTransform, Transform, TransformContext } from './model.js';
