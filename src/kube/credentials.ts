import type { OutgoingHttpHeaders } from 'node:http';
import { KeelsonError } from '../core/errors.js';
import { readTextFile } from '../core/system/text-file.js';
import type { ClientCertificate, ClusterAccess, Impersonation } from './access.js';
import { type IssuedCredentials, type PluginOptions, runExecPlugin } from './exec-plugin.js';
import { logInWithOidc } from './oidc.js';

const TOKEN_FILE_LIFETIME_MS = 60_000;
/** How long a failed login is remembered, so that the queued requests do not each try to log in again. */
const FAILURE_LIFETIME_MS = 5000;

export interface Credentials {
  headers: OutgoingHttpHeaders;
  clientCertificate?: ClientCertificate;
  /** In epoch milliseconds. */
  expires: number;
}

/** Provides a user's credentials. When they expire or are refused, they are renewed once for all waiting callers. */
export class CredentialSource {
  readonly #access: ClusterAccess;
  #current?: Credentials;
  #pending?: Promise<Credentials>;
  #failure?: { error: unknown; until: number };

  static readonly #shared = new WeakMap<ClusterAccess, CredentialSource>();

  /** Clients made from one `access` share a source, so that its login plugin runs once for all of them. */
  static of(access: ClusterAccess): CredentialSource {
    const source = CredentialSource.#shared.get(access) ?? new CredentialSource(access);
    CredentialSource.#shared.set(access, source);
    return source;
  }

  private constructor(access: ClusterAccess) {
    this.#access = access;
  }

  async get(options: PluginOptions): Promise<Credentials> {
    if (this.#current && Date.now() < this.#current.expires) return this.#current;
    if (this.#failure && Date.now() < this.#failure.until) throw this.#failure.error;
    this.#pending ??= this.#renew(options)
      .catch((error) => {
        if (!options.signal?.aborted) this.#failure = { error, until: Date.now() + FAILURE_LIFETIME_MS };
        throw error;
      })
      .finally(() => {
        this.#pending = undefined;
      });
    return this.#pending;
  }

  /** Records that the server refused these credentials. Returns whether `get` may now give different ones. */
  refuse(credentials: Credentials): boolean {
    const { exec, tokenFile, oidc } = this.#access.user;
    if (!exec && !tokenFile && !oidc) return false;
    if (this.#current === credentials) this.#current = undefined;
    return true;
  }

  async #renew(options: PluginOptions): Promise<Credentials> {
    const { basic, impersonate } = this.#access.user;
    const headers = impersonationHeaders(impersonate);
    // As kubectl does, never send credentials without TLS.
    if (!this.#access.server.startsWith('https:')) return { headers, expires: Number.POSITIVE_INFINITY };

    const { token, clientCertificate, expires } = await this.#issue(options);
    if (token) headers.authorization = `Bearer ${token.trim()}`;
    else if (basic)
      headers.authorization = `Basic ${Buffer.from(`${basic.username}:${basic.password}`).toString('base64')}`;
    if (Object.values(headers).some((value) => /[^\t\x20-\xff]/.test(String(value)))) {
      throw new KeelsonError(
        'bad-kubeconfig',
        `the credentials of context ${this.#access.context} are not valid in an HTTP header`,
        {
          hint: 'remove line breaks and other special characters from the token and the names to impersonate',
        },
      );
    }
    this.#current = { headers, clientCertificate, expires };
    return this.#current;
  }

  async #issue(options: PluginOptions): Promise<IssuedCredentials> {
    const { token, tokenFile, clientCertificate, basic, exec, oidc } = this.#access.user;
    if (tokenFile) {
      const expires = Date.now() + TOKEN_FILE_LIFETIME_MS;
      return { token: readTextFile(tokenFile, 'token file'), clientCertificate, expires };
    }
    if (oidc && !token) return { ...(await logInWithOidc(oidc, this.#access, options)), clientCertificate };
    if (exec && !token && !clientCertificate && !basic) return runExecPlugin(exec, this.#access, options);
    return { token, clientCertificate, expires: Number.POSITIVE_INFINITY };
  }
}

function impersonationHeaders(impersonate: Impersonation | undefined): OutgoingHttpHeaders {
  if (!impersonate) return {};
  // Node sends one byte per character, and the server reads the bytes as UTF-8.
  const utf8 = (text: string) => Buffer.from(text).toString('latin1');
  const headers: OutgoingHttpHeaders = { 'impersonate-user': utf8(impersonate.user) };
  if (impersonate.uid) headers['impersonate-uid'] = utf8(impersonate.uid);
  if (impersonate.groups.length > 0) headers['impersonate-group'] = impersonate.groups.map(utf8);
  for (const [key, values] of Object.entries(impersonate.extra)) {
    headers[`impersonate-extra-${encodeURIComponent(key).toLowerCase()}`] = values.map(utf8);
  }
  return headers;
}
