import type { Json } from '../core/data/json.js';

/** How to reach one cluster, and as whom: a kubeconfig context with its files read. It holds credentials. */
export interface ClusterAccess {
  context: string;
  server: string;
  /** The context's namespace, else `default`. */
  namespace: string;
  certificateAuthority?: Buffer;
  tlsServerName?: string;
  insecureSkipTlsVerify: boolean;
  disableCompression: boolean;
  /** The cluster's own `proxy-url`. Without one, the proxy variables of the environment decide. */
  proxyUrl?: string;
  user: UserAccess;
}

export interface UserAccess {
  clientCertificate?: ClientCertificate;
  token?: string;
  /** Read again now and then, since such tokens are rotated. It wins over `token`. */
  tokenFile?: string;
  basic?: { username: string; password: string };
  exec?: ExecPlugin;
  oidc?: OidcProvider;
  impersonate?: Impersonation;
}

export interface ClientCertificate {
  cert: Buffer;
  key: Buffer;
}

export interface Impersonation {
  user: string;
  uid?: string;
  groups: string[];
  extra: Record<string, string[]>;
}

/** The `oidc` auth provider. */
export interface OidcProvider {
  /** The kubeconfig's user, where new tokens are saved. Contexts with the same user share this object. */
  entry: { file: string; name: string };
  issuer?: string;
  clientId?: string;
  clientSecret?: string;
  caData?: Buffer;
  caFile?: string;
  tokens: OidcTokens;
}

export interface OidcTokens {
  idToken?: string;
  refreshToken?: string;
}

/** A program that prints credentials. */
export interface ExecPlugin {
  apiVersion: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  interactiveMode: string;
  provideClusterInfo: boolean;
  /** The cluster's `client.authentication.k8s.io/exec` extension. */
  clusterConfig?: Json;
  installHint?: string;
}

export interface Kubeconfig {
  /** The files that were merged, in order; none inside a pod. */
  files: string[];
  currentContext?: string;
  contexts: string[];
  /** Default: the current context. */
  resolve(context?: string): ClusterAccess;
}
