// Quotas, policies and webhooks that hold for one test's namespace only.
import { expect } from 'vitest';
import type { JsonObject } from '../../src/core/data/json.js';
import { type KubeObject, refOf } from '../../src/core/model/object.js';
import { object } from '../fixtures/objects.js';
import { uniqueName, until } from './cluster.js';
import { POLICY_API } from './kube-version.js';
import { admin, type TestRelease } from './release.js';

const ADMISSION = 'admissionregistration.k8s.io/v1';

type Finish = (cleanUp: () => Promise<void>) => void;

export interface Guarded {
  resource: string;
  operations: string[];
}

export const quota = (hard: JsonObject, more?: JsonObject) =>
  object('ResourceQuota', 'limits', { spec: { hard, ...more } });

/** Waits until the controller has counted what exists. */
export async function setQuota(app: TestRelease, hard: JsonObject, more?: JsonObject): Promise<void> {
  await admin.apply({ ...quota(hard, more), metadata: { name: 'limits', namespace: app.namespace } });
  await quotaCounted(app, hard);
}

export function quotaCounted(app: TestRelease, hard: JsonObject): Promise<void> {
  return until(async () => {
    const { status } = await app.get(quota({}));
    expect([status.hard, Object.keys(status.used ?? {}).sort()]).toEqual([hard, Object.keys(hard).sort()]);
  });
}

function matching({ namespace }: TestRelease, { resource, operations }: Guarded) {
  return {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], operations, resources: [resource] }],
  };
}

/** A policy and its binding. */
export function policy(app: TestRelease, guarded: Guarded, expression: string, message: string): KubeObject[] {
  const { namespaceSelector, rules: resourceRules } = matching(app, guarded);
  const spec = { matchConstraints: { namespaceSelector, resourceRules }, validations: [{ expression, message }] };
  const binding = { policyName: app.namespace, validationActions: ['Deny'] };
  return [
    object('ValidatingAdmissionPolicy', app.namespace, { spec }, POLICY_API),
    object('ValidatingAdmissionPolicyBinding', app.namespace, { spec: binding }, POLICY_API),
  ];
}

/** By default, one whose Service does not exist. */
export function webhook(app: TestRelease, guarded: Guarded, clientConfig?: JsonObject): KubeObject {
  const one = {
    name: `${uniqueName('guard')}.example.com`,
    clientConfig: clientConfig ?? { service: { namespace: app.namespace, name: 'absent' } },
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    ...matching(app, guarded),
  };
  return object('ValidatingWebhookConfiguration', app.namespace, { webhooks: [one] }, ADMISSION);
}

export function removeAfterwards(objects: KubeObject[], onTestFinished: Finish): void {
  onTestFinished(async () => void (await Promise.all(objects.map((one) => admin.delete(refOf(one))))));
}

export async function install(objects: KubeObject[], onTestFinished: Finish): Promise<void> {
  removeAfterwards(objects, onTestFinished);
  for (const one of objects) await admin.apply(one);
}
