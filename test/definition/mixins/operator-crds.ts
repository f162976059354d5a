// Small CRDs in the layouts that popular operators use.
const text = { type: 'string' };
export const map = (properties = {}, more = {}) => ({ type: 'object', properties, ...more });
export const list = (items) => ({ type: 'array', items });
const strings = { type: 'object', additionalProperties: text };
const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

export const FIELDS = {
  image: text,
  env: list(map({ name: text, value: text, valueFrom: open })),
  resources: map({ limits: strings, requests: strings }),
  tolerations: list(map({ key: text, operator: text })),
  nodeSelector: strings,
  imagePullSecrets: list(map({ name: text })),
  open,
  text,
};

const { image, env, resources, tolerations, nodeSelector, imagePullSecrets } = FIELDS;
export const containers = list(map({ name: text, image, env, resources }));
export const scheduling = { tolerations, nodeSelector };

/** The pods' settings stand beside the image, and a sidecar has an image of its own. */
export const MONITOR = {
  ...{ image, resources, imagePullSecrets, containers, ...scheduling },
  sidecar: map({ image, resources, volumeMounts: list(open) }),
};

export function crdOf(kind: string, fields: object, group = 'example.com') {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: map({ spec: map(fields) }) };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
}
