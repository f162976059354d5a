import type { JsonObject } from '../../src/core/data/json.js';
import type { KubeObject } from '../../src/core/model/object.js';
import type { ChartHook, HookEvent } from '../../src/core/model/release.js';
import { hook } from '../plan/harness.js';

/** `image` tells the simulated node how the pod behaves, as in `simulate/fail`. */
function podTemplate(name: string, image: string, spec: JsonObject = {}) {
  const annotations = {
    'sandbox.keelson.dev/log': `${name} says hello`,
    'sandbox.keelson.dev/seconds': image === 'simulate/slow' ? '3' : '0',
  };
  return { metadata: { labels: { app: name }, annotations }, spec: { containers: [{ name: 'main', image }], ...spec } };
}

export function workload(name: string, image = 'app:1', kind = 'Deployment', spec: JsonObject = {}): KubeObject {
  const template = podTemplate(name, image);
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name },
    spec: { selector: { matchLabels: { app: name } }, template, ...spec },
  };
}

export function job(name: string, image = 'app:1', spec: JsonObject = {}): KubeObject {
  const template = podTemplate(name, image, { restartPolicy: 'Never' });
  return { apiVersion: 'batch/v1', kind: 'Job', metadata: { name }, spec: { backoffLimit: 0, template, ...spec } };
}

export function pod(name: string, image = 'app:1'): KubeObject {
  const { metadata, spec } = podTemplate(name, image, { restartPolicy: 'Never' });
  return { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, name }, spec };
}

export function map(name: string, value = '1'): KubeObject {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { value } };
}

export function account(name: string): KubeObject {
  return { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } };
}

export function claim(name: string, spec: JsonObject = {}): KubeObject {
  const wish = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec };
  return { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name }, spec: wish };
}

export function definition(group: string, plural = 'widgets'): KubeObject {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { plural, kind: 'Widget' }, versions },
  };
}

export function chartHook(object: KubeObject, events: HookEvent[], more: Partial<ChartHook> = {}): ChartHook {
  const made = hook(object, events, more.weight);
  const { annotations } = JSON.parse(made.manifest).metadata;
  const policy = more.deletePolicies && { 'helm.sh/hook-delete-policy': more.deletePolicies.join(',') };
  const metadata = { ...object.metadata, annotations: { ...object.metadata.annotations, ...annotations, ...policy } };
  return { ...made, manifest: JSON.stringify({ ...object, metadata }), ...more };
}
