import type { JsonObject } from '../../src/core/data/json.js';
import type { KubeObject } from '../../src/core/model/object.js';

export const CONTAINER = 'spec.template.spec.containers[name=web]';

interface Workload {
  container?: JsonObject;
  pod?: JsonObject;
  spec?: JsonObject;
  annotations?: Record<string, string>;
  app?: string;
}

/** With no pods unless asked, since pods cost the sandbox time. `replicas: undefined` leaves the count out. */
export function deployment({ container, pod, spec, annotations, app = 'web' }: Workload = {}): KubeObject {
  const containers = [{ name: 'web', image: 'nginx:1.16.0', ...container }];
  const template = { metadata: { labels: { app } }, spec: { containers, ...pod } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web', annotations },
    spec: { replicas: 0, selector: { matchLabels: { app } }, template, ...spec },
  };
}

export function statefulSet(storage: string, workload: Workload = {}): KubeObject {
  const claim = {
    metadata: { name: 'data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
  };
  const spec = { serviceName: 'web', volumeClaimTemplates: [claim], ...workload.spec };
  return { ...deployment({ ...workload, spec }), kind: 'StatefulSet' };
}

export function object(kind: string, name: string, fields: JsonObject = {}, apiVersion = 'v1'): KubeObject {
  return { apiVersion, kind, ...fields, metadata: { name, ...(fields.metadata as JsonObject) } };
}

export const configMap = (name: string, data: JsonObject = { a: '1' }) => object('ConfigMap', name, { data });
export const secret = (stringData: JsonObject, fields?: JsonObject) =>
  object('Secret', 'web', { stringData, ...fields });
export const service = (spec: JsonObject = {}) =>
  object('Service', 'web', { spec: { selector: { app: 'web' }, ports: [{ name: 'http', port: 80 }], ...spec } });
export const claim = (name: string, metadata?: JsonObject, storage = '1Gi', storageClassName?: string) =>
  object('PersistentVolumeClaim', name, {
    metadata,
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } }, storageClassName },
  });

export function job(name: string, image = 'busybox:1'): KubeObject {
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'run', image }] } };
  return object('Job', name, { spec: { template } }, 'batch/v1');
}

export function autoscaler(minReplicas: number): KubeObject {
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  return object(
    'HorizontalPodAutoscaler',
    'web',
    { spec: { scaleTargetRef, minReplicas, maxReplicas: 5 } },
    'autoscaling/v2',
  );
}

export const WIDGET_FIELDS = {
  size: { type: 'integer' },
  colour: { type: 'string' },
  mode: { type: 'string', default: 'auto' },
  tags: { type: 'array', items: { type: 'string' } },
  options: { type: 'object', additionalProperties: { type: 'string' } },
  parts: {
    type: 'array',
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['id'],
    items: {
      type: 'object',
      required: ['id'],
      properties: { id: { type: 'string' }, count: { type: 'integer', default: 1 } },
    },
  },
};

/** The first version is the stored one. */
export function widgetCrd(group: string, properties: JsonObject = WIDGET_FIELDS, versions = ['v1']): KubeObject {
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties } } } };
  const spec = {
    group,
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: versions.map((name, index) => ({ name, served: true, storage: index === 0, schema })),
  };
  return object('CustomResourceDefinition', `widgets.${group}`, { spec }, 'apiextensions.k8s.io/v1');
}

export const widget = (group: string, spec: JsonObject) => object('Widget', 'web', { spec }, `${group}/v1`);
export const env = (...names: string[]) => names.map((name) => ({ name, value: name.toLowerCase() }));
export const containerOf = (live: ReturnType<typeof JSON.parse>) => live.spec.template.spec.containers[0];

export const withEnv = (...names: string[]) => deployment({ container: { env: env(...names) } });
