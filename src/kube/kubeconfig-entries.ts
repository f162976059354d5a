import path from 'node:path';
import { getAt, type Json, type JsonObject, objectAt, objectsAt } from '../core/data/json.js';
import { KeelsonError } from '../core/errors.js';
import { readBytes } from '../core/system/text-file.js';
import type {
  ClientCertificate,
  ClusterAccess,
  ExecPlugin,
  Impersonation,
  OidcProvider,
  OidcTokens,
  UserAccess,
} from './access.js';

export const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';
const EXEC_VERSIONS = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];

/** A named cluster, user or context, with the file that its relative paths start from. */
export interface KubeconfigEntry {
  name: string;
  file: string;
  fields: JsonObject;
}

/** A scalar as text. Empty means unset, as it does to kubectl. */
export function textAt(fields: Json | undefined, ...keys: string[]): string | undefined {
  const value = getAt(fields, ...keys);
  return value === undefined || value === '' || typeof value === 'object' ? undefined : String(value);
}

function texts(value: Json | undefined): string[] {
  return Array.isArray(value) ? value.map(String) : [];
}

export function readCluster(entry: KubeconfigEntry): Omit<ClusterAccess, 'context' | 'namespace' | 'user'> {
  const { fields } = entry;
  const certificateAuthority = inlineOrFile(entry, 'certificate-authority');
  const insecureSkipTlsVerify = fields['insecure-skip-tls-verify'] === true;
  if (certificateAuthority && insecureSkipTlsVerify) {
    throw badEntry(entry, 'has both a certificate authority and insecure-skip-tls-verify', 'remove one of the two');
  }
  return {
    server: readServer(entry),
    certificateAuthority,
    insecureSkipTlsVerify,
    tlsServerName: textAt(fields, 'tls-server-name'),
    disableCompression: fields['disable-compression'] === true,
    proxyUrl: textAt(fields, 'proxy-url'),
  };
}

function readServer(entry: KubeconfigEntry): string {
  const server = serverAddress(textAt(entry.fields, 'server') ?? '');
  if (server) return server;
  throw badEntry(entry, 'has no usable server address', 'set "server" to an address like https://host:6443');
}

/** `undefined` if the text is no server's address. */
export function serverAddress(given: string): string | undefined {
  const server = given.includes('://') ? given : `https://${given}`;
  const url = URL.canParse(server) ? new URL(server) : undefined;
  if (!url || !['https:', 'http:'].includes(url.protocol)) return undefined;
  // The address is printed in every plan, so a password in it is removed.
  return `${url.origin}${url.pathname.replace(/\/+$/, '')}`;
}

export function readUser(entry: KubeconfigEntry, cluster: KubeconfigEntry): UserAccess {
  const { fields } = entry;
  const tokenFile = textAt(fields, 'tokenFile');
  const username = textAt(fields, 'username');
  return {
    clientCertificate: readClientCertificate(entry),
    token: textAt(fields, 'token'),
    tokenFile: tokenFile && besideEntry(entry, tokenFile),
    basic: username ? { username, password: textAt(fields, 'password') ?? '' } : undefined,
    exec: readExec(entry, cluster),
    oidc: textAt(fields, 'token') ? undefined : readAuthProvider(entry),
    impersonate: readImpersonation(entry),
  };
}

function readClientCertificate(entry: KubeconfigEntry): ClientCertificate | undefined {
  const cert = inlineOrFile(entry, 'client-certificate');
  if (!cert) return undefined;
  const key = inlineOrFile(entry, 'client-key');
  if (!key) throw badEntry(entry, 'has a client certificate but no key', 'add client-key or client-key-data');
  return { cert, key };
}

function readAuthProvider(entry: KubeconfigEntry): OidcProvider | undefined {
  const name = textAt(entry.fields, 'auth-provider', 'name');
  if (name === undefined) return undefined;
  if (name !== 'oidc') {
    throw badEntry(entry, `logs in through the auth-provider "${name}"`, "switch to the provider's exec plugin");
  }
  const config = objectAt(entry.fields, 'auth-provider', 'config');
  const tokens = readOidcTokens(config);
  if (!tokens.idToken && !tokens.refreshToken) {
    throw badEntry(entry, 'has neither an id-token nor a refresh-token', 'log in again');
  }
  const caData = textAt(config, 'idp-certificate-authority-data');
  return {
    entry,
    issuer: textAt(config, 'idp-issuer-url'),
    clientId: textAt(config, 'client-id'),
    clientSecret: textAt(config, 'client-secret'),
    caData: caData === undefined ? undefined : Buffer.from(caData, 'base64'),
    // Unlike the other paths of a kubeconfig, kubectl takes this one from the working folder.
    caFile: textAt(config, 'idp-certificate-authority'),
    tokens,
  };
}

export function readOidcTokens(config: JsonObject | undefined): OidcTokens {
  return { idToken: textAt(config, 'id-token'), refreshToken: textAt(config, 'refresh-token') };
}

function readExec(entry: KubeconfigEntry, cluster: KubeconfigEntry): ExecPlugin | undefined {
  const exec = objectAt(entry.fields, 'exec');
  if (!exec) return undefined;
  const command = textAt(exec, 'command');
  if (!command) throw badEntry(entry, 'has an exec plugin without a command', 'set exec.command');
  const apiVersion = textAt(exec, 'apiVersion') ?? '';
  if (!EXEC_VERSIONS.includes(apiVersion)) {
    throw badEntry(entry, `has an exec plugin of version "${apiVersion}"`, `use ${EXEC_VERSIONS.join(' or ')}`);
  }
  const isPath = command.includes('/') || command.includes(path.sep);
  return {
    apiVersion,
    command: isPath ? besideEntry(entry, command) : command,
    args: texts(exec.args),
    env: Object.fromEntries(objectsAt(exec, 'env').map((item) => [String(item.name), textAt(item, 'value') ?? ''])),
    interactiveMode: textAt(exec, 'interactiveMode') ?? 'IfAvailable',
    provideClusterInfo: exec.provideClusterInfo === true,
    clusterConfig: objectsAt(cluster.fields, 'extensions').find(({ name }) => name === EXEC_EXTENSION)?.extension,
    installHint: textAt(exec, 'installHint')?.trim(),
  };
}

function readImpersonation(entry: KubeconfigEntry): Impersonation | undefined {
  const user = textAt(entry.fields, 'as');
  const uid = textAt(entry.fields, 'as-uid');
  const groups = texts(entry.fields['as-groups']);
  const extras = Object.entries(objectAt(entry.fields, 'as-user-extra') ?? {});
  if (user) return { user, uid, groups, extra: Object.fromEntries(extras.map(([key, list]) => [key, texts(list)])) };
  if (uid || groups.length > 0 || extras.length > 0) {
    throw badEntry(entry, 'impersonates groups, a UID or extras, but no user', 'set "as" to a user name');
  }
  return undefined;
}

function inlineOrFile(entry: KubeconfigEntry, key: string): Buffer | undefined {
  const data = textAt(entry.fields, `${key}-data`);
  if (data) return Buffer.from(data, 'base64');
  const file = textAt(entry.fields, key);
  return file === undefined ? undefined : readBytes(besideEntry(entry, file), `the kubeconfig's ${key}`);
}

function besideEntry(entry: KubeconfigEntry, file: string): string {
  return path.resolve(path.dirname(entry.file), file);
}

function badEntry({ name, file }: KubeconfigEntry, fault: string, hint: string): KeelsonError {
  return new KeelsonError('bad-kubeconfig', `the kubeconfig entry "${name}" ${fault}`, { file, hint });
}
