// Who refused a write: the server names the policy or the webhook in its message.
import type { KubeObject, ObjectRef } from '../../core/model/object.js';
import type { ClusterReader } from '../../kube/client.js';

const ADMISSION_GROUP = 'admissionregistration.k8s.io';
export const ADMISSION_API = `${ADMISSION_GROUP}/v1`;

export type Admitter =
  | { type: 'policy'; policy: ObjectRef; binding: ObjectRef }
  /** `reason` is the webhook's own text. */
  | { type: 'webhook'; name: string; reason: string };

export function admitterOf(message: string): Admitter | undefined {
  const [, name, reason = ''] = /admission webhook "([^"]*)" denied the request:?(.*)/s.exec(message) ?? [];
  if (name !== undefined) return { type: 'webhook', name, reason };
  const [, policy, binding] = /ValidatingAdmissionPolicy '([^']*)' with binding '([^']*)'/.exec(message) ?? [];
  if (policy === undefined || binding === undefined) return undefined;
  return {
    type: 'policy',
    policy: { apiVersion: ADMISSION_API, kind: 'ValidatingAdmissionPolicy', name: policy },
    binding: { apiVersion: ADMISSION_API, kind: 'ValidatingAdmissionPolicyBinding', name: binding },
  };
}

/** Reads a policy or a binding in the version that the cluster serves, which is a beta before Kubernetes 1.30. */
export async function readPolicyObject(ref: ObjectRef, reader: ClusterReader): Promise<KubeObject | undefined> {
  const type = (await reader.discover()).findInGroup(ADMISSION_GROUP, ref.kind);
  return type && reader.get({ ...ref, apiVersion: type.apiVersion });
}
