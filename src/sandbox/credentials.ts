import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { createAuthority, createPrivateKey, issueCertificate, type KeyPair } from './certificates.js';

const ADMIN_USER = 'sandbox-admin';
export const CONTROLLERS_USER = 'sandbox-controllers';
export const NODE_USER = 'sandbox-node';
const API_SERVER_USER = 'sandbox-api-server';

export interface Credentials {
  authority: KeyPair;
  tokens: { admin: string; controllers: string; node: string };
}

/** Makes a sandbox's random keys and tokens, and saves them in `folder` under the names that its flags give. */
export function createCredentials(folder: string): Credentials {
  const authority = createAuthority('keelson-sandbox');
  // A certificate from the front proxy's authority can act as any user, so that authority is a separate one.
  const frontProxyAuthority = createAuthority('keelson-sandbox-front-proxy');
  const pairs = {
    ca: authority,
    'api-server': issueCertificate(authority, API_SERVER_USER, { hosts: ['kubernetes', 'kubernetes.default.svc'] }),
    'front-proxy-ca': frontProxyAuthority,
    'front-proxy': issueCertificate(frontProxyAuthority, 'front-proxy'),
  };
  const save = (name: string, content: string) => writeFileSync(path.join(folder, name), content, { mode: 0o600 });
  for (const [name, { cert, key }] of Object.entries(pairs)) {
    save(`${name}.crt`, cert);
    save(`${name}.key`, key);
  }
  save('service-accounts.key', createPrivateKey());

  const token = () => randomBytes(24).toString('hex');
  const tokens = { admin: token(), controllers: token(), node: token() };
  const row = (secret: string, user: string) => `${secret},${user},${user},system:masters\n`;
  save(
    'tokens.csv',
    row(tokens.admin, ADMIN_USER) + row(tokens.controllers, CONTROLLERS_USER) + row(tokens.node, NODE_USER),
  );
  return { authority, tokens };
}

export interface KubeconfigEntry {
  context: string;
  server: string;
  /** The server's authority, as PEM. */
  ca: string;
  token: string;
}

/**
 * Writes a kubeconfig whose current context is the first of `entries`. It is JSON, which every client reads as YAML.
 */
export function writeKubeconfig(file: string, ...entries: KubeconfigEntry[]): string {
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': entries[0]?.context,
    clusters: entries.map(({ context, server, ca }) => ({
      name: context,
      cluster: { server, 'certificate-authority-data': Buffer.from(ca).toString('base64') },
    })),
    users: entries.map(({ context, token }) => ({ name: context, user: { token } })),
    contexts: entries.map(({ context }) => ({ name: context, context: { cluster: context, user: context } })),
  };
  writeFileSync(file, `${JSON.stringify(kubeconfig, null, 2)}\n`, { mode: 0o600 });
  return file;
}
