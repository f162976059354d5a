import type { JsonObject } from '../core/data/json.js';
import type { ClusterAccess, ExecPlugin, UserAccess } from './access.js';
import { EXEC_EXTENSION } from './kubeconfig-entries.js';
import { savedTokens } from './oidc-storage.js';

/** The name of the cluster and the user. It must hide no entry of the files that this one is merged with. */
const ENTRY = 'keelson-access';

/** A kubeconfig with which another program reaches the cluster as keelson does. It holds credentials. */
export function kubeconfigOf(access: ClusterAccess): JsonObject {
  const extension = access.user.exec?.clusterConfig;
  const extensions = extension === undefined ? undefined : [{ name: EXEC_EXTENSION, extension }];
  return {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': access.context,
    contexts: [{ name: access.context, context: { cluster: ENTRY, user: ENTRY, namespace: access.namespace } }],
    clusters: [{ name: ENTRY, cluster: { ...clusterFields(access), extensions } }],
    users: [{ name: ENTRY, user: userFields(access.user) }],
  };
}

export function clusterFields(access: ClusterAccess): JsonObject {
  return {
    server: access.server,
    'certificate-authority-data': access.certificateAuthority?.toString('base64'),
    'tls-server-name': access.tlsServerName,
    'insecure-skip-tls-verify': access.insecureSkipTlsVerify || undefined,
    'disable-compression': access.disableCompression || undefined,
    'proxy-url': access.proxyUrl,
  };
}

function userFields({ clientCertificate, token, tokenFile, basic, exec, oidc, impersonate }: UserAccess): JsonObject {
  return {
    'client-certificate-data': clientCertificate?.cert.toString('base64'),
    'client-key-data': clientCertificate?.key.toString('base64'),
    // Not the refresh token: its successor would be saved in this copy, and lost with it.
    token: token ?? (oidc && (savedTokens(oidc) ?? oidc.tokens).idToken),
    tokenFile,
    ...basic,
    exec: exec && execFields(exec),
    as: impersonate?.user,
    'as-uid': impersonate?.uid,
    'as-groups': impersonate?.groups,
    'as-user-extra': impersonate?.extra,
  };
}

function execFields({ env, clusterConfig: _, ...fields }: ExecPlugin): JsonObject {
  return { ...fields, env: Object.entries(env).map(([name, value]) => ({ name, value })) };
}
