// Who refused a write: the server names the policy or the webhook in its message.
import type { ObjectRef } from '../../core/model/object.js';

export const ADMISSION_API = 'admissionregistration.k8s.io/v1';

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
