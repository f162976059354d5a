import { sortedByKey } from '../../core/collections.js';
import { stringifyExactJson } from '../../core/data/exact-json.js';
import { objectAt } from '../../core/data/json.js';
import type { KubeObject } from '../../core/model/object.js';
import { sha256 } from '../../core/sha256.js';
import type { PodSpec } from '../../generated/kubernetes.js';
import { isKind } from '../../objects/kinds.js';
import { CHECKSUM_ANNOTATION } from '../../objects/ownership.js';
import type { Transform, TransformContext } from '../../stack/model.js';
import type { PatchTarget } from '../../transforms/target.js';
import { podMixin } from './pods.js';

/**
 * Restarts pods when a ConfigMap or Secret of the same release that they use changes, by a checksum in their template.
 * Pods and Jobs are left out, since theirs cannot change. List it after transforms that edit the data.
 */
export function restartOnConfigChange(target: PatchTarget = {}): Transform {
  const appliesTo = (object: KubeObject) => !isKind(object, 'Pod') && object.kind !== 'Job';
  const mixin = { maker: restartOnConfigChange, name: 'restartOnConfigChange', target, appliesTo };
  return podMixin(mixin, (pod, owner, context) => {
    const namespace = owner.metadata.namespace || context.release.namespace;
    const all = checksumsOf(context);
    const used = [...referencesOf(pod.spec)].sort().flatMap((reference) => all.get(`${namespace}/${reference}`) ?? []);
    if (used.length === 0) return;
    const annotations = { ...pod.metadata?.annotations, [CHECKSUM_ANNOTATION]: sha256(used.join()) };
    pod.metadata = { ...pod.metadata, annotations };
  });
}

/** The ConfigMaps and Secrets that a pod uses, each as `Kind/name`. */
function referencesOf(spec: PodSpec): Set<string> {
  const references = new Set<string>();
  const add = (configMap: string | undefined, secret: string | undefined) => {
    if (configMap) references.add(`ConfigMap/${configMap}`);
    if (secret) references.add(`Secret/${secret}`);
  };
  for (const volume of spec.volumes ?? []) {
    add(volume.configMap?.name, volume.secret?.secretName);
    for (const source of volume.projected?.sources ?? []) add(source.configMap?.name, source.secret?.name);
  }
  for (const { env, envFrom } of [...(spec.initContainers ?? []), ...spec.containers]) {
    for (const { valueFrom } of env ?? []) add(valueFrom?.configMapKeyRef?.name, valueFrom?.secretKeyRef?.name);
    for (const source of envFrom ?? []) add(source.configMapRef?.name, source.secretRef?.name);
  }
  return references;
}

const checksumsByRelease = new WeakMap<readonly KubeObject[], Map<string, string>>();

/** The checksums by `namespace/Kind/name`. They cover only data, so a new chart version in a label restarts nothing. */
function checksumsOf({ objects, release }: TransformContext): Map<string, string> {
  const known = checksumsByRelease.get(objects);
  if (known) return known;
  const checksums = new Map<string, string>();
  for (const object of objects) {
    if (!isKind(object, 'ConfigMap', 'Secret')) continue;
    const data = ['data', 'binaryData', 'stringData'].map((field) =>
      sortedByKey(Object.entries(objectAt(object, field) ?? {})),
    );
    const { namespace, name } = object.metadata;
    checksums.set(`${namespace || release.namespace}/${object.kind}/${name}`, sha256(stringifyExactJson(data)));
  }
  checksumsByRelease.set(objects, checksums);
  return checksums;
}
