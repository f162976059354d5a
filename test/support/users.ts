import { readFileSync } from 'node:fs';
import path from 'node:path';
import { issueCertificate, type KeyPair } from '../../src/sandbox/certificates.js';
import { type Access, api, cluster, eventually, kubeconfigFor, sandboxFolder, uniqueName } from './cluster.js';

interface Rule {
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
  nonResourceURLs?: string[];
  verbs: string[];
}

export interface User extends Access {
  /** As the audit log names it. */
  username: string;
}

export const ALL_RIGHTS: Rule[] = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
export const READ_RIGHTS: Rule[] = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }];

const RBAC = '/apis/rbac.authorization.k8s.io/v1';

/** A new user of the shared sandbox who has `rules`: everywhere, or in one namespace only. */
export async function createUser(
  rules: Rule[] = ALL_RIGHTS,
  { namespace }: { namespace?: string } = {},
): Promise<User> {
  const name = uniqueName('user');
  const accounts = '/api/v1/namespaces/default/serviceaccounts';
  await api('POST', accounts, { metadata: { name } });
  const { status } = await api('POST', `${accounts}/${name}/token`, { spec: { expirationSeconds: 7200 } });
  const entry = { ...cluster, token: status.token };
  const user = { ...entry, kubeconfig: kubeconfigFor(entry), username: `system:serviceaccount:default:${name}` };
  await grant(user, rules, { namespace });
  return user;
}

/** Gives a user more rights, and waits until they hold. */
export async function grant({ username }: User, rules: Rule[], { namespace }: { namespace?: string } = {}) {
  const metadata = { name: uniqueName('role') };
  // The authorizer learns of roles a moment after they are written. This verb shows when it has learnt of this one.
  const probe = { apiGroups: ['test.example'], resources: ['probes'], verbs: [metadata.name] };
  await api('POST', `${RBAC}/clusterroles`, { metadata, rules: [...rules, probe] });
  await api('POST', namespace ? `${RBAC}/namespaces/${namespace}/rolebindings` : `${RBAC}/clusterrolebindings`, {
    metadata,
    roleRef: { kind: 'ClusterRole', name: metadata.name },
    subjects: [{ kind: 'User', name: username }],
  });
  const resourceAttributes = { namespace, group: 'test.example', resource: 'probes', verb: metadata.name };
  const review = { spec: { user: username, resourceAttributes } };
  await eventually(() => api('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', review)).toMatchObject({
    status: { allowed: true },
  });
}

/** A certificate from the shared sandbox's authority (`cluster.ca`), for a loopback server or for the user `name`. */
export function sandboxCertificate(name: string, options?: { groups?: string[]; hosts?: string[] }): KeyPair {
  const key = readFileSync(path.join(sandboxFolder, 'ca.key'), 'utf8');
  return issueCertificate({ cert: cluster.ca, key }, name, options);
}
