import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { JsonObject } from '../core/json.js';
import { type ClusterAccess, EXEC_EXTENSION, type UserAccess } from './access.js';

export interface TemporaryKubeconfig {
  file: string;
  remove(): void;
}

/** Writes a kubeconfig with this one context, for its owner's eyes only, so that a command reaches no other cluster. */
export function writeKubeconfig(access: ClusterAccess, options: { namespace?: string } = {}): TemporaryKubeconfig {
  const name = access.context;
  const extension = access.user.exec?.clusterConfig;
  const cluster = {
    ...describeCluster(access),
    extensions: extension === undefined ? undefined : [{ name: EXEC_EXTENSION, extension }],
  };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name, namespace: options.namespace ?? access.namespace } }],
    clusters: [{ name, cluster }],
    users: [{ name, user: describeUser(access.user) }],
  };
  const folder = mkdtempSync(path.join(tmpdir(), 'keelson-kubeconfig-'));
  const file = path.join(folder, 'kubeconfig');
  writeFileSync(file, JSON.stringify(config), { mode: 0o600 });
  return { file, remove: () => rmSync(folder, { recursive: true, force: true }) };
}

/** A cluster in the words of a kubeconfig, which exec plugins are told too. */
export function describeCluster(access: ClusterAccess): JsonObject {
  return {
    server: access.server,
    'certificate-authority-data': access.certificateAuthority?.toString('base64'),
    'tls-server-name': access.tlsServerName,
    'insecure-skip-tls-verify': access.insecureSkipTlsVerify || undefined,
    'disable-compression': access.disableCompression || undefined,
    'proxy-url': access.proxyUrl,
  };
}

function describeUser({ clientCertificate, token, tokenFile, basic, exec, impersonate }: UserAccess): JsonObject {
  return {
    'client-certificate-data': clientCertificate?.cert.toString('base64'),
    'client-key-data': clientCertificate?.key.toString('base64'),
    token,
    tokenFile,
    ...basic,
    exec: exec && {
      apiVersion: exec.apiVersion,
      command: exec.command,
      args: exec.args,
      env: Object.entries(exec.env).map(([name, value]) => ({ name, value })),
      interactiveMode: exec.interactiveMode,
      provideClusterInfo: exec.provideClusterInfo,
      installHint: exec.installHint,
    },
    as: impersonate?.user,
    'as-uid': impersonate?.uid,
    'as-groups': impersonate?.groups,
    'as-user-extra': impersonate?.extra,
  };
}
